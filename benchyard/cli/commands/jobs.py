"""The commands that run jobs and show them."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from benchyard.cli.options import JobOptions, Json, Project, id_argument, with_job_options
from benchyard.errors import BenchyardError

commands = typer.Typer()

Targets = Annotated[
    list[str],
    Argument(
        metavar="TARGET...",
        description="A built-in, FILE.py[::NAME], a folder, or a job (a file or JSON).",
    ),
]


@commands.command()
@with_job_options
def run(
    targets: Targets,
    revision: Annotated[
        str | None, Option(metavar="REV", description="In place of the working tree.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="IMPLEMENTATION", description="Pair each other one with it.")
    ] = None,
    *,
    options: JobOptions,
) -> None:
    """Run benchmarks and show their results."""
    from benchyard.cli import running

    raise typer.Exit(running.run(targets, options, head=revision, against=against))


@commands.command()
@with_job_options
def compare(
    words: Annotated[
        list[str],
        Argument(
            metavar="BASE HEAD TARGET...",
            description="`.` is the working tree. A...B, in place of both, is B "
            "against the merge base.",
        ),
    ],
    jobs: Annotated[
        bool, Option("--jobs", description="Stored jobs: BASE HEAD, or one against its history.")
    ] = False,
    metric: Annotated[str | None, Option(metavar="NAME", description="With --jobs.")] = None,
    *,
    options: JobOptions,
) -> None:
    """Measure two revisions in pairs, and say which cases changed."""
    if jobs:
        from benchyard.cli import stored_comparison

        raise typer.Exit(stored_comparison.compare(words, metric, options))
    if metric:
        raise BenchyardError("--metric needs --jobs")
    from benchyard.cli import running

    base, head, targets = running.split_revisions(words)
    raise typer.Exit(running.run(targets, options, base=base, head=head))


@commands.command()
def jobs(
    job: Annotated[int | None, id_argument("Show its results.")] = None,
    cancel: Annotated[bool, Option("--cancel", description="Cancel that job.")] = False,
    delete: Annotated[bool, Option("--delete", description="Delete that job, for good.")] = False,
    project: Project = None,
    limit: Annotated[int, Option(ge=1, le=10**9, description="How many to list.")] = 20,
    json: Json = False,
) -> None:
    """List the latest jobs, or show, cancel or delete one."""
    from benchyard.cli import listing

    if job is not None and delete:
        listing.delete_job(job, json)
    elif job is not None:
        listing.show_job(job, cancel, json)
    elif cancel or delete:
        raise BenchyardError(f"--{'cancel' if cancel else 'delete'} needs a job's id")
    else:
        listing.list_jobs(limit, project, json)


@commands.command()
def result(result: Annotated[int, id_argument("Its id.")], json: Json = False) -> None:
    """Show one result, with its log and how to reproduce it."""
    from benchyard.cli import listing

    listing.show_result(result, json)


@commands.command()
def report(
    job: Annotated[int, id_argument("Its id.")],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            description="Default: benchyard-job-JOB.html; - prints it.",
        ),
    ] = None,
) -> None:
    """Write a job as one HTML file that works offline."""
    from benchyard.cli import transfers

    transfers.report(job, output or Path(f"benchyard-job-{job}.html"))


@commands.command()
def benchmarks(json: Json = False) -> None:
    """List the built-in benchmarks and their parameters."""
    from benchyard.cli import listing

    listing.list_benchmarks(json)


@commands.command()
def schema() -> None:
    """Print the JSON Schema of a job."""
    from benchyard.models.schema import job_schema

    print(job_schema())
