"""Resolves a job's revisions to commits, so that a branch that moves later changes nothing."""

import time
from pathlib import Path

from benchyard.errors import BuildFailed, InvalidInput
from benchyard.models import JobRequest, Snapshot
from benchyard.models.comparison import Side
from benchyard.orchestrator.plan import Checkout
from benchyard.workers.site import Site
from benchyard.workers.sources import git
from benchyard.workers.sources.build import Build


def check_location(location: str, field: str) -> None:
    if not (git.is_url(location) or location.startswith("/")):
        raise InvalidInput((field, "must be a URL or an absolute path"))


def resolve(request: JobRequest, site: Site) -> list[Checkout]:
    """The base first, if there is one. A revision that cannot be had carries its error."""
    source = request.source
    wanted: dict[Side | None, str | Snapshot] = {None: source.revision}
    if request.baseline:
        wanted = {"base": request.baseline, "head": source.revision}
    if source.git:
        check_location(source.git, "source.git")
    build = Build(
        git=source.git,
        setup=source.setup,
        python=request.python,
        env=request.env,
        assets=request.assets,
        seconds=source.build_seconds,
    )
    if source.folder:
        in_place = build.model_copy(update={"folder": source.folder, "accepted_at": time.time()})
        revision = git.Repository(Path(source.folder), site).working_revision()
        return [Checkout(side=None, build=in_place, revision=revision)]

    names = [version for version in wanted.values() if isinstance(version, str)]
    checkouts, repository = [], None
    for side, version in wanted.items():
        checkouts.append(checkout := Checkout(side=side, build=build.model_copy()))
        if isinstance(version, Snapshot):
            if not (site.snapshots / version.snapshot).exists():
                field = "baseline" if side == "base" else "source.revision"
                raise InvalidInput((field, "there is no such snapshot; POST it to /snapshots"))
            checkout.build.snapshot, checkout.revision = version.snapshot, version.revision
        elif source.git:
            try:
                repository = repository or git.up_to_date(source.git, names, site)
                checkout.revision = repository.resolve(version)
                checkout.build.commit = checkout.revision.commit
            except BuildFailed as failure:
                checkout.error = str(failure)
    return checkouts
