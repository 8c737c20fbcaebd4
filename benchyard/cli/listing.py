"""The commands that list things."""

from benchyard.cli.backend import backend
from benchyard.cli.comparison_table import print_comparison
from benchyard.cli.output import harmless, print_json, print_table
from benchyard.cli.results_table import print_notes, print_results, shown
from benchyard.cli.times import shown_time
from benchyard.models import Comparison, Job, Page, Result
from benchyard.models.wording import assignments, case_name, interval, quantity, tally


def list_jobs(limit: int, project: str | None, as_json: bool) -> None:
    with backend() as yard:
        jobs = yard.jobs(limit, project and harmless(project))
    if as_json:
        print_json(Page(items=jobs))
    elif not jobs:
        print("No jobs yet. Try `benchyard run sparse_xent`.")
    else:
        print_table(
            ("id", "created", "project", "name", "state", "results"),
            (
                (
                    x.id,
                    shown_time(x.created_at),
                    x.project,
                    x.name,
                    x.state,
                    tally(x),
                )
                for x in jobs
            ),
        )


def show_job(job_id: int, cancel: bool, as_json: bool) -> None:
    with backend() as yard:
        job = yard.cancel(job_id) if cancel else yard.job(job_id)
        results = yard.results(job_id)
        comparison = yard.comparison(job_id) if job.is_comparison else None
    show_outcome(job, results, comparison, as_json)


def delete_job(job_id: int, as_json: bool) -> None:
    with backend() as yard:
        yard.delete_job(job_id)
    print_json({"deleted": job_id}) if as_json else print(f"Deleted job {job_id}.")


def show_outcome(
    job: Job, results: list[Result], comparison: Comparison | None, as_json: bool
) -> None:
    if as_json:
        print_json(
            {"job": job, "results": results} | ({"comparison": comparison} if comparison else {})
        )
        return
    if comparison:
        print_comparison(comparison)
        print_notes([x for x in results if x.status == "ok"], in_comparison=True)
    else:
        print_results(results)
    print(f"\nJob {job.id} is {job.state}: {tally(job)}.")
    for waiting in job.waiting:
        print(harmless(f"Waiting for {waiting.device_class}: {waiting.reason}."))
    if fault := next((x for x in results if x.status in ("wrong", "failed", "timeout")), None):
        print(f"For a log and the command that reproduces it: benchyard result {fault.id}")


def show_result(result_id: int, as_json: bool) -> None:
    with backend() as yard:
        result = yard.result(result_id)
    if as_json:
        print_json(result)
        return
    revision = f" at {result.revision}" if result.revision else ""
    print(
        harmless(
            f"{case_name(result)} on {result.device.device_class}{revision}: {result.status}\n"
        )
    )
    print_table(
        ("metric", "value", "95%", "best", "worst"),
        (
            (name, shown(x), interval(x), *(quantity(y.value, x.unit) for y in (x.best, x.worst)))
            for name, x in result.metrics.items()
        ),
    )
    sections = {
        "Error": result.error,
        "Log": result.log,
        "Info": assignments(result.info),
        "Reproduce": result.reproduce,
    }
    for title, text in sections.items():
        if text:
            print(harmless(f"\n{title}:\n{text.rstrip()}"))


def list_benchmarks(as_json: bool) -> None:
    with backend() as yard:
        benchmarks = yard.benchmarks()
    if as_json:
        print_json(Page(items=benchmarks))
        return
    for each in benchmarks:
        defaults = assignments({name: parameter.default for name, parameter in each.params.items()})
        runs = f"{', '.join(each.implementations)} on {', '.join(each.devices)}"
        print(harmless(f"{each.name} ({runs})\n  {each.description}\n  {defaults}"))
