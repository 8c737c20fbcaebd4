"""A benchmark that leaves a trace of every attempt, also of those that never give a result."""

import os
import time
import uuid

import benchyard


@benchyard.benchmark
def ticking(number: int = 0, ticks: int = 10):
    attempt = uuid.uuid4().hex
    with open(os.environ["LC_TICKS"], "ab", buffering=0) as trace:  # noqa: PTH123
        for _ in range(ticks):
            trace.write(f"{attempt} {os.getpid()}\n".encode())
            time.sleep(0.025)
    return benchyard.Work(lambda: 1, expect=lambda: 1)
