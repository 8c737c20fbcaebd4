"""The git program. It reads users' repositories, and writes only to our own copies."""

import fcntl
import hashlib
import os
import re
import subprocess
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path

from benchyard.data_folder import try_lock
from benchyard.errors import BuildFailed
from benchyard.messages import Execute
from benchyard.models.source import Revision
from benchyard.workers.site import Site
from benchyard.workers.sources.cache import Cache

FETCH_SECONDS = 600
_MIRROR_IN_USE_SECONDS = 3600
USUAL_DEFAULTS = ("main", "master", "trunk")
_QUIET = {
    "GIT_TERMINAL_PROMPT": "0",
    # Otherwise even `git status` rewrites the index.
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LFS_SKIP_SMUDGE": "1",
    "LC_ALL": "C",
}
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "advice.detachedHead=false",
    "clone.defaultRemoteName=origin",
)
_GIT = ("git", *(word for setting in _SETTINGS for word in ("-c", setting)))
_SHALLOW_CURE = (
    "this is a shallow clone; run `git fetch --unshallow`, or check out with `fetch-depth: 0` "
    "on GitHub or `GIT_DEPTH: 0` on GitLab"
)


def without_credentials(text: str) -> str:
    """A URL may carry them before its host, or as a signed query."""
    return re.sub(r"""(https?://)(?:[^/\s]+@)?([^\s?"']*)(?:\?[^\s"']*)?""", r"\1\2", text)


def branch_name(reference: str) -> str | None:
    named = re.fullmatch(r"refs/(?:heads|remotes/[^/]+)/(.+)", reference)
    return named[1] if named else None


def is_hash(name: str) -> bool:
    return bool(re.fullmatch("[0-9a-fA-F]{7,64}", name))


def is_url(location: str) -> bool:
    """As git decides it: a colon before any slash."""
    return ":" in location.partition("/")[0]


class Repository:
    def __init__(self, path: Path, site: Site) -> None:
        self.path, self._site = path, site

    def run(self, *arguments: str, lines: Iterable[str] = ()) -> str:
        """`lines` are its standard input."""
        return self.perform(self.step(*arguments), lines)

    @staticmethod
    def perform(step: Execute, lines: Iterable[str] = ()) -> str:
        try:
            done = subprocess.run(
                step.command,
                env=step.variables,
                input=os.fsencode("".join(f"{line}\n" for line in lines)),
                capture_output=True,
                timeout=FETCH_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise BuildFailed(without_credentials(f"git did not run: {error}")) from None
        if done.returncode:
            raise BuildFailed(without_credentials(done.stderr.decode(errors="replace").strip()))
        return os.fsdecode(done.stdout).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """For questions to which git says no by failing."""
        try:
            return self.run(*arguments)
        except BuildFailed:
            return None

    def step(self, *arguments: str) -> Execute:
        # A repository's own configuration can name programs to run, so it must be our user's.
        wary = ("-c", "safe.directory=") if self._site.account.is_separate else ()
        # Under `safe.bareRepository=explicit`, git enters a mirror only if told that it is bare.
        bare = ("--bare",) if self.path.parent == _mirrors(self._site) else ()
        command = [*_GIT, *wary, "-C", str(self.path), *bare, *arguments]
        return Execute(command, "/", self._site.git_variables | _QUIET)

    def commit_of(self, revision: str) -> str | None:
        # In two steps, as `:/text` would take the suffix for part of its text.
        named = self.ask("rev-parse", "--verify", "--end-of-options", revision)
        if not (named and named.isalnum()):
            return None
        return self.ask("rev-parse", "--verify", f"{named}^{{commit}}")

    def resolve(self, revision: str) -> Revision:
        """`A...B` is the merge base of the two."""
        left, dots, right = revision.partition("...")
        branch = None
        if dots:
            ends = [str(self.resolve(end or "HEAD").commit) for end in (left, right)]
            commit = self.ask("merge-base", *ends)
        elif commit := self.commit_of(revision):
            full_name = self.ask(
                "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", revision
            )
            branch = branch_name(full_name or "")
        if not commit:
            raise BuildFailed(self._why_not(revision))
        if not branch and (default := self.default_branch()) and commit in self.line_of(default):
            branch = branch_name(default)
        seconds = int(self.run("log", "-1", "--no-show-signature", "--format=%ct", commit))
        return Revision(commit=commit, branch=branch, time=datetime.fromtimestamp(seconds, UTC))

    def default_branch(self) -> str | None:
        """As a full reference. A clone's own copy of it may be ahead of its origin's, or behind."""
        if self.ask("rev-parse", "--is-bare-repository") == "true":
            named = self.ask("symbolic-ref", "--quiet", "HEAD")
        else:
            named = self.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
        found = self._branches()
        usual = (x for name in USUAL_DEFAULTS for x in found if branch_name(x) == name)
        # A check-out in CI may have fetched a pull request's branch and no other.
        is_sole = len(found) == 1 and found[0].startswith("refs/heads/")
        return named if named in found else next(usual, found[0] if is_sole else None)

    def line_of(self, branch: str) -> set[str]:
        """The commits among the first parents of a branch, here or at the origin."""
        tips = [x for x in self._branches() if branch_name(x) == (branch_name(branch) or branch)]
        return set(self.run("rev-list", "--first-parent", "--stdin", lines=tips).split())

    def _branches(self) -> list[str]:
        listing = ("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes/origin")
        return (self.ask(*listing) or "").split()

    def working_revision(self) -> Revision:
        """What the working tree holds, which need not be under git at all."""
        if self.commit_of("HEAD") is None:
            return Revision(commit=None, dirty=True)
        changes = self.run(
            "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"
        )
        # Git does not look at files that it was told to assume unchanged, or to skip.
        marked = (x[2:] for x in self.run("ls-files", "-v", "-z").split("\0") if x and x[0] != "H")
        dirty = bool(changes) or any((self.path / name).exists() for name in marked)
        return self.resolve("HEAD").model_copy(update={"dirty": dirty})

    def changed(self, base: str, head: str | None, patterns: Iterable[str]) -> list[str]:
        """The files that differ. Without a head, in the working tree."""
        ends = (str(self.resolve(x).commit) for x in (base, head or "HEAD"))
        # Not `git diff`, which may rewrite the index.
        names = self.run("diff-tree", "-r", "-z", "--name-only", *ends, "--", *patterns).split("\0")
        if head is None:
            edits = self.run(
                "status", "--porcelain", "-z", "--no-renames", "-uall", "--", *patterns
            )
            names += [line[3:] for line in edits.split("\0")]
        return sorted(set(names) - {""})

    def _why_not(self, revision: str) -> str:
        missing = "has no merge base" if "..." in revision else "does not exist"
        text = f"the revision {revision!r} {missing}"
        if self.run("rev-parse", "--is-shallow-repository") == "true":
            return f"{text}: {_SHALLOW_CURE}"
        if self.commit_of(f"origin/{revision}"):
            return f"{text}; did you mean 'origin/{revision}'?"
        return text


def _mirrors(site: Site) -> Path:
    return site.cache / "repositories"


def mirror_path(url: str, site: Site) -> Path:
    return _mirrors(site) / hashlib.sha256(url.encode()).hexdigest()[:20]


def up_to_date(location: str, revisions: list[str], site: Site) -> Repository:
    """The repository itself if it is a path, else our bare copy of it, freshly fetched."""
    if not is_url(location):
        return Repository(Path(location), site)
    mirror = Repository(mirror_path(location, site), site)
    with closing(fetching(location, revisions, site)) as steps:
        for step in filter(None, steps):
            mirror.perform(step)
    return mirror


def fetching(url: str, revisions: list[str], site: Site) -> Generator[Execute | None]:
    """Yields the long step for the caller to run, and None while another process fetches."""
    mirror = Repository(mirror_path(url, site), site)
    mirrors = Cache(mirror.path.parent, site.cache_bytes // 2, ExitStack())
    with (lock_file := mirror.path.with_suffix(".lock")).open("a") as lock:
        lock_file.touch()
        while not try_lock(lock, fcntl.LOCK_EX):
            time.sleep(0.05)
            yield None
        if all(re.fullmatch("[0-9a-f]{40}", x) and mirror.commit_of(x) for x in revisions):
            return
        try:
            yield from _fetch(mirror, url, revisions)
        finally:
            mirrors.measure_again(mirror.path)
    # Whoever has just been given a mirror reads it without a lock.
    mirrors.trim(_MIRROR_IN_USE_SECONDS)


def _fetch(mirror: Repository, location: str, revisions: list[str]) -> Iterator[Execute]:
    if not (mirror.path / "HEAD").exists():
        mirror.path.mkdir(exist_ok=True)
        mirror.run("init", "--bare", "--quiet")
    everything = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
    fetch = ("fetch", "--quiet", "--update-shallow", "--no-auto-gc")
    yield mirror.step(*fetch, "--prune", "--update-head-ok", "--", location, *everything)
    if default := re.match(
        r"ref: (\S+)", mirror.run("ls-remote", "--symref", "--", location, "HEAD")
    ):
        mirror.run("symbolic-ref", "HEAD", default[1])
    # What no branch holds, such as a pull request's head.
    for revision in revisions:
        if re.fullmatch(r"[0-9a-f]{40}|refs/[\w./-]+", revision):
            name = revision if "/" in revision else f"refs/kept/{revision}"
            mirror.ask(*fetch, "--", location, f"+{revision}:{name}")
