"""Whether a job keeps to the repositories, paths and hosts that its project may use."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote, urlsplit

from benchyard.errors import Forbidden
from benchyard.models import JobRequest
from benchyard.models.project import Allowed
from benchyard.workers.sources import git

# Each could make a URL lead somewhere else than it seems to.
_DEVIOUS = re.compile(r"[\\#\s]|::|%2[ef]|%5c|(^|[/:])\.\.?(/|$)", re.IGNORECASE)


def check_allowed(request: JobRequest, allowed: Allowed) -> None:
    for field, location in _locations(request):
        if not _is_allowed(location, field == "source.git", allowed):
            raise Forbidden(
                f"{field}: the project {request.project!r} may not use "
                f"{git.without_credentials(location)}; see `benchyard projects --help`"
            )


def _locations(request: JobRequest) -> Iterator[tuple[str, str]]:
    stated = {"source.git": request.source.git, "source.folder": request.source.folder}
    stated |= {f"assets[{index}].url": x.url for index, x in enumerate(request.assets)}
    paths = {f"benchmarks[{index}].file": x.file for index, x in enumerate(request.benchmarks)}
    stated |= {
        field: x for field, x in (paths | {"python": request.python}).items() if x and x[0] == "/"
    }
    return ((field, location) for field, location in stated.items() if location)


def _is_allowed(location: str, is_repository: bool, allowed: Allowed) -> bool:
    if location.startswith("file://") and not _DEVIOUS.search(location):
        location = unquote(location.removeprefix("file://"))
    if location.startswith("/"):
        # A link can lead out of an allowed folder, but an interpreter is often one.
        real = Path(os.path.realpath(location))
        return location in allowed.paths or any(
            real.is_relative_to(os.path.realpath(x)) for x in allowed.paths
        )
    if _DEVIOUS.search(location):
        return False
    if is_repository:
        return "?" not in location and any(_is_under(location, x) for x in allowed.repositories)
    try:
        host = urlsplit(location).hostname or ""
    except ValueError:
        return False
    return any(fnmatchcase(host, pattern.lower()) for pattern in allowed.asset_hosts)


def _is_under(url: str, pattern: str) -> bool:
    """Part by part, so that no `*` reaches across a slash or a colon."""
    parts, wanted = (
        re.split("[/:]", git.without_credentials(x).rstrip("/").removesuffix(".git"))
        for x in (url, pattern)
    )
    return len(parts) >= len(wanted) and all(map(fnmatchcase, parts, wanted, strict=False))
