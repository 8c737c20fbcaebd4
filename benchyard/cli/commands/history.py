"""The commands on stored results."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from benchyard.cli.options import (
    Json,
    Project,
    Repeated,
    given,
    id_argument,
    id_option,
    text_option,
)

commands = typer.Typer()
edit = typer.Typer(no_args_is_help=True, description="Rename or join series, or exclude a result.")
commands.add_typer(edit, name="edit")

_Id = Annotated[int, id_argument("Its id.")]
_Reason = Annotated[str, Option(metavar="TEXT", description="Why.")]
_Until = Annotated[str | None, text_option("TIME", "When a mute expires: a date, or such as 14d.")]


@commands.command("import")
def import_files(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", description="Files, folders, or - for input.")
    ],
    project: Project = None,
    name: Annotated[str | None, text_option("NAME", "The job's name.")] = None,
    format: Annotated[str | None, text_option("NAME", "Default: it is recognised.")] = None,
    commit: Annotated[str | None, text_option("HASH", "In place of the file's.")] = None,
    branch: Annotated[str | None, text_option("NAME", "In place of the file's.")] = None,
    commit_time: Annotated[str | None, text_option("TIME", "In place of the file's.")] = None,
    measured_at: Annotated[str | None, text_option("TIME", "In place of the file's.")] = None,
    kind: Annotated[str | None, text_option("KIND", "cpu, gpu or dsp.")] = None,
    device_class: Annotated[str | None, text_option("NAME", "In place of the file's.")] = None,
    simulated: Annotated[
        bool, Option("--simulated", description="Not from real hardware.")
    ] = False,
    json: Json = False,
) -> None:
    """Store other tools' result files as one job."""
    from benchyard.cli import transfers

    stated = {"project": project, "name": name, "format": format, "commit": commit}
    stated |= {"branch": branch, "kind": kind, "device_class": device_class}
    times = given(commit_time=commit_time, measured_at=measured_at)
    transfers.import_files(files, stated | {"simulated": simulated or None}, times, json)


@commands.command()
def export(
    format: Annotated[
        Literal["csv", "jsonl", "google-benchmark", "full"],
        Option(description="`full` loses nothing."),
    ] = "csv",
    project: Project = None,
    job: Annotated[int | None, id_option("One job.")] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", description="Default: standard output."),
    ] = None,
) -> None:
    """Write stored results out."""
    from benchyard.cli import transfers

    transfers.export(format, project, job, output)


@commands.command()
def history(
    words: Annotated[
        list[str] | None, Argument(description="A benchmark's name, or parts of it; NAME=VALUE.")
    ] = None,
    project: Project = None,
    metric: Annotated[str | None, text_option("NAME", "Default: time.")] = None,
    device: Annotated[str | None, text_option("KIND", "cpu, gpu or dsp.")] = None,
    branch: Annotated[str | None, text_option("NAME", "Default: the default branch.")] = None,
    series: Annotated[int | None, id_option("This one.")] = None,
    json: Json = False,
) -> None:
    """Plot series and list their changes."""
    from benchyard.cli import histories

    wanted = {"project": project, "metric": metric, "kind": device}
    histories.show(words or [], wanted, branch, series, json)


@commands.command()
def alerts(
    alert: Annotated[int | None, id_argument("Show this one.")] = None,
    project: Project = None,
    every: Annotated[bool, Option("--all", description="Dismissed and fixed ones too.")] = False,
    state: Annotated[
        str | None, text_option("STATE", "With an alert: its new state. Else: list those.")
    ] = None,
    note: Annotated[str | None, text_option("TEXT", "Add a note to it.")] = None,
    mute: Annotated[str | None, text_option("REASON", "Mute it; needs --until.")] = None,
    until: _Until = None,
    json: Json = False,
) -> None:
    """List alerts, or show or triage one."""
    from benchyard.cli import alerting

    if alert:
        alerting.show(alert, state, note, mute, until, json)
    elif note or mute or until:
        raise typer.BadParameter("--note and --mute need an alert's id")
    else:
        alerting.list_alerts(project, state, every, json)


@commands.command()
def mute(
    reason: Annotated[str | None, text_option("TEXT", "Why. Without it, list the mutes.")] = None,
    until: _Until = None,
    project: Project = None,
    benchmark: Annotated[str | None, text_option("PATTERN", "Only these.")] = None,
    metric: Annotated[str | None, text_option("NAME", "Only this one.")] = None,
    rule: Annotated[str | None, text_option("RULE", "Only this one.")] = None,
    end: Annotated[int | None, id_option("End a mute.")] = None,
    json: Json = False,
) -> None:
    """Mute a project's alerts for a while, or some of them."""
    from benchyard.cli import alerting

    request = given(reason=reason, benchmark=benchmark, metric=metric, rule=rule)
    alerting.mute(project, request, until, end, json)


@commands.command()
def projects(
    project: Annotated[str | None, Argument(description="The one to change.")] = None,
    repository: Annotated[str | None, text_option("URL", "Or a path. It orders commits.")] = None,
    default_branch: Annotated[str | None, text_option("NAME", "Empty: find it out.")] = None,
    watch: Annotated[Repeated, text_option("PATTERN", "Other branches that alert.")] = None,
    keep_samples_days: Annotated[
        str | None, text_option("DAYS", "Then delete raw samples. Empty: never.")
    ] = None,
    allow_repository: Annotated[Repeated, text_option("URL", "Or its first parts.")] = None,
    allow_path: Annotated[Repeated, text_option("PATH", "A folder or an interpreter.")] = None,
    allow_asset_host: Annotated[Repeated, text_option("HOST", "Or a pattern.")] = None,
    delete: Annotated[
        bool, Option("--delete", description="With all that it holds, for good.")
    ] = False,
    json: Json = False,
) -> None:
    """List projects, or change or delete one."""
    from benchyard.cli import editing

    allowed = {
        "repositories": allow_repository,
        "paths": allow_path,
        "asset_hosts": allow_asset_host,
    }
    settings = given(
        repository=repository,
        default_branch=default_branch,
        watched=watch,
        keep_samples_days=keep_samples_days,
        allowed=allowed if any(allowed.values()) else None,
    )
    editing.projects(project, settings, delete, json)


@edit.command()
def rename(
    old: str, new: str, reason: _Reason, project: Project = None, json: Json = False
) -> None:
    """Carry on all of a benchmark's series under a new name."""
    from benchyard.cli import editing

    editing.rename(old, new, project or "default", reason, json)


@edit.command()
def join(
    old: Annotated[str, Argument(description="A series' id, or an implementation.")],
    into: Annotated[str, Argument(description="The id or the implementation that continues it.")],
    reason: _Reason,
    project: Project = None,
    benchmark: Annotated[str | None, text_option("NAME", "Only this benchmark's series.")] = None,
    json: Json = False,
) -> None:
    """Make one series' history part of another's, or do so for two implementations' series."""
    from benchyard.cli import editing

    editing.join(old, into, project, benchmark, reason, json)


@edit.command()
def exclude(result: _Id, reason: _Reason, json: Json = False) -> None:
    """Take a result out of its histories."""
    from benchyard.cli import editing

    editing.show_edits(lambda yard: [yard.exclude(result, reason)], json)


@edit.command()
def undo(
    edits: Annotated[list[int], id_argument("Their ids.")],
    json: Json = False,
) -> None:
    """Take edits back."""
    from benchyard.cli import editing

    editing.show_edits(lambda yard: [yard.undo(each) for each in edits], json)


@edit.command("list")
def list_edits(project: Project = None, json: Json = False) -> None:
    """List the edits, newest first."""
    from benchyard.cli import editing

    editing.show_edits(lambda yard: yard.edits(project), json)
