"""A user's benchmark file whose child processes must import it and `benchyard`."""

CHILD_PROCESSES = """
import importlib.util, multiprocessing, os
import benchyard
from benchyard.workers.devices.compilation import run_compiler

def check_environment():
    assert benchyard.Work and not importlib.util.find_spec("pydantic")

@benchyard.benchmark
def child_processes():
    run_compiler(check_environment, os.environ)
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        pool.apply_async(check_environment).get(60)
    return int
"""
