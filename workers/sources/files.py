"""Puts a build's source and assets in place.

The worker's own user fetches, in the data folder. The account then unpacks what it is fed.
"""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path

from benchyard.errors import BuildFailed
from benchyard.messages import Execute
from benchyard.models.source import Asset
from benchyard.workers.accounts import OWN, Privileged
from benchyard.workers.site import Site
from benchyard.workers.sources.build import Build, Steps, Waiting
from benchyard.workers.sources.cache import Cache
from benchyard.workers.sources.checking_out import check_out
from benchyard.workers.sources.git import fetching, is_url

# GNU tar writes nothing outside the folder, whatever names and links the archive has.
_UNPACK = ["tar", "--extract", "--no-same-owner", "--touch", "--file=-"]
# Builds that take their version from git need a repository, and must not find one above.
_COMMIT = (
    "git init --quiet || exit 0; git -c core.hooksPath=/dev/null -c user.name=Benchyard "
    "-c user.email= commit --quiet --allow-empty --no-gpg-sign -m Snapshot"
)
# A copy, so that no benchmark can change what the next one gets.
_COPY = 'mkdir -p "${0%/*}"; rm -f "$0"; cat >"$0"'
_MOVE = 'mkdir -p "${0%/*}"; mv -T ../asset "$0"'


def put_source(build: Build, entry: Path, site: Site) -> Waiting:
    account, own = site.account, entry / "source"
    account.make(root := account.counterpart(own))
    unpack = Execute(_UNPACK, str(root), site.variables)
    if build.snapshot:
        if not (archive := site.snapshots / build.snapshot).exists():
            name = build.snapshot[:12]
            raise BuildFailed(f"the snapshot {name} is no longer kept; submit the job again")
        yield account.feeding(archive, unpack)
        yield Execute(["sh", "-c", _COMMIT], str(root), site.variables)
    elif build.git and build.commit:
        if is_url(build.git):
            with closing(fetching(build.git, [build.commit], site)) as steps:
                yield from (step and Privileged(step) for step in steps)
        yield from map(Privileged, check_out(build.git, build.commit, own, site))
        if root != own:
            pack = ["tar", "--create", "--mode=go+rX", f"--file={entry / 'tar'}", "."]
            yield Privileged(Execute(pack, str(own), site.own_variables))
            OWN.remove(own)
            yield account.feeding(entry / "tar", unpack)
            (entry / "tar").unlink()


def put_asset(asset: Asset, root: Path, site: Site, cache: Cache) -> Waiting:
    copy, move = (
        Execute(["sh", "-ec", x, f"./{asset.name}"], str(root), site.variables)
        for x in (_COPY, _MOVE)
    )
    if asset.url.startswith("http") or not site.account.is_separate:
        fetched = yield from cache.use(f"asset-{asset.sha256}", partial(_download, asset, site))
        yield site.account.feeding(fetched / "file", copy)
        return
    # A file on this machine is read as the account, or a job could name the worker's secrets.
    yield _fetch(asset, root.with_name("asset"), site.variables)
    yield move


def _download(asset: Asset, site: Site, entry: Path) -> Steps:
    yield Privileged(_fetch(asset, entry / "file", site.own_variables))


def _fetch(asset: Asset, file: Path, variables: dict[str, str]) -> Execute:
    script = str(Path(__file__).with_name("fetch_asset.py"))
    command = [sys.executable, "-I", script, asset.sha256, str(file)]
    return Execute(command, str(file.parent), variables | {"ASSET_URL": asset.url})
