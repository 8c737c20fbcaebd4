"""The commands for schedules, bisections and notices."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from benchyard.cli.options import (
    JobOptions,
    Json,
    Project,
    Repeated,
    given,
    id_option,
    text_option,
    with_job_options,
)

commands = typer.Typer()
schedule = typer.Typer(description="List schedules, or add, change or run one.")
commands.add_typer(schedule, name="schedule")

_Schedule = Annotated[str, Argument(metavar="SCHEDULE", description="Its name or its id.")]
_Zone = Annotated[str | None, text_option("ZONE", "Such as Europe/Berlin. Default: UTC.")]
_Budget = Annotated[
    float | None, Option(metavar="N", description="End a sweep after this. 0: never.")
]
_FollowUp = Annotated[float | None, Option(metavar="N", description="For re-running each alert.")]


@commands.command()
@with_job_options
def bisect(
    words: Annotated[list[str] | None, Argument(metavar="GOOD BAD TARGET...")] = None,
    alert: Annotated[int | None, id_option("In place of all those.")] = None,
    budget_seconds: Annotated[float, Option(metavar="N", description="Of device time.")] = 3600,
    *,
    options: JobOptions,
) -> None:
    """Find the commit that made a case slower, wrong or failing."""
    from benchyard.cli import bisecting

    raise typer.Exit(bisecting.bisect(words or [], alert, budget_seconds, options))


@commands.command()
def notices(
    add: Annotated[
        str | None, text_option("URL", "Send notices there. - reads the URL from standard input.")
    ] = None,
    name: Annotated[str | None, text_option("NAME", "Of the new target.")] = None,
    event: Annotated[Repeated, text_option("EVENT", "digest or alert. Default: both.")] = None,
    project: Project = None,
    test: Annotated[int | None, id_option("Send that target a notice.")] = None,
    remove: Annotated[int | None, id_option("Delete that target.")] = None,
    json: Json = False,
) -> None:
    """List, add, test or remove the targets of notices."""
    from benchyard.cli import notifying

    target = given(url=add, name=name, events=event, project=project)
    notifying.notices(target, test, remove, json)


@schedule.callback(invoke_without_command=True)
def all_schedules(context: typer.Context, project: Project = None, json: Json = False) -> None:
    if not context.invoked_subcommand:
        list_schedules(project, json)


@schedule.command("list")
def list_schedules(project: Project = None, json: Json = False) -> None:
    """List the schedules."""
    from benchyard.cli import scheduling

    scheduling.list_schedules(project, json)


@schedule.command()
def show(which: _Schedule, project: Project = None, json: Json = False) -> None:
    """Show one, with its latest firings."""
    from benchyard.cli import scheduling

    scheduling.change(which, project, {}, json)


@schedule.command()
def add(
    name: str,
    cron: Annotated[str, Argument(description="Five fields, or a word such as @nightly.")],
    job: Annotated[Path, Argument(description="A job file.")],
    timezone: _Zone = None,
    budget_seconds: _Budget = None,
    follow_up_seconds: _FollowUp = None,
    json: Json = False,
) -> None:
    """Add a schedule."""
    from benchyard.cli import scheduling

    stated = given(name=name, cron=cron, job=job, timezone=timezone)
    budgets = given(budget_seconds=budget_seconds, follow_up_seconds=follow_up_seconds)
    scheduling.add(stated | budgets, json)


@schedule.command()
def apply(
    file: Annotated[Path, Argument(description="One schedule, or several under `schedules`.")],
    prune: Annotated[bool, Option("--prune", description="Delete its projects' others.")] = False,
    json: Json = False,
) -> None:
    """Make the stored schedules what a file says."""
    from benchyard.cli import scheduling

    scheduling.apply(file, prune, json)


@schedule.command()
def edit(
    which: _Schedule,
    name: Annotated[str | None, text_option("NAME", "A new one.")] = None,
    cron: Annotated[str | None, text_option("CRON", "A new one.")] = None,
    job: Annotated[Path | None, text_option("FILE", "A new one.")] = None,
    timezone: _Zone = None,
    budget_seconds: _Budget = None,
    follow_up_seconds: _FollowUp = None,
    project: Project = None,
    json: Json = False,
) -> None:
    """Change a schedule."""
    from benchyard.cli import scheduling

    stated = given(name=name, cron=cron, job=job, timezone=timezone)
    budgets = given(budget_seconds=budget_seconds, follow_up_seconds=follow_up_seconds)
    scheduling.change(which, project, stated | budgets, json)


@schedule.command()
def pause(which: _Schedule, project: Project = None, json: Json = False) -> None:
    """Stop it from firing."""
    from benchyard.cli import scheduling

    scheduling.change(which, project, {"paused": True}, json)


@schedule.command()
def resume(which: _Schedule, project: Project = None, json: Json = False) -> None:
    """Let it fire again, from its next slot on."""
    from benchyard.cli import scheduling

    scheduling.change(which, project, {"paused": False}, json)


@schedule.command()
def run(which: _Schedule, project: Project = None, json: Json = False) -> None:
    """Run its sweep now, and show the results."""
    from benchyard.cli import scheduling

    raise typer.Exit(scheduling.run(which, project, json))


@schedule.command()
def delete(which: _Schedule, project: Project = None, json: Json = False) -> None:
    """Delete it. Its jobs stay."""
    from benchyard.cli import scheduling

    scheduling.delete(which, project, json)


@schedule.command()
def preview(cron: str, timezone: _Zone = None, json: Json = False) -> None:
    """Say when a cron expression fires."""
    from benchyard.cli import scheduling

    scheduling.preview(cron, timezone, json)
