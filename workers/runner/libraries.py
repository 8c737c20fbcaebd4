"""The versions of what a case imported."""

from __future__ import annotations

import contextlib
import sys
import warnings
from collections.abc import Iterable


def library_versions(modules: Iterable[str]) -> dict[str, str]:
    versions = {"python": sys.version.split()[0]}
    for name in sorted(modules):
        if "." in name or name.startswith("_") or name in sys.stdlib_module_names:
            continue
        # Several libraries warn that they mean to drop it.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = sys.modules.get(name)
            version = getattr(module, "__version__", None) or _installed_version(name)
        if isinstance(version, str):
            versions[name] = version
    return versions


def _installed_version(name: str) -> str | None:
    # Slow to import, and most libraries state their own version.
    from importlib import metadata

    with contextlib.suppress(metadata.PackageNotFoundError):
        return metadata.version(name)
    return None
