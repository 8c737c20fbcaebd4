"""A script for root: runs a command as an unused uid with the capabilities of a deployment.

This Python may lie under a folder that only root can enter. So in a mount namespace of its own,
such a folder is replaced by an open one that has nothing else in it.
"""

import os
import subprocess
import sys
from pathlib import Path

SERVICE, BENCHMARKS = 61_001, 61_002
CAPABILITIES = "+setuid,+setgid,+kill"


def prefix(capabilities=CAPABILITIES):
    return ["unshare", "--mount", sys.executable, "-IS", __file__, sys.prefix, capabilities]


def expose(needed):
    handles = {path: os.open(path, os.O_PATH) for path in needed}
    for path in sorted(needed):
        for folder in reversed(path.parents):
            if folder.exists() and not folder.stat().st_mode & 0o001:
                subprocess.run(
                    ["mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", folder], check=True
                )
        if not path.exists():
            path.mkdir(parents=True)
            source = f"/proc/{os.getpid()}/fd/{handles[path]}"
            subprocess.run(["mount", "--no-canonicalize", "--bind", source, path], check=True)


if __name__ == "__main__":
    environment, capabilities, *command = sys.argv[1:]
    expose({Path(x).resolve() for x in (environment, sys.base_prefix, Path(__file__).parents[2])})
    identity = [f"--reuid={SERVICE}", f"--regid={SERVICE}", "--clear-groups"]
    held = [f"--inh-caps={capabilities}", f"--ambient-caps={capabilities}"]
    os.execvp("setpriv", ["setpriv", *identity, *held, *command])
