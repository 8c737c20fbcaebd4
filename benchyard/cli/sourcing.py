"""Fills in a job's source from the current repository, which it only ever reads."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, Literal

from benchyard.cli.archive import write_archive
from benchyard.cli.output import harmless
from benchyard.cli.request import Draft
from benchyard.cli.results_table import some
from benchyard.errors import BenchyardError, BuildFailed
from benchyard.models import JobRequest, Revision, Snapshot
from benchyard.workers.accounts import OWN
from benchyard.workers.site import Site
from benchyard.workers.sources import git
from benchyard.workers.sources.checking_out import check_out
from benchyard.workers.sources.python_environment import is_package, read_pyproject

WORKING_TREE = "."
_COMPILED = [
    f"*.{x}" for x in ("c", "cc", "cpp", "cxx", "h", "hpp", "cu", "cuh", "pyx", "pxd", "rs", "f90")
]


@dataclass(frozen=True)
class Destination:
    where: Literal["this process", "this machine", "elsewhere"]
    send: Callable[[IO[bytes]], Snapshot]
    site: Site


def with_source(draft: Draft, destination: Destination, isolated: bool) -> JobRequest:
    document = draft.document
    source = document.get("source", {})
    if not isinstance(source, dict):
        return draft.finished()
    if (
        destination.where == "this process"
        and not isolated
        and not all(x.is_installed for x in draft.entries)
    ):
        document.setdefault("python", sys.executable)
    beside = draft.job_file.parent if draft.job_file else Path()
    for asset in document.get("assets", ()):
        if (
            isinstance(asset, dict)
            and isinstance(url := asset.get("url"), str)
            and "://" not in url
        ):
            asset["url"] = str(located(url, beside))

    location = source.get("git")
    wants_source = "baseline" in document or "revision" in source
    if location is not None:
        if not isinstance(location, str) or location.startswith("-") or git.is_url(location):
            return draft.finished()
        root = located(location, beside)
        source = {"revision": "HEAD"} | source | {"git": str(root)}
        if destination.where == "elsewhere" and not root.exists():
            return _relative_to(root, draft, source)
    elif "folder" in source or not (wants_source or any(not x.is_installed for x in draft.entries)):
        return draft.finished()
    else:
        root = _root(draft, destination.site)
    tree = _Tree(root, draft, destination)

    head, base = source.get("revision", WORKING_TREE), document.get("baseline")
    builds = isolated or base or source.get("setup") or document.get("assets")
    stays = destination.where == "this process" or (
        destination.where == "this machine" and not tree.is_repository
    )
    if head == WORKING_TREE and stays and not builds:
        for entry in draft.entries:
            if entry.file and not (root / entry.file).exists():
                raise BenchyardError(f"{entry.file}: No such file or directory")
        return _relative_to(root, draft, {"folder": str(root)})
    source = source | {"revision": tree.version(head), "git": None}
    if base is not None:
        document["baseline"] = tree.version(base)
        if document.get("python") and not source.get("setup"):
            tree.object_to_unbuilt_changes(base, head)
    if tree.is_repository and destination.where != "elsewhere":
        source["git"] = str(root)
    return _relative_to(root, draft, source)


def for_bisection(
    draft: Draft, good: str, bad: str, destination: Destination, isolated: bool
) -> dict[str, Any]:
    """The job and its ends. A service elsewhere fetches the commits from the origin."""
    draft.document["baseline"] = good
    if isinstance(source := draft.document.setdefault("source", {}), dict):
        source["revision"] = bad
    is_near = destination.where != "elsewhere"
    job = with_source(
        draft, destination if is_near else replace(destination, where="this machine"), isolated
    )
    location = job.source.git or ""
    if not is_near and not git.is_url(location) and Path(location).is_dir():
        repository = git.Repository(Path(location), destination.site)
        good, bad = (str(repository.resolve(x).commit) for x in (good, bad))
        job.source.git = repository.ask("remote", "get-url", "origin") or location
    return {"job": job, "good": good, "bad": bad}


def located(path: str, beside: Path) -> Path:
    try:
        return (beside / Path(path).expanduser()).resolve()
    except (RuntimeError, ValueError, OSError) as error:
        raise BenchyardError(f"{path!r} is not a usable path: {error}") from None


def _root(draft: Draft, site: Site) -> Path:
    """The repository that has the job's files, else their folder."""
    paths = [Path(x.file) for x in draft.entries if x.file and x.file.startswith("/")]
    folders = [path if path.is_dir() else path.parent for path in paths]
    if folders:
        common = Path(os.path.commonpath(folders))
        # A folder may exist only in the revisions that are compared.
        common = next(x for x in (common, *common.parents) if x.is_dir())
        inside_cwd = common.is_relative_to(Path.cwd()) and Path.cwd() not in (
            Path.home(),
            Path("/"),
        )
        return _top(common, site) or (Path.cwd() if inside_cwd else common)
    beside = draft.job_file.parent.resolve() if draft.job_file else Path.cwd()
    return _top(Path.cwd(), site) or _top(beside, site) or beside


def _top(folder: Path, site: Site) -> Path | None:
    top = git.Repository(folder, site).ask("rev-parse", "--show-toplevel")
    return Path(top) if top else None


def _relative_to(root: Path, draft: Draft, source: dict[str, Any]) -> JobRequest:
    for entry in draft.entries:
        if entry.file and Path(entry.file).is_relative_to(root):
            entry.file = str(Path(entry.file).relative_to(root))
        if entry.command and "folder" not in source:
            entry.command = [_in_check_out(word, root) for word in entry.command]
    draft.document["source"] = source
    return draft.finished()


def _in_check_out(word: str, root: Path) -> str:
    """A path into the working tree would give every revision the same program."""
    is_inside = word.startswith(f"{root}/") and len(word) < 256
    if not is_inside or any((x / "pyvenv.cfg").exists() for x in Path(word).parents):
        return word
    return f".{word.removeprefix(str(root))}"


class _Tree:
    def __init__(self, root: Path, draft: Draft, destination: Destination) -> None:
        self._root, self._destination = root, destination
        self._repository = git.Repository(root, destination.site)
        self._gits_refusal = None
        try:
            self._repository.run("rev-parse", "--git-dir")
        except BuildFailed as refusal:
            self._gits_refusal = str(refusal).removeprefix("fatal: ")
        self.is_repository = self._gits_refusal is None
        self._named = [
            x for entry in draft.entries for x in (entry.file, *(entry.command or ())) if x
        ]

    def version(self, name: Any) -> Any:
        """A name that the service can resolve itself, or else a snapshot."""
        is_near = self._destination.where != "elsewhere"
        if not isinstance(name, str) or name.startswith("-"):
            return name
        if name == WORKING_TREE:
            revision = self._repository.working_revision()
            ignored = (
                self._repository.ask("check-ignore", "--", *self._files_named())
                if self.is_repository
                else None
            )
            if ignored:
                revision = revision.model_copy(update={"dirty": True})
            return "HEAD" if is_near and not revision.dirty else self._send(self._root, revision)
        if not self.is_repository:
            raise BenchyardError(f"{self._root} has no revision {name!r}: {self._gits_refusal}")
        return name if is_near else self._send_commit(self._repository.resolve(name))

    def object_to_unbuilt_changes(self, base: Any, head: Any) -> None:
        """A package may fall back on Python, and a slowdown in its C would pass as `same`."""
        changed = []
        # A revision that does not exist is reported by the job.
        with suppress(BuildFailed):
            if isinstance(base, str) and isinstance(head, str):
                later = None if head == WORKING_TREE else head
                changed = self._repository.changed(base, later, _COMPILED)
        if not changed:
            return
        objection = f"nothing builds the changes in {some(changed)}, so they may not be measured"
        if is_package(self._root, read_pyproject(self._root, OWN)):
            raise BenchyardError(
                f"{objection}; give --isolated, or --setup with the build command "
                "(--setup true if the benchmarks compile them)"
            )
        # With no build declared, its benchmarks must compile them, or fail for want of them.
        print(harmless(f"benchyard: {objection}; see --setup"), file=sys.stderr)

    def _files_named(self) -> list[str]:
        return [x for x in self._named if x.endswith(".py") and (self._root / x).is_file()]

    def _send_commit(self, revision: Revision) -> Snapshot:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary, "source")
            for step in check_out(
                str(self._root), str(revision.commit), folder, self._destination.site
            ):
                done = subprocess.run(
                    step.command, env=step.variables, capture_output=True, check=False
                )
                if done.returncode:
                    raise BuildFailed(done.stderr.decode(errors="replace").strip())
            return self._send(folder, revision)

    def _send(self, folder: Path, revision: Revision) -> Snapshot:
        is_near = self._destination.where != "elsewhere"
        with tempfile.TemporaryFile() as archive:
            write_archive(archive, folder, self._destination.site, self._named, everything=is_near)
            return Snapshot(
                snapshot=self._destination.send(archive).snapshot, **revision.model_dump()
            )
