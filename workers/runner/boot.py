"""The script that starts a runner: `python boot.py SETTINGS_JSON`.

The interpreter needs no Benchyard installed, and never sees the service's site-packages.
"""

# ruff: noqa: PTH120

import gc
import os
import sys


def start_runner(settings: str) -> None:
    if sys.hexversion < 0x030A0000:
        sys.exit("benchmarks need Python 3.10 or newer, and this is " + sys.version.split()[0])
    # Imports make little garbage, and looking for it would be a tenth of a runner's start.
    gc.disable()
    # This script's directory, whose modules would shadow a benchmark's own.
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]
    sys.path.insert(0, os.path.dirname(__file__) + "/import_path")

    from benchyard.workers.runner.supervisor import Supervisor

    gc.freeze()
    gc.enable()
    Supervisor(settings).serve()


def prepare_pool_process() -> None:
    """`sys.path` is already the runner's, where a benchmark file may be named like `copy.py`."""
    sys.path.insert(0, os.path.dirname(os.__file__))
    from benchyard.workers.runner.process_pools import install_module_finder

    del sys.path[0]
    install_module_finder()


if __name__ == "__main__":
    start_runner(*sys.argv[1:])
elif __name__ == "__mp_main__":
    # `multiprocessing` runs this script in each process that it starts by spawn or forkserver.
    prepare_pool_process()
