"""A series' points as columns. Its older ones are read from one blob, and not row by row.

A pack only repeats what `measurements` and `results` say. It is used only while the count and the
sum of its results' ids agree with theirs, which deleting or a late commit would change.
"""

import functools
import hashlib
import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from benchyard.orchestrator.history.points import ROW, Rows
from benchyard.orchestrator.store.interning import upsert
from benchyard.orchestrator.store.schema import measurements, packs, results, series

OF_RESULT = (
    *results.c["id", "job_id"],
    *(sa.func.coalesce(x, 0) for x in results.c["revision_id", "environment_id", "device_id"]),
    results.c.measured_at,
)
"""The columns that a `ROW` starts with."""
_MOST_LOOSE = 16
_IDS: sa.BindParameter[Any] = sa.bindparam("ids", expanding=True)
_PACKS = sa.select(*packs.c["series_id", "points"]).where(packs.c.series_id.in_(_IDS))
_TALLIES = (
    sa.select(measurements.c.series_id, sa.func.count(), sa.func.sum(measurements.c.result_id))
    .where(measurements.c.series_id.in_(_IDS))
    .group_by(measurements.c.series_id)
)
_ALL = (
    sa.select(
        *OF_RESULT,
        *measurements.c["value", "low", "high"],
        results.c.history,
        measurements.c.series_id,
    )
    .join_from(measurements, results)
    .where(measurements.c.series_id.in_(_IDS))
)
_LOOSE = _ALL.join(packs, packs.c.series_id == measurements.c.series_id).where(
    measurements.c.result_id > packs.c.last_id,
    # PostgreSQL would expect a third of all rows to pass the above, and scan the whole table.
    measurements.c.result_id > sa.bindparam("earliest"),
)


class Read(NamedTuple):
    rows: Rows
    """Of every history, in no order."""
    is_worth_packing: bool


@functools.lru_cache(maxsize=1024)
def history_code(history: str | None) -> int:
    digest = hashlib.blake2b(repr(history).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def read_series(connection: sa.Connection, series_ids: Collection[int]) -> dict[int, Read]:
    """Without a snapshot, a result that is stored meanwhile may cost a reading row by row."""
    stored = connection.execute(_PACKS, {"ids": list(series_ids)})
    packed, found = {x: _unpacked(blob) for x, blob in stored}, {}
    if packed:
        tallies = {x[0]: x[1:] for x in connection.execute(_TALLIES, {"ids": list(packed)})}
        earliest = min(int(rows["result"].max(initial=0)) for rows in packed.values())
        for x, loose in _rows(connection, _LOOSE, packed, earliest=earliest).items():
            rows = np.concatenate((packed[x], loose))
            if (len(rows), int(rows["result"].sum())) == tallies.get(x):
                found[x] = Read(rows, len(loose) >= _MOST_LOOSE)
    for x, rows in _rows(connection, _ALL, set(series_ids) - found.keys()).items():
        found[x] = Read(rows, x in packed or len(rows) >= _MOST_LOOSE)
    return found


def save_packs(connection: sa.Connection, rows_of: Mapping[int, Rows]) -> None:
    new = [
        {"series_id": x, "last_id": int(rows["result"].max(initial=0)), "points": _packed(rows)}
        for x, rows in sorted(rows_of.items())
    ]
    if new:
        insert = upsert(connection, packs)
        values = {x: insert.excluded[x] for x in ("last_id", "points")}
        connection.execute(
            insert.on_conflict_do_update(index_elements=["series_id"], set_=values), new
        )


def forget_packs(connection: sa.Connection, project: str) -> None:
    """For a change to results that keep their ids."""
    own = sa.select(series.c.id).where(series.c.project == project)
    connection.execute(packs.delete().where(packs.c.series_id.in_(own)))


def _rows(
    connection: sa.Connection, query: sa.Select[*tuple[Any, ...]], ids: Collection[int], **more: int
) -> dict[int, Rows]:
    found = defaultdict[int, list[tuple[Any, ...]]](list)
    for x in connection.execute(query, {"ids": list(ids), **more}).all() if ids else ():
        found[x[-1]].append((*x[:-2], history_code(x[-2])))
    return {x: np.array(found[x], ROW) for x in ids}


def _packed(rows: Rows) -> bytes:
    """Each field's difference from the row before, byte beside like byte, is mostly zeros."""
    fields = np.sort(rows, order="result").view("<i8").reshape(-1, ROW.itemsize // 8)
    steps = np.diff(fields, axis=0, prepend=0)
    return zlib.compress(steps.view(np.uint8).T.tobytes(), 1)


def _unpacked(blob: bytes) -> Rows:
    steps = np.frombuffer(zlib.decompress(blob), np.uint8).reshape(ROW.itemsize, -1).T.copy()
    rows: Rows = steps.view("<i8").cumsum(axis=0).view(ROW).ravel()
    return rows
