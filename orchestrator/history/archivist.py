"""What users can do with stored results: read their histories, compare them, edit them."""

from pydantic_core import to_json

from benchyard.models import (
    Change,
    CompareQuery,
    Comparison,
    Edit,
    Join,
    Page,
    Point,
    Rename,
    Series,
    SeriesQuery,
)
from benchyard.orchestrator.history.analyst import Analyst
from benchyard.orchestrator.history.lineage import DEFAULT, default_names
from benchyard.orchestrator.history.showing import History
from benchyard.orchestrator.history.unpaired import compare_stored
from benchyard.orchestrator.paging import number, page
from benchyard.orchestrator.store import Store
from benchyard.workers.sources.git import USUAL_DEFAULTS


class Archivist:
    def __init__(self, store: Store, analyst: Analyst) -> None:
        self._store, self._analyst = store, analyst

    def series(self, query: SeriesQuery, limit: int, cursor: str | None = None) -> Page[Series]:
        return page(self._store.histories.find(query, limit + 1, number(cursor) or 0), limit)

    def one_series(self, series_id: int) -> Series:
        return self._store.histories.get(series_id)

    def points(self, series_id: int, branch: str | None) -> list[Point]:
        history = self.whole(series_id, branch)
        return history.at(range(len(history)))

    def points_as_json(
        self, series_id: int, branch: str | None, limit: int, cursor: str | None, excluded: bool
    ) -> bytes:
        """A `Page[Point]`."""
        start = number(cursor) or 0
        history = self.whole(series_id, branch, excluded)
        rest = range(start, len(history))
        following = str(start + limit) if rest[limit:] else None
        return to_json({"items": history.documents(rest[:limit]), "next": following})

    def whole(self, series_id: int, branch: str | None, excluded: bool = False) -> History:
        return self._store.histories.history(*self._track(series_id, branch), excluded)

    def changes(
        self, series_id: int, branch: str | None, limit: int, cursor: str | None = None
    ) -> Page[Change]:
        start = number(cursor) or 0
        root, history = self._track(series_id, branch)
        self._analyst.catch_up_on([root.id])
        rest = self._store.histories.changes(root, history)[start:]
        return Page(items=rest[:limit], next=str(start + limit) if rest[limit:] else None)

    def compare(self, query: CompareQuery) -> Comparison:
        return compare_stored(query, self._store, self._analyst)

    def rename(self, series_id: int, rename: Rename) -> Edit:
        return self._store.edits.rename(self.one_series(series_id), rename)

    def join(self, series_id: int, join: Join) -> Edit:
        old, into = self.one_series(series_id), self.one_series(join.into)
        return self._store.edits.join(old, into, join.reason)

    def exclude(self, result_id: int, reason: str) -> Edit:
        return self._store.edits.exclude(result_id, reason)

    def edits(self, project: str | None, limit: int, cursor: str | None = None) -> Page[Edit]:
        return page(self._store.edits.newest(project, limit + 1, number(cursor)), limit)

    def undo(self, edit_id: int) -> Edit:
        return self._store.edits.undo(edit_id)

    def _track(self, series_id: int, branch: str | None) -> tuple[Series, str]:
        series = self.one_series(series_id)
        root = self.one_series(series.joined_to) if series.joined_to else series
        if not branch or branch in root.branches:
            return root, branch or DEFAULT
        names = (*default_names(self._store.projects.get(root.project)), *USUAL_DEFAULTS)
        return root, DEFAULT if branch in names else branch
