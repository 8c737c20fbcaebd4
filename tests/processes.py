"""Waiting for things, and finding the processes that a test caused."""

import time
import uuid
from pathlib import Path

import psutil

ROOT = Path(__file__).parent.parent
PERSISTENT_CACHE = ROOT / ".test_cache"
"""Kept between runs of the suite. It can be deleted."""
PLUGIN = str(ROOT / "tests/plugin")
# LC_* is on the runners' allow-list, so every descendant inherits the tag.
TAG = "LC_BENCHYARD_TEST"


def new_tag():
    return {TAG: uuid.uuid4().hex}


def tagged(variables):
    found = psutil.process_iter(["environ", "name"])
    return [each for each in found if (each.info["environ"] or {}).get(TAG) == variables[TAG]]


def eventually(condition, seconds=60):
    """What `condition` returns once that is true. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value
