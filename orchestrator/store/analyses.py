"""What the analysis of tracks reads and stores."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from benchyard.messages import Better
from benchyard.orchestrator.history.findings import Found, reconcile
from benchyard.orchestrator.history.points import Points, Rows
from benchyard.orchestrator.store.bulk import also_in
from benchyard.orchestrator.store.database import Database, take_turn
from benchyard.orchestrator.store.packs import save_packs
from benchyard.orchestrator.store.points import TrackPoints, read_tracks
from benchyard.orchestrator.store.projects import project_named
from benchyard.orchestrator.store.schema import BEHIND, changes, classes, series, tracks
from benchyard.orchestrator.store.settling import save_changes

_TRACKS_LISTED_AT_ONCE = 2000
IS_EXACT = (classes.c.engine.is_not(None) & classes.c.simulated) & (
    series.c.estimated | (series.c.unit.in_(("packets", "instructions")))
)
"""Of a series and its class: our simulators count, and so have no noise."""
# They swing with caches, inputs and the host, and are not what the benchmark is about.
IS_QUIET = series.c.metric.in_(("compile", "max_error")) | (
    classes.c.simulated & series.c.metric.startswith("host_", autoescape=True)
)


class Track(NamedTuple):
    series_id: int
    branch: str
    project: str
    edits: int
    better: Better
    exact: bool
    quiet: bool


@dataclass(frozen=True)
class Analysed:
    track: Track
    points: Points
    found: list[Found]
    noise: dict[str, Any] | None


class Analyses:
    def __init__(self, database: Database) -> None:
        self._database = database

    def behind(
        self,
        project: str | None = None,
        series_ids: Collection[int] | None = None,
        after: tuple[int, str] = (0, ""),
    ) -> list[Track]:
        """The next few. After a large import, listing them all would use up a turn of upkeep."""
        key = tracks.c["series_id", "branch"]
        query = (
            sa.select(
                *(tracks.c.series_id, tracks.c.branch, series.c.project, tracks.c.edits),
                *(series.c.better, IS_EXACT, IS_QUIET),
            )
            .select_from(tracks.join(series).join(classes))
            .where(BEHIND, sa.tuple_(*key) > after, also_in(series, project))
            .order_by(*key)
            .limit(_TRACKS_LISTED_AT_ONCE)
        )
        if series_ids is not None:
            query = query.where(tracks.c.series_id.in_(series_ids))
        with self._database.read() as connection:
            return [Track._make(row) for row in connection.execute(query).all()]

    def points(self, project: str, series_ids: Collection[int], branch: str) -> TrackPoints:
        with self._database.snapshot() as connection:
            return read_tracks(connection, project, series_ids, branch)

    def save(
        self,
        project: str,
        branch: str,
        analysed: Sequence[Analysed],
        to_pack: Mapping[int, Mapping[int, Rows]],
    ) -> None:
        ids = [x.track.series_id for x in analysed]
        with self._database.write() as connection:
            take_turn(connection, project)
            own = tracks.c.series_id.in_(ids) & (tracks.c.branch == branch)
            query = sa.select(*tracks.c["series_id", "analysed", "edits"]).where(own)
            locked = connection.execute(query.order_by(tracks.c.series_id).with_for_update()).all()
            done, edits = ({row[0]: row[x] for row in locked} for x in (1, 2))
            # Another process may have got further meanwhile, or deleted the track.
            fresh = [x for x in analysed if x.track.edits > done.get(x.track.series_id, 2**63)]
            if not fresh:
                return
            current = {
                x.track.series_id for x in fresh if x.track.edits == edits[x.track.series_id]
            }
            connection.execute(
                tracks.update().where(
                    tracks.c.series_id == sa.bindparam("id"), tracks.c.branch == branch
                ),
                [
                    {"id": x.track.series_id, "analysed": x.track.edits, "noise": x.noise}
                    | {"behind": x.track.series_id not in current}
                    for x in fresh
                ],
            )
            # What was read of the others may be of no series or history any longer.
            packable = (to_pack[x] for x in current & to_pack.keys())
            save_packs(connection, {x: rows for each in packable for x, rows in each.items()})
            old = defaultdict[int, list[Found]](list)
            stored = changes.select().where(
                changes.c.series_id.in_(ids), changes.c.branch == branch
            )
            for row in connection.execute(stored):
                old[row.series_id].append(Found(**row._asdict()))
            before = [change for x in fresh for change in old[x.track.series_id]]
            after = [
                change
                for x in fresh
                for change in reconcile(old[x.track.series_id], x.found, x.points)
            ]
            is_watched = project_named(connection, project).watches(branch)
            alerting = {x.track.series_id for x in fresh if is_watched and not x.track.quiet}
            save_changes(connection, project, branch, before, after, alerting)
