"""The pairs of a job that compares."""

from typing import Any

import sqlalchemy as sa

from benchyard.models import Result
from benchyard.orchestrator.comparing import Pair
from benchyard.orchestrator.store.schema import judgements, recipes, results
from benchyard.stats.paired import Judgement


def pairs_of(connection: sa.Connection, job_id: int, ended: dict[int, Result]) -> list[Pair]:
    """`ended` has the results by their ids. A pair that still has a side to run is left out."""
    rows = connection.execute(
        sa.select(
            *results.c["id", "position", "pair"],
            recipes.c.recipe["definition"].as_string().label("definition"),
        )
        .join(
            recipes, (recipes.c.job_id == results.c.job_id) & (recipes.c.number == results.c.recipe)
        )
        .where(results.c.job_id == job_id)
        .order_by(results.c.position)
    )
    groups: dict[int, list[Any]] = {}
    for row in rows:
        if row.id in ended:
            groups.setdefault(row.position if row.pair is None else row.pair, []).append(row)
    judged = {
        row.pair: Judgement(row.verdict, row.ratio, row.low, row.high, row.pairs, row.reason)
        for row in connection.execute(judgements.select().where(judgements.c.job_id == job_id))
    }
    pairs = []
    for number, group in groups.items():
        if len(group) == 2:
            base, head = group
            changed = bool(
                base.definition and head.definition and base.definition != head.definition
            )
            pairs.append(Pair(ended[base.id], ended[head.id], judged.get(number), changed))
        elif group[0].pair is None:
            only = ended[group[0].id]
            pairs.append(Pair(only, None) if only.side == "base" else Pair(None, only))
    return pairs
