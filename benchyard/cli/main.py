"""The entry point, and the exit status of each error."""

import atexit
import gc
import signal
import sys
from typing import Annotated

import typer
from typer import Option

import benchyard
from benchyard.cli import exit_status
from benchyard.cli.commands import db, fleet, history, jobs, nightly, tokens
from benchyard.errors import BenchyardError, BuildFailed, QueueFull, Unavailable

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for topic in (jobs, history, nightly, fleet):
    app.add_typer(topic.commands)
app.add_typer(tokens.commands, name="token")
app.add_typer(db.commands, name="db")


def main() -> None:
    if sys.platform != "linux":
        sys.exit("benchyard: Benchyard runs on Linux only")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports, uploads and histories are thousands of objects with few cycles. By default the
    # collector would take them for long-lived, and walk the whole heap every few requests.
    gc.set_threshold(100_000, 2, 2)
    # The interpreter's last collections would traverse every module: a tenth of a short command.
    atexit.register(gc.freeze)
    try:
        app()
    except (BenchyardError, BuildFailed) as error:
        from benchyard.cli.output import harmless

        print(harmless(f"benchyard: {error}"), file=sys.stderr)
        is_fault = isinstance(error, Unavailable | BuildFailed | QueueFull)
        sys.exit(exit_status.FAULT if is_fault else exit_status.BAD_INPUT)
    except Exception as error:
        # Python's own status for this, 1, would read as "slower".
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(exit_status.FAULT)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"benchyard {benchyard.__version__}")
        raise typer.Exit


@app.callback()
def common_options(
    version: Annotated[
        bool,
        Option(
            "--version", callback=_print_version, is_eager=True, description="Print the version."
        ),
    ] = False,
) -> None:
    """Benchmarks on CPUs, GPUs and simulated DSPs, with every result checked and kept in SQL."""
