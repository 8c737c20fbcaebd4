"""Runs `benchyard` commands in forks of one process that has already imported the modules.

Imports are 90% of the CPU time of a short command. A fork gets the client's arguments, environment,
working directory and standard streams, runs the real `main`, and exits as the command does.
All forks share one hash seed, and none shows a missing import: see `forked` in `Machine.run`.

    python fork_server.py serve LISTENER_DESCRIPTOR
    python fork_server.py run SOCKET_PATH COMMAND_PATH ARGUMENT...
"""

import contextlib
import gc
import marshal
import os
import select
import signal
import socket
import sys

PRELOADED_MODULES = (
    "alembic.command",
    "benchyard.cli.local",
    "benchyard.cli.main",
    "benchyard.cli.running",
    "benchyard.client",
    "scipy.special",
    "sqlalchemy.dialects.sqlite",
)
STANDARD_STREAMS = (0, 1, 2)


def request_command(socket_path, *argv):
    """The client. Forwards SIGINT and SIGTERM to the fork, and returns its exit status."""
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as replies:
        connection.connect(socket_path)
        socket.send_fds(connection, [b"\0"], STANDARD_STREAMS)
        connection.sendall(marshal.dumps((argv, dict(os.environ), os.getcwd())))  # noqa: PTH109
        pid = marshal.load(replies)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, _: os.kill(pid, received))
        exit_code = marshal.load(replies)
    return exit_code if exit_code >= 0 else 128 - exit_code


def reap_children(*_):
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def accept_in_fork(listener):
    """Returns a connection in each fork. The server kills its process group when stdin closes."""
    signal.signal(signal.SIGCHLD, reap_children)
    while listener in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        if os.fork() == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            listener.close()
            return connection
        connection.close()
    return os.killpg(os.getpid(), signal.SIGKILL)


def fork_command(connection):
    """Returns in a child that has the client's state. The parent reports its pid and exit code."""
    with connection, connection.makefile("rb") as requests:
        _, descriptors, _, _ = socket.recv_fds(connection, 1, len(STANDARD_STREAMS))
        argv, environment, working_directory = marshal.load(requests)
        if pid := os.fork():
            try:
                connection.sendall(marshal.dumps(pid))
                connection.sendall(marshal.dumps(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])))
            finally:
                os._exit(0)
    for descriptor, stream in zip(descriptors, STANDARD_STREAMS, strict=True):
        os.dup2(descriptor, stream)
        os.close(descriptor)
    os.chdir(working_directory)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = list(argv)


def serve_commands(listener_descriptor):
    for name in PRELOADED_MODULES:
        __import__(name)
    # A collection in a fork would copy every page that holds an object.
    gc.freeze()
    fork_command(accept_in_fork(socket.socket(fileno=int(listener_descriptor))))
    return sys.modules["benchyard.cli.main"].main()


if __name__ == "__main__":
    sys.exit({"serve": serve_commands, "run": request_command}[sys.argv[1]](*sys.argv[2:]))
