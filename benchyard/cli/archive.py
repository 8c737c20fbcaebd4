"""A working tree as a tar archive. Equal files give equal bytes, so a build is found again."""

import os
import tarfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO

from benchyard import limits
from benchyard.errors import TooLarge
from benchyard.workers.site import Site
from benchyard.workers.sources.git import Repository
from benchyard.workers.sources.python_environment import REQUIREMENT_FILES

_PROJECT_FILES = ("pyproject.toml", "setup.cfg", "uv.lock", *REQUIREMENT_FILES)


def write_archive(
    file: IO[bytes], root: Path, site: Site, named: Collection[str], everything: bool
) -> None:
    """Under git: what is tracked or could be. Else `everything`, or just the Python project.

    A folder outside git has nothing to say what is private, so little of it leaves the machine.
    Files that the job names go along in any case.
    """
    candidates = (Path(os.path.normpath(root / name)) for name in named if len(name) < 256)
    asked = {path for path in candidates if path.is_relative_to(root) and path.is_file()}
    if Repository(root, site).ask("rev-parse", "--git-dir"):
        paths = {*_known_to_git(root, site), *(path for path in asked if path.suffix == ".py")}
    else:
        found = _walk(root, site)
        paths = asked | {
            x
            for x in found
            if everything or x.suffix == ".py" or str(x.relative_to(root)) in _PROJECT_FILES
        }
    sizes = {path: path.lstat().st_size + 1536 for path in paths}
    if sum(sizes.values()) > limits.SNAPSHOT_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise TooLarge(
            f"the files in {root} pass {limits.SNAPSHOT_BYTES // 2**20} MiB, the largest being "
            f"{largest}; commit your work, or add what is not needed to .gitignore"
        )
    with tarfile.open(fileobj=file, mode="w") as archive:
        for path in sorted(paths):
            archive.add(path, str(path.relative_to(root)), recursive=False, filter=_anonymous)


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.mtime = member.uid = member.gid = 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member


def _known_to_git(root: Path, site: Site) -> Iterator[Path]:
    def listed(*options: str) -> list[Path]:
        names = Repository(root, site).run("ls-files", "-z", *options).split("\0")
        return [root / name for name in names if name]

    untracked = listed("--others", "--exclude-standard")
    left_out = {path.parent for path in untracked if path.name == "pyvenv.cfg"} | {
        site.snapshots.parent.resolve()
    }
    wanted = [
        path
        for path in untracked
        if left_out.isdisjoint(path.parents)
        and not any(map(_is_clutter, path.relative_to(root).parts))
    ]
    for path in (*listed("--cached"), *wanted):
        if path.is_symlink() or path.is_file():
            yield path
        elif (path / ".git").exists():
            yield from _known_to_git(path, site)


def _walk(root: Path, site: Site) -> Iterator[Path]:
    for folder, folders, files in os.walk(root):
        if "pyvenv.cfg" in files or Path(folder) == site.snapshots.parent.resolve():
            folders.clear()
            continue
        folders[:] = [name for name in folders if not _is_clutter(name)]
        paths = (Path(folder, name) for name in files if not _is_clutter(name))
        yield from (path for path in paths if path.is_file())


def _is_clutter(name: str) -> bool:
    """Hidden files that nobody has committed are as likely as not to be secrets."""
    return name.startswith(".") or name == "__pycache__"
