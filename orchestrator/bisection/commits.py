"""What a bisection asks of git."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from benchyard.models.bisection import Commit
from benchyard.workers.site import Site
from benchyard.workers.sources import git


class Commits:
    def __init__(self, location: str, ends: list[str], site: Site) -> None:
        self.repository, self._site = git.up_to_date(location, ends, site), site

    def line(self, good: str, bad: str) -> list[str]:
        return self.repository.run(
            "rev-list", "--first-parent", "--reverse", bad, f"^{good}"
        ).split()

    def parents(self, commit: str) -> list[str]:
        return self.repository.run("rev-parse", f"{commit}^@").split()

    def is_ancestor(self, good: str, bad: str) -> bool:
        return self.repository.ask("merge-base", "--is-ancestor", good, bad) is not None

    def described(self, commits: Sequence[str]) -> list[Commit]:
        if not commits:
            return []
        options = ("--no-walk=unsorted", "--no-show-signature", "--format=%H%x00%an%x00%s")
        text = self.repository.run("log", *options, "--stdin", lines=commits)
        rows = (line.split("\0") for line in text.encode(errors="replace").decode().split("\n"))
        return [Commit(commit=x[0], author=x[1][:200], subject=x[2][:200]) for x in rows]

    @contextmanager
    def alone_on(self, base: str, commit: str, takes_conflicts: bool) -> Iterator[IO[bytes]]:
        """A tar of `base` with the changes of `commit`. Raises `BuildFailed` if none applies."""
        with tempfile.TemporaryDirectory() as folder:
            copy, archive = git.Repository(Path(folder, "copy"), self._site), Path(folder, "tar")
            copy.path.mkdir()
            copy.run(
                "clone",
                "--quiet",
                "--shared",
                "--no-checkout",
                "--",
                str(self.repository.path),
                ".",
            )
            copy.run("checkout", "--quiet", "--detach", base)
            side = f"--strategy-option={'theirs' if takes_conflicts else 'ours'}"
            copy.run("cherry-pick", "--no-commit", "--mainline", "1", side, commit)
            # What a release leaves out or fills in is still part of a check-out.
            (copy.path / ".git/info").mkdir(exist_ok=True)
            (copy.path / ".git/info/attributes").write_text("* -export-ignore -export-subst\n")
            copy.run("archive", "--format=tar", f"--output={archive}", copy.run("write-tree"))
            with archive.open("rb") as file:
                yield file
