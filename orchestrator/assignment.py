"""Which job goes to which device next. A pure decision."""

import heapq
import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence

from benchyard.orchestrator.fleet import Demand, FleetDevice, fits

_HALF_LIFE_SECONDS = 60.0
"""Short, or a newcomer would have a lone device to itself for as long."""


class Usage:
    """The device seconds that each project has had lately."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    def pass_time(self, seconds: float, devices_held: Mapping[str, int]) -> None:
        kept = 0.5 ** (seconds / _HALF_LIFE_SECONDS)
        self.seconds = {x: used * kept for x, used in self.seconds.items() if used * kept > 1e-3}
        for project, count in devices_held.items():
            self.seconds[project] = self.seconds.get(project, 0) + count * seconds


def assign(
    demands: Sequence[Demand],
    devices: Sequence[FleetDevice],
    held: Mapping[tuple[str, int], int],
    used: Mapping[str, float],
) -> Iterator[tuple[Demand, FleetDevice]]:
    """`held` counts each project's leases on each class, and `demands` come oldest first.

    A device goes to the highest priority; within that to the project that holds the fewest of its
    class, and then to the one that has `used` least.

    Devices that share cores take turns. Their runners' locks would see to that too, but would
    not honour priorities.
    """
    taken = {core for x in devices if x.state in ("busy", "draining") for core in _cores(x)}
    idle = defaultdict[int, dict[int, FleetDevice]](dict)
    for device in devices:
        if device.state == "idle":
            idle[device.class_id][device.id] = device
    shares, given = Counter(held), Counter[int]()
    choices: dict[int, deque[FleetDevice]] = {}

    def rank(number: int) -> tuple[int, int, float, int]:
        demand = demands[number]
        share = shares[demand.project, demand.class_id]
        return -demand.priority, share, used.get(demand.project, 0), number

    turns = sorted(map(rank, range(len(demands))))
    while turns:
        turn = heapq.heappop(turns)
        demand = demands[number := turn[-1]]
        if not (free := idle[demand.class_id]):
            continue
        if turn == rank(number):
            if number not in choices:
                choices[number] = _by_preference(demand, list(free.values()), taken)
            while choices[number] and choices[number][0].id not in free:
                choices[number].popleft()
            if not choices[number]:
                continue
            device = free.pop(choices[number].popleft().id)
            if taken.isdisjoint(_cores(device)):
                yield demand, device
            # Also when it must wait, or smaller devices could starve it by taking turns.
            taken.update(_cores(device))
            shares[demand.project, demand.class_id] += 1
            given[number] += 1
        if given[number] < demand.trials:
            heapq.heappush(turns, rank(number))


def lease_size(
    demand: Demand, demands: Sequence[Demand], devices: Sequence[FleetDevice]
) -> int | None:
    """So that a job spreads over its share of the devices. None where there is only one."""
    usable = (x for x in devices if x.class_id == demand.class_id and x.state in ("idle", "busy"))
    alike = sum(fits(device.spec, demand.any_of) for device in usable)
    classes = {x.class_id for x in demands if x.job_id == demand.job_id}
    rivals = (x for x in demands if (x.class_id, x.priority) == (demand.class_id, demand.priority))
    share = math.ceil(alike / len({x.project for x in rivals}))
    return math.ceil(demand.trials / len(classes) / share) if alike > 1 else None


def _by_preference(
    demand: Demand, devices: Sequence[FleetDevice], taken: set[tuple[int, int]]
) -> deque[FleetDevice]:
    def drawbacks(device: FleetDevice) -> tuple[bool, bool]:
        return not taken.isdisjoint(_cores(device)), device.id not in demand.usual_devices

    return deque(sorted((x for x in devices if fits(x.spec, demand.any_of)), key=drawbacks))


def _cores(device: FleetDevice) -> list[tuple[int, int]]:
    return [(device.node_id, core) for core in device.spec.cores]
