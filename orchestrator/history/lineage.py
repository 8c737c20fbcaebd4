"""Which history a revision belongs to, and its place there."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from benchyard.errors import BuildFailed
from benchyard.models import Revision
from benchyard.orchestrator.store.projects import StoredProject
from benchyard.workers.site import Site
from benchyard.workers.sources import git

DEFAULT = ""
"""The default branch's history, whatever that branch is called."""
_DETACHED = ("(detached head)", "HEAD")
"""What tools give as the branch of a bare commit, which in CI is often a pull request's."""
_PREFIXES = re.compile("^(refs/heads/|(refs/remotes/)?origin/)")
_FETCHED_BY_NAME = 3


def default_names(project: StoredProject) -> Collection[str]:
    named = project.default_branch or project.repository_branch
    return (named,) if named else git.USUAL_DEFAULTS


class Lineage:
    def __init__(self, project: StoredProject, site: Site, location: str | None = None) -> None:
        """A job gives the `location` of its own repository, in place of the project's."""
        self._project, self._site = project, site
        self._repository, self._is_fresh = None, False
        self.repository_branch = project.repository_branch
        if known := location or project.repository:
            path = git.mirror_path(known, site) if git.is_url(known) else Path(known)
            self._repository = git.Repository(path, site)
            if location:
                self.repository_branch = git.branch_name(self._repository.default_branch() or "")
        self.default_names = default_names(
            replace(project, repository_branch=self.repository_branch)
        )

    def of_job(self, revision: Revision | None) -> str | None:
        """A commit that was resolved to no branch may be a pull request's."""
        if revision and (revision.dirty or not revision.branch):
            return None
        return self._of_branch(revision.branch) if revision else DEFAULT

    def refresh(self, revisions: Collection[Revision]) -> None:
        """Fetches, if our copy of a remote repository may lag behind an upload's commits."""
        repository, location = self._repository, self._project.repository
        if not (repository and location and git.is_url(location)):
            return
        claimed = (
            x.commit for x in revisions if self._of_branch(x.branch) in (DEFAULT, *_DETACHED)
        )
        unseen = {x for x in claimed if x and git.is_hash(x) and not self._is_on_the_line(x)}
        named = {x.commit for x in revisions if x.commit and git.is_hash(x.commit)}
        if unseen or not _has_all(repository, named):
            with suppress(BuildFailed):
                git.up_to_date(location, ["HEAD", *sorted(unseen)[:_FETCHED_BY_NAME]], self._site)
                self._is_fresh = True
                self.__dict__.pop("_line", None)

    def of_upload(self, revision: Revision | None) -> str | None:
        """It is taken at its word, or without a branch as the default one's, unless git objects."""
        if revision is None or revision.dirty:
            return None if revision else DEFAULT
        history = self._of_branch(revision.branch)
        if history in _DETACHED and self._is_on_the_line(revision.commit):
            return DEFAULT
        # A fork's branch may be called main too. Only a copy that is up to date can tell.
        is_doubted = history == DEFAULT and (self._is_fresh or not revision.branch)
        return None if is_doubted and self._is_aside(revision.commit) else history

    def places(self, names: Collection[str]) -> dict[str, tuple[int, float]]:
        """The depth and time of each of these commits that the repository has."""
        repository = self._repository
        if not (repository and names):
            return {}
        with suppress(BuildFailed):
            # Depths would start anew wherever its history was cut.
            if repository.run("rev-parse", "--is-shallow-repository") == "false":
                return _places(repository, list(filter(git.is_hash, names)))
        return {}

    def _of_branch(self, branch: str | None) -> str:
        name = _PREFIXES.sub("", branch or "")
        return DEFAULT if name in self.default_names else name

    def _is_on_the_line(self, name: str | None) -> bool:
        if not (self._repository and name and git.is_hash(name)):
            return False
        return name in self._line or self._repository.commit_of(name) in self._line

    def _is_aside(self, name: str | None) -> bool:
        if not (self._repository and name and git.is_hash(name) and self._line):
            return False
        # One that no branch holds yet may be ahead of our copy.
        holders = ("for-each-ref", "--count=1", "--contains", name)
        return not self._is_on_the_line(name) and bool(self._repository.ask(*holders))

    @cached_property
    def _line(self) -> set[str]:
        assert self._repository
        with suppress(BuildFailed):
            return set().union(*map(self._repository.line_of, self.default_names))
        return set()


def _has_all(repository: git.Repository, names: Collection[str]) -> bool:
    with suppress(BuildFailed):
        return not names or len(_commits(repository, list(names))) == len(names)
    return False


def _commits(repository: git.Repository, names: list[str]) -> dict[str, str]:
    """The full hash of each one that is there."""
    answers = repository.run("cat-file", "--batch-check", lines=names).splitlines()
    return {
        name: words[0]
        for name, words in zip(names, map(str.split, answers), strict=True)
        if words[1] == "commit"
    }


def _places(repository: git.Repository, names: list[str]) -> dict[str, tuple[int, float]]:
    commits = _commits(repository, names)
    walk = ("rev-list", "--first-parent", "--topo-order", "--reverse", "--parents", "--timestamp")
    places: dict[str, tuple[int, float]] = {}
    for line in repository.run(*walk, "--stdin", lines=commits.values()).splitlines():
        time, commit, *parents = line.split()
        places[commit] = (places[parents[0]][0] + 1 if parents else 1), float(time)
    return {name: places[commit] for name, commit in commits.items()}
