"""Users' repositories, made on the spot."""

import subprocess
import textwrap

from tests import needs

SPIN = """
import time

def spin(seconds):
    until = time.perf_counter() + seconds
    while time.perf_counter() < until:
        pass
"""
"""Work that takes as long on a loaded machine as on a quiet one."""


class Repository:
    def __init__(self, path, under_git=True):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        if under_git:
            self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        settings = (
            "user.name=Test",
            "user.email=test@localhost",
            "commit.gpgsign=false",
            "protocol.file.allow=always",
        )
        command = [
            needs.program("git", "git"),
            "-C",
            self.path,
            *(x for y in settings for x in ("-c", y)),
        ]
        done = subprocess.run(
            [*command, *map(str, arguments)], capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """None deletes a file."""
        for name, text in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                path.unlink()
            else:
                path.write_text(textwrap.dedent(text).lstrip("\n"))
                path.chmod(0o755 if text.lstrip().startswith("#!") else 0o644)

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "A change")
        return self.git("rev-parse", "HEAD")

    def state(self):
        """Every file with its time of change, git's own included."""
        return {path: path.lstat().st_mtime_ns for path in self.path.rglob("*")}


def by_name(document, key="benchmark"):
    items = document["items"] if "items" in document else document["results"]
    named = {item[key]: item for item in items}
    assert len(named) == len(items), items
    return named
