"""Does harm to a busy fleet, in an order that a seed decides, and then checks its books.

Run it through `network.isolated`, with a folder for logs, a seed, and a count or faults' names.
"""

import json
import random
import signal
import sys
import time
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path

import psutil

from tests.cluster.fleet import Fleet


def _kill(processes):
    assert processes
    for each in processes:
        with suppress(psutil.NoSuchProcess):
            each.kill()


@contextmanager
def runner(fleet, box):
    def supervisors():
        with suppress(psutil.NoSuchProcess):
            return [x for actor in box.processes("ray::DeviceAct") for x in actor.children()]

    _kill(fleet.until(supervisors))
    yield


@contextmanager
def actor(fleet, box):
    _kill(box.processes("ray::DeviceAct"))
    yield


@contextmanager
def raylet(fleet, box):
    _kill(box.processes("raylet"))
    yield


@contextmanager
def head(fleet, box):
    _kill(box.processes("gcs_server"))
    yield


@contextmanager
def service(fleet, box):
    box.process.kill()
    yield


@contextmanager
def postgres(fleet, box):
    fleet.postgres.kill()
    yield


@contextmanager
def frozen(fleet, box):
    """It wakes once its trials have been run elsewhere."""
    box.signal_all(signal.SIGSTOP)
    yield
    box.signal_all(signal.SIGCONT)


@contextmanager
def partition(fleet, box):
    box.cut_off()
    yield
    box.reconnect()


@contextmanager
def lost_node(fleet, box):
    fleet.switched_off.add(box)
    box.cut_off()
    box.signal_all(signal.SIGKILL)
    yield
    box.reconnect()
    fleet.switched_off.remove(box)


@contextmanager
def full_disk(fleet, box):
    box.fill_disk()
    yield
    time.sleep(2)
    box.free_disk()


@contextmanager
def full_database_disk(fleet, box):
    fleet.postgres.fill_disk()
    time.sleep(4)
    fleet.postgres.free_disk()
    yield


# The quick ones come more often.
WEIGHTS = {runner: 4, actor: 4, postgres: 3, raylet: 2, full_disk: 1, full_database_disk: 1}
WEIGHTS |= dict.fromkeys((head, service, frozen, partition, lost_node), 1)
BY_NAME = {fault.__name__: fault for fault in WEIGHTS}


def strike(fleet, name, choose):
    """`name@dispatcher` or `name@other` says where. It lasts until the work that it hit is done."""
    name, _, where = name.partition("@")
    fault, leader = BY_NAME[name], fleet.dispatcher()
    places = {head: [leader], service: fleet.services}.get(fault, fleet.nodes)
    box = choose.choice([x for x in places if not where or (x is leader) == (where != "other")])
    fleet.add_overdue_schedule()
    time.sleep(choose.random() / 2)
    fleet.until(lambda: fleet.held(box))
    hit, started = fleet.until(fleet.held), time.monotonic()
    with fault(fleet, box):
        fleet.until(lambda: fleet.have_ended(hit))
        resumed = time.monotonic() - started
    fleet.wait_until_whole()
    seconds = {"resumed": resumed, "whole": time.monotonic() - started}
    return {"fault": name, "node": box.name, "dispatcher": box is leader, **seconds}


def overlaps(trace):
    """Attempts that were still ticking after another had begun on their device."""
    turns = [line for line, _ in groupby(trace.splitlines())]
    return len(turns) - len(set(turns))


def audit(fleet):
    """Everything under `broken` must be empty."""
    fleet.stop_feeding()
    unended = "SELECT id FROM jobs WHERE state != 'finished'"
    with suppress(AssertionError):
        starting = "SELECT id FROM firings WHERE state = 'starting'"
        fleet.until(lambda: not fleet.sql(starting) and not fleet.sql(unended))
    ended = {id for (id,) in fleet.sql("SELECT id FROM jobs WHERE state = 'finished'")}
    miscounted = (
        "SELECT j.id FROM jobs j LEFT JOIN results r ON r.job_id = j.id GROUP BY j.id HAVING "
        "count(r.id) != total OR count(DISTINCT position) != total OR max(position) != total - 1"
    )
    doubled = (
        "SELECT s.id FROM schedules s WHERE (SELECT count(*) FROM jobs WHERE schedule_id = s.id) "
        "!= (SELECT count(DISTINCT slot) FROM firings "
        "WHERE schedule_id = s.id AND state = 'started')"
    )
    traces = [box.ticks.read_text() for box in fleet.nodes]
    crashes = [x for x in fleet.exits if x[0] != "postgres" and x[1] != -signal.SIGKILL]
    return {
        "broken": {
            "jobs lost or not ended": sorted(set(fleet.acknowledged) - ended) + fleet.sql(unended),
            "jobs without one result for each trial": fleet.sql(miscounted),
            "overlapping measurements": sum(map(overlaps, traces)),
            "schedules with a doubled or lost firing": fleet.sql(doubled),
            "schedules that never ran": fleet.sql(
                "SELECT schedule_id, state, reason FROM firings WHERE schedule_id NOT IN "
                "(SELECT schedule_id FROM firings WHERE state = 'started')"
            ),
            "errors from the API": fleet.errors,
            "exits that nobody caused": crashes,
        },
        "jobs": len(fleet.acknowledged),
        "attempts": sum(len(set(trace.splitlines())) for trace in traces),
        "firings": fleet.sql("SELECT count(*) FROM firings WHERE state = 'started'")[0][0],
        "results": dict(fleet.sql("SELECT status, count(*) FROM results GROUP BY status")),
        "errors": dict(
            fleet.sql("SELECT error, count(*) FROM results WHERE error > '' GROUP BY 1")
        ),
    }


def faults_for(seed, words):
    choose = random.Random(seed)
    if words[0].isdigit():
        deck = [fault.__name__ for fault, weight in WEIGHTS.items() for _ in range(weight)]
        decks = (choose.sample(deck, len(deck)) for _ in range(int(words[0])))
        return [name for each in decks for name in each][: int(words[0])], choose
    return words, choose


def main(logs, seed, *words):
    """Prints a line of JSON for each fault, and one for the audit."""
    names, choose = faults_for(int(seed), words)
    fleet = Fleet(Path(logs))
    for name in names:
        print(json.dumps(strike(fleet, name, choose)), flush=True)
    print(json.dumps(audit(fleet)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
