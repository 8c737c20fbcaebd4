"""`edit` and `projects`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchyard.cli.backend import backend
from benchyard.cli.options import parse_id
from benchyard.cli.output import harmless, print_json, print_table
from benchyard.cli.times import shown_time
from benchyard.errors import BenchyardError, NotFound
from benchyard.models import Edit, Page, ProjectSettings, Rename, SeriesQuery
from benchyard.models.wording import case_name

if TYPE_CHECKING:
    from benchyard.cli.backend import Backend


def show_edits(make: Callable[[Backend], Sequence[Edit]], as_json: bool) -> None:
    with backend() as yard:
        edits = list(make(yard))
    if as_json:
        print_json(Page(items=edits))
    elif not edits:
        print("No edits.")
    else:
        print_table(
            ("edit", "project", "kind", "series", "into", "result", "made", "undone", "reason"),
            (
                (
                    *(x.id, x.project, x.kind, x.series, x.into, x.result),
                    *(shown_time(x.created_at), shown_time(x.undone_at), x.reason),
                )
                for x in edits
            ),
        )


def rename(old: str, new: str, project: str, reason: str, as_json: bool) -> None:
    def make(yard: Backend) -> list[Edit]:
        change = Rename.read({"benchmark": new, "reason": reason})
        found = yard.series(SeriesQuery.read({"project": project, "benchmark": old}))
        # One edit takes all the metrics of a case.
        cases = {(case_name(x), repr(x.device), x.cache): x for x in found if not x.joined_to}
        if not cases:
            raise NotFound(f"the project {project!r} has no series of a benchmark {old!r}")
        return [yard.rename(each.id, change) for each in cases.values()]

    show_edits(make, as_json)


def join(
    old: str, into: str, project: str | None, benchmark: str | None, reason: str, as_json: bool
) -> None:
    """`old` and `into` are both ids of series, or both names of implementations."""

    def join_series(yard: Backend) -> list[Edit]:
        if project or benchmark:
            raise BenchyardError("--project and --benchmark apply to implementations, not to ids")
        return [yard.join(parse_id(old), parse_id(into), reason)]

    def join_implementations(yard: Backend) -> list[Edit]:
        query = {"project": project or "default", "benchmark": benchmark}
        sources, targets = (
            {
                (
                    x.benchmark,
                    repr(sorted(x.params.items())),
                    x.threads,
                    x.device.device_class,
                    x.cache,
                    x.metric,
                ): x
                for x in yard.series(SeriesQuery.read(query | {"implementation": name}))
                if not x.joined_to
            }
            for name in (old, into)
        )
        # One edit takes all the metrics of a case, so the key leaves out the metric.
        pairs = {key[:-1]: (x.id, targets[key].id) for key, x in sources.items() if key in targets}
        if not pairs:
            raise NotFound(
                f"the project {query['project']!r} has no unjoined series of {old!r} "
                f"whose case and device class also have one of {into!r}"
            )
        for source, target in pairs.values():
            source_job, target_job = (
                max((point.job for point in yard.history(series_id, None)), default=0)
                for series_id in (source, target)
            )
            if source_job >= target_job > 0:
                raise BenchyardError(
                    f"job {source_job} still measured {old!r} for series {source}, and a join "
                    f"would mix its later results into the history of {into!r}; nothing was joined"
                )
        return [yard.join(source, target, reason) for source, target in pairs.values()]

    are_ids = old.isdecimal() and into.isdecimal()
    show_edits(join_series if are_ids else join_implementations, as_json)


def projects(name: str | None, options: Mapping[str, Any], delete: bool, as_json: bool) -> None:
    # An empty value unsets.
    stated = {key: value or None for key, value in options.items()}
    if (stated or delete) and not name:
        raise BenchyardError("give the project's name")
    if "watched" in stated:
        stated["watched"] = list(filter(None, options["watched"]))
    if "allowed" in stated:
        lists = {key: list(filter(None, given or ())) for key, given in options["allowed"].items()}
        stated["allowed"] = lists if any(lists.values()) else None
    if (days := stated.get("keep_samples_days")) and days.isdecimal():
        stated["keep_samples_days"] = int(days)
    if (location := stated.get("repository")) and Path(location).is_dir():
        stated["repository"] = str(Path(location).resolve())
    with backend() as yard:
        if name and delete:
            yard.delete_project(name)
            print_json({"deleted": name}) if as_json else print(harmless(f"Deleted {name}."))
            return
        if name and stated:
            found = [yard.change_project(name, ProjectSettings.read(stated))]
        else:
            found = [yard.project(name)] if name else yard.projects()
    if as_json:
        print_json(Page(items=found))
    elif not found:
        print("No projects yet. Try `benchyard run sparse_xent`.")
    else:
        print_table(
            ("project", "repository", "default branch", "watched", "samples kept, days", "allowed"),
            (
                (
                    x.name,
                    x.repository,
                    x.default_branch,
                    " ".join(x.watched),
                    x.keep_samples_days,
                    x.allowed and " ".join(z for _, y in x.allowed for z in y),
                )
                for x in found
            ),
        )
