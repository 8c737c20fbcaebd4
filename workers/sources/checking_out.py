"""A commit's files, with its submodules and LFS files. None of its code runs meanwhile."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchyard.errors import BuildFailed
from benchyard.messages import Execute
from benchyard.workers.site import Site
from benchyard.workers.sources.git import Repository, is_url, mirror_path, without_credentials


def check_out(location: str, commit: str, folder: Path, site: Site) -> Iterator[Execute]:
    """It borrows the objects of the repository or its mirror, unless it is for another user."""
    origin = mirror_path(location, site) if is_url(location) else Path(location)
    if not origin.exists():
        raise BuildFailed(
            f"the repository {location} is a path, which this node lacks; give source.git as a "
            "URL, or choose a node that has it with a device's `labels`, such as {node: NAME}"
        )
    copy = Repository(folder, site)
    folder.mkdir(exist_ok=True)
    yield copy.step("clone", "--quiet", "--shared", "--no-checkout", "--", str(origin), ".")
    # A shallow repository is copied and not borrowed from, and then only its branches are.
    if copy.commit_of(commit) is None:
        yield copy.step("fetch", "--quiet", "--update-shallow", "origin", commit)
    yield copy.step(
        *_promisors(Repository(origin, site)), "checkout", "--quiet", "--detach", commit
    )
    # Git leaves out a file whose content it lacks, and still succeeds.
    if lacking := copy.run("ls-files", "--deleted").partition("\n")[0]:
        raise BuildFailed(f"the repository lacks the content of {lacking} at {commit[:10]}")
    if site.account.is_separate:
        yield copy.step("repack", "--quiet", "-a", "-d")
        (folder / ".git/objects/info/alternates").unlink(missing_ok=True)
    yield from _complete(copy, location, site)


def _promisors(origin: Repository) -> list[str]:
    """Options by which a copy of a partial clone fetches what that lacks, from where it would."""
    marked = origin.ask("config", "--bool", "--get-regexp", r"^remote\..*\.promisor$") or ""
    options = []
    for remote in re.findall(r"^remote\.(.+)\.promisor true$", marked, re.MULTILINE):
        url, name = origin.run("remote", "get-url", "--", remote), f"remote.promised-{remote}"
        options += ["-c", f"{name}.url={url}", "-c", f"{name}.promisor=true"]
    return options


def _complete(copy: Repository, location: str, site: Site) -> Iterator[Execute]:
    # Relative submodule URLs and LFS's endpoint follow from this.
    copy.run("remote", "set-url", "origin", "--", location)
    if (
        copy.ask("grep", "--quiet", "filter=lfs", "--", ".gitattributes", "*/.gitattributes")
        is not None
    ):
        if copy.ask("lfs", "version") is None:
            raise BuildFailed("the repository uses Git LFS: apt-get install git-lfs")
        yield copy.step("lfs", "install", "--local", "--skip-repo")
        yield copy.step("lfs", "pull")
    listing = copy.ask("config", "--null", "--file", ".gitmodules", "--get-regexp", r"\.path$")
    for key, _, path in (line.partition("\n") for line in (listing or "").split("\0") if line):
        if not copy.run("ls-files", "--stage", "--", path).startswith("160000"):
            continue
        copy.run("submodule", "--quiet", "init", "--", path)
        url_key = f"{key.removesuffix('.path')}.url"
        # The user's own copy may hold commits that were never pushed.
        if not is_url(location) and Path(location, path, ".git").exists():
            copy.run("config", url_key, str(Path(location, path)))
        # Or a pull request could name any repository on this machine as a submodule.
        local = "never" if site.account.is_separate and is_url(location) else "always"
        yield copy.step(
            "-c", f"protocol.file.allow={local}", "submodule", "--quiet", "update", "--", path
        )
        yield from _complete(
            Repository(copy.path / path, site), url := copy.run("config", url_key), site
        )
        copy.run("config", url_key, without_credentials(url))
    # The check-out's own code must not find the credentials.
    copy.run("remote", "set-url", "origin", "--", without_credentials(location))
