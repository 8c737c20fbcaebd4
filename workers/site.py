"""A node's folders, and the environment variables that it passes on. None of ours is among them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from benchyard.data_folder import DataFolder
from benchyard.messages import DeviceSpec
from benchyard.settings import Settings
from benchyard.workers.accounts import OWN, Account
from benchyard.workers.separation import separate_account

FOR_COMPILERS = (
    *("CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH"),
    *("PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "CUDA_HOME", "CUDA_PATH"),
)
FOR_BENCHMARKS = (
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_*", "TZ", "TMPDIR", "XDG_CACHE_HOME"),
    *("PYTHONPATH", *FOR_COMPILERS),
    *("OCL_ICD_*", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "SSL_CERT_*", "*_CA_BUNDLE"),
)
_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_FOR_DOWNLOADS = (*_PROXIES, *map(str.upper, _PROXIES), "XDG_CONFIG_HOME")
FOR_BUILDS = (*_FOR_DOWNLOADS, "UV_INDEX*", "UV_*_INDEX*", "UV_FIND_LINKS", "UV_OFFLINE", "PIP_*")
# Not GIT_DIR and its kin: under a git hook they would aim our commands at the user's repository.
FOR_GIT = (*_FOR_DOWNLOADS, "SSH_AUTH_SOCK", "GIT_SSH*", "GIT_SSL_*", "GIT_ASKPASS", "GIT_CONFIG_*")
_OWN_FOLDERS = ("TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")
_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA", "RAYON", "HL")


@dataclass(frozen=True)
class Site:
    cache: Path
    cache_bytes: int
    snapshots: Path
    variables: dict[str, str]
    build_variables: dict[str, str]
    own_variables: dict[str, str]
    """For downloads, which the worker's own user makes."""
    git_variables: dict[str, str]
    account: Account
    """Who runs builds and benchmarks."""

    @classmethod
    def here(cls, settings: Settings) -> Site:
        """Call it before Ray starts, which changes the environment."""
        folder, variables = DataFolder(settings.data), _matching(FOR_BENCHMARKS)
        own, for_git = variables | _matching(FOR_BUILDS), variables | _matching(FOR_GIT)
        account, for_builds = OWN, dict(own)
        if settings.benchmark_user:
            account, identity = separate_account(settings.benchmark_user, settings)
            variables, for_builds = (
                {x: value for x, value in each.items() if x not in _OWN_FOLDERS} | identity
                for each in (variables, for_builds)
            )
        return cls(
            folder.cache,
            settings.cache_bytes,
            folder.snapshots,
            variables,
            for_builds,
            own,
            for_git,
            account,
        )

    @property
    def runner_cache(self) -> Path:
        """The part of the cache that runners write to."""
        return self.account.counterpart(self.cache)

    def device_variables(self, device: DeviceSpec, threads: int) -> dict[str, str]:
        return {
            **{f"{pool}_NUM_THREADS": str(threads) for pool in _THREAD_POOLS},
            # A case that was given no GPU must not find one.
            "CUDA_VISIBLE_DEVICES": "",
            # ONNX Runtime would report to its makers, from inside a measurement.
            "ORT_DISABLE_TELEMETRY": "1",
            "POCL_CACHE_DIR": str(self.runner_cache / "pocl"),
            **device.variables,
        }


def _matching(patterns: Sequence[str]) -> dict[str, str]:
    return {x: value for x, value in os.environ.items() if any(fnmatchcase(x, y) for y in patterns)}
