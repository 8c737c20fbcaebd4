"""Turns leases' outcomes into results."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import sqlalchemy as sa

from benchyard.orchestrator.store.database import NOW
from benchyard.orchestrator.store.interning import intern
from benchyard.orchestrator.store.progress import count_results
from benchyard.orchestrator.store.schema import environments, judgements, trials
from benchyard.orchestrator.store.writing import Place, write_results
from benchyard.workers.batch import Outcome

if TYPE_CHECKING:
    from benchyard.orchestrator.store.queue import Lease

# They may move a value a little, so a history marks them. `cache` moves it a lot, and has series.
_MARKED_SETTINGS = {"precision", "max_seconds", "rounds", "samples", "warmup_seconds"}


def record_outcomes(
    connection: sa.Connection, project: str, leases: Sequence[Lease], outcomes: Sequence[Outcome]
) -> None:
    """The leases are of one job, and none of them has ended."""
    devices = {lease.id: lease.device for lease in leases}
    by_position = {outcome.position: outcome for outcome in outcomes}
    # Trials that were cancelled meanwhile, or have their results, are gone.
    ended = connection.execute(
        trials.delete()
        .where(trials.c.job_id == leases[0].job_id, trials.c.position.in_(by_position))
        .where(trials.c.class_id.in_({device.class_id for device in devices.values()}))
        # As a sum, which no index has: the key finds a few trials, and a lease has hundreds.
        .where((trials.c.lease_id + 0).in_(devices))
        .returning(trials)
    ).all()
    if not ended:
        return
    pairs = [(trial, by_position[trial.position]) for trial in ended]
    of_lease = {lease.id: lease.recipes for lease in leases}
    recipes = {trial.recipe: of_lease[trial.lease_id][trial.recipe] for trial in ended}
    settings = {
        number: {"measure": recipe.measure.model_dump(include=_MARKED_SETTINGS)}
        for number, recipe in recipes.items()
    }
    facts = [{"facts": outcome.environment | settings[trial.recipe]} for trial, outcome in pairs]
    now = connection.execute(sa.select(NOW)).scalar_one()
    new = [
        (
            Place(
                *(x.case_id, x.class_id, x.revision_id, x.history, now),
                *(environment_id, devices[x.lease_id].id, x.recipe, x.side, x.pair),
            ),
            outcome,
            recipes[x.recipe].measure.cache,
        )
        for (x, outcome), environment_id in zip(
            pairs, intern(connection, environments, facts), strict=True
        )
    ]
    job_id = ended[0].job_id
    write_results(connection, project, job_id, new)
    if judged := [
        vars(outcome.judgement) | {"job_id": job_id, "pair": trial.pair}
        for trial, outcome in pairs
        if outcome.judgement
    ]:
        connection.execute(judgements.insert(), judged)
    count_results(connection, job_id, Counter(outcome.status for _, outcome in pairs))
