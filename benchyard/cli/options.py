"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

Json = Annotated[bool, Option("--json", description="Print one JSON document.")]
Project = Annotated[str | None, Option(metavar="NAME", description="The project.")]
Repeated = list[str] | None


def text_option(metavar: str, description: str) -> Any:
    return Option(metavar=metavar, description=description)


def parse_id(text: str) -> int:
    """Not Typer's own range, whose upper end would fill the help."""
    if not (text.isdecimal() and 0 < int(text) < 2**63):
        raise BadParameter(f"{text!r} is not an id")
    return int(text)


def id_option(description: str) -> Any:
    return Option(metavar="ID", parser=parse_id, description=description)


def id_argument(description: str) -> Any:
    return Argument(parser=parse_id, description=description)


def given(**options: Any) -> dict[str, Any]:
    """Without those that were left out, so that a default or a stored value stays."""
    return {name: value for name, value in options.items() if value is not None}


@dataclass
class JobOptions:
    device: Annotated[
        Repeated, Option(metavar="KIND", description="cpu, gpu, dsp, or KIND:ENGINE.")
    ] = None
    param: Annotated[Repeated, Option(metavar="NAME=A,B", description="An axis.")] = None
    threads: Annotated[Repeated, Option(metavar="N,all", description="Thread counts.")] = None
    implementation: Annotated[Repeated, Option(metavar="A,B", description="Implementations.")] = (
        None
    )
    measure: Annotated[
        Repeated, Option(metavar="KEY=VALUE", description="A `measure` setting.")
    ] = None
    env: Annotated[Repeated, Option(metavar="NAME=VALUE", description="A variable to set.")] = None
    setup: Annotated[str | None, Option(metavar="SHELL", description="Builds the check-out.")] = (
        None
    )
    python: Annotated[str | None, Option(metavar="PATH", description="The interpreter to use.")] = (
        None
    )
    isolated: Annotated[
        bool,
        Option("--isolated", description="Build the project's environment, as a service does."),
    ] = False
    project: Project = None
    priority: Annotated[int | None, Option(description="A higher one goes first.")] = None
    fail_on: Annotated[
        Repeated,
        Option(metavar="WHAT", description="Exit with 3 on skipped, removed or inconclusive."),
    ] = None
    markdown: Annotated[
        Path | None, Option(metavar="FILE", description="Write the comparison for a pull request.")
    ] = None
    junit: Annotated[Path | None, Option(metavar="FILE", description="Write JUnit XML.")] = None
    dry_run: Annotated[bool, Option("--dry-run", description="List the trials only.")] = False
    json: Json = False


def with_job_options(command: Callable[..., None]) -> Callable[..., None]:
    """Spreads a command's last argument, `options`, into the fields of `JobOptions`."""
    own, shared = signature(command).parameters, signature(JobOptions).parameters

    @wraps(command)
    def spread(**arguments: Any) -> None:
        options = JobOptions(**{name: arguments.pop(name) for name in shared})
        command(**arguments, options=options)

    parameters = [x for x in own.values() if x.name != "options"] + list(shared.values())
    spread.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {each.name: each.annotation for each in parameters}
    return spread
