"""Seeded faults in a fleet of three nodes and PostgreSQL, each in namespaces of its own."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from scoreboard import score

sys.path.append(str(Path(__file__).parent.parent))
from tests.cluster import network


def report(lines: list[str]) -> bool:
    """Whether nothing was broken."""
    *struck, audit = map(json.loads, lines)
    seconds = defaultdict(list)
    for each in struck:
        seconds[each["fault"], each["dispatcher"]].append(each["resumed"])
    print(f"{len(struck)} faults. Seconds until all trials that were under way had results:")
    for (name, at_dispatcher), values in sorted(seconds.items()):
        place = "dispatcher" if at_dispatcher else "other"
        times = f"median {statistics.median(values):5.1f}, most {max(values):5.1f}"
        print(f"{name:20}{place:12}{len(values):4} times, {times}")
    print(json.dumps(audit, indent=2))
    broken = sum(map(bool, audit["broken"].values()))
    score(f"Invariants broken by {len(struck)} faults", broken, 0, at_most=True)
    if lost := [x["resumed"] for x in struck if x["fault"] == "lost_node"]:
        score(
            f"Seconds to resume after a lost node, worst of {len(lost)}",
            max(lost),
            30,
            at_most=True,
        )
    return not broken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "faults", nargs="*", default=["200"], help="A count, or lost_node@other ..."
    )
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    logs = tempfile.mkdtemp(prefix="faults-")
    lines = Path(logs, "faults.jsonl")
    print(f"The nodes' logs are in {logs}, and {lines.name} grows with each fault", flush=True)
    command = network.isolated("faults", logs, options.seed, *options.faults)
    with lines.open("w") as output:
        subprocess.run(command, stdout=output, check=True)
    sys.exit(not report(lines.read_text().splitlines()))


if __name__ == "__main__":
    main()
