"""The real dispatcher and store, against stand-in devices whose trials each sleep a second.

Utilisation is the share of the devices' time that they spend in trials.
"""

import argparse
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from scoreboard import score

from benchyard.orchestrator.dispatcher import Dispatcher
from benchyard.orchestrator.fleet import FixedWorkers
from benchyard.orchestrator.store import Store
from benchyard.orchestrator.yard import Yard
from benchyard.settings import Settings
from benchyard.workers.batch import Progress, Trial
from benchyard.workers.device_worker import LEASE_SECONDS
from benchyard.workers.devices.discovery import Inventory
from benchyard.workers.environment import describe_environment
from benchyard.workers.site import Site

sys.path.append(str(Path(__file__).parent.parent))
from tests import fleets, postgres

ENVIRONMENT = describe_environment(fleets.spec("cpu", "native", "stand-in", [0]))


class StandIn:
    """Like a device worker, it hands back what does not fit into a lease."""

    def __init__(self, lease_seconds: float) -> None:
        self.starts: list[float] = []
        self._fitting = int(lease_seconds)

    def begin(self, trials: Sequence[Trial]) -> None:
        self._trials = deque(trials[: self._fitting])

    def advance(self) -> Progress:
        self.starts.append(time.monotonic())
        time.sleep(1)
        outcome = fleets.outcome(self._trials.popleft(), environment=ENVIRONMENT)
        return Progress([outcome], done=not self._trials)

    def end(self) -> None:
        self._trials.clear()


def measure(url: str, folder: str, options: argparse.Namespace) -> None:
    with closing(Store(url)) as store:
        yard, workers = Yard(store, Site.here(Settings(data=folder))), []
        for node in range(0, options.devices, 10):
            specs = [fleets.spec("cpu", "native", "stand-in", [x], x) for x in range(10)]
            _, devices = store.devices.register(f"key {node}", f"{node}", Inventory(specs), True)
            workers += [(device, StandIn(options.lease_seconds)) for device in devices]
        # Enough that none runs out before the end.
        each = int(1.2 * len(workers) * options.seconds / options.jobs)
        jobs = [yard.submit(fleets.noops(each, project=f"p{x % 4}")) for x in range(options.jobs)]
        print(f"{len(workers)} devices, {options.jobs} jobs of {each} trials", flush=True)
        dispatcher = Dispatcher(yard, FixedWorkers(workers))
        thread = threading.Thread(target=dispatcher.run)
        start, cpu = time.monotonic(), time.process_time()
        thread.start()
        time.sleep(options.seconds)
        end, cpu = time.monotonic(), time.process_time() - cpu
        dispatcher.stop()
        thread.join()
        starts = [x for _, worker in workers for x in worker.starts]
        assert sum(yard.job(job.id).counts.ok for job in jobs) == len(starts)

    def utilisation(since: float) -> float:
        busy = sum(max(0, min(x + 1, end) - max(x, since)) for x in starts)
        return busy / len(workers) / (end - since)

    all_busy = max(worker.starts[0] if worker.starts else end - 1 for _, worker in workers)
    print(f"every device has work after {all_busy - start:.1f} s; {len(starts)} results stored")
    what, note = (
        f"Utilisation of {len(workers):,} devices, %",
        f"{utilisation(all_busy):.1%} once all had work",
    )
    score(what, 100 * utilisation(start), 95, note=note)
    print(f"the dispatcher's process used {cpu / (end - start):.0%} of a core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=100)
    parser.add_argument("--lease-seconds", type=float, default=LEASE_SECONDS)
    parser.add_argument("--sqlite", action="store_true", help="In place of PostgreSQL.")
    options = parser.parse_args()
    with ExitStack() as held:
        folder = held.enter_context(tempfile.TemporaryDirectory())
        if options.sqlite:
            measure(f"sqlite:///{folder}/scale.db", folder, options)
        else:
            measure(held.enter_context(postgres.server(durable=True))(), folder, options)


if __name__ == "__main__":
    main()
