"""A script that runs one command as another user, and lets nothing of it outlive it or the worker.

A runner's supervisor is of the benchmark's own user, who could stop or kill it. This process stays
the worker's. Its order comes as JSON in the variable ORDER, so that nothing of a job's, such as
LD_PRELOAD, applies to the warden itself.
"""

import json
import os
import select
import signal
import sys
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING or __package__:
    from benchyard.workers.runner import processes, system_calls
else:
    import processes
    import system_calls

_CANNOT_START = 126


def _become(order: dict[str, Any]) -> NoReturn:
    try:
        if order["input"]:
            os.dup2(os.open(order["input"], os.O_RDONLY), 0)
        os.setgroups(order["groups"])
        os.setgid(order["gid"])
        os.setuid(order["uid"])
        processes.give_up_privileges()
        # The worker has to see what a build has made.
        os.umask(0o022)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.chdir(order["folder"])
        os.execvpe(order["command"][0], order["command"], order["variables"])
    except (OSError, ValueError) as error:
        print(f"cannot run {order['command'][0]} as uid {order['uid']}: {error}", file=sys.stderr)
    finally:
        os._exit(_CANNOT_START)


def _watch(order: dict[str, Any]) -> int:
    processes.adopt_orphans()
    child = os.fork() or _become(order)
    events = select.poll()
    events.register(system_calls.pidfd_open(child), select.POLLIN)
    # Its input is the command's to read. The closing of a pipe is reported all the same.
    events.register(0, 0)
    try:
        if not events.poll(order["seconds"] and order["seconds"] * 1000):
            sys.exit(f"{order['command'][0]} ran for too long")
        return os.waitstatus_to_exitcode(os.waitpid(child, os.WNOHANG)[1])
    finally:
        processes.kill_children()


if __name__ == "__main__":
    status = _watch(json.loads(os.environ["ORDER"]))
    if status < 0:
        sys.exit(f"its process {processes.describe_exit(status)}")
    os._exit(status)
