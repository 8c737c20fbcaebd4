"""Finds the separate user that the settings name, and refuses one that would separate nothing."""

import hashlib
import os
import pwd
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import benchyard
from benchyard.data_folder import DataFolder
from benchyard.errors import BenchyardError
from benchyard.settings import Settings
from benchyard.workers.accounts import SeparateAccount

# From linux/capability.h.
_CAPABILITIES = {"CAP_KILL": 5, "CAP_SETGID": 6, "CAP_SETUID": 7}
_PACKAGE = Path(benchyard.__file__).parent


def separate_account(user: str, settings: Settings) -> tuple[SeparateAccount, dict[str, str]]:
    """Also gives the variables that say who the user is."""
    name, uid, gid, groups, usual_home = _look_up(user)
    if not (home := settings.benchmark_home or usual_home) or not home.is_absolute():
        raise _refusal("needs BENCHYARD_BENCHMARK_HOME, as an absolute path")
    if uid in (0, os.geteuid()) or {0, os.getegid()} & {*groups}:
        raise _refusal("must be neither root nor Benchyard's own user, and in neither's group")
    if missing := _missing_capabilities():
        raise _refusal(f"needs Benchyard to be root, or to have the ambient {', '.join(missing)}")
    (folder := DataFolder(settings.data)).prepare()
    # Builds go by locks in the data folder, so two data folders cannot share them.
    digest = hashlib.sha256(os.fsencode(folder.path)).hexdigest()[:8]
    account = SeparateAccount(uid, gid, groups, home / ".cache/benchyard" / digest, folder.cache)
    try:
        account.run(sys.executable, "-I", "-S", str(_PACKAGE / "limits.py"))
        account.make(account.cache)
        account.cache.stat()
    except OSError as error:
        raise _refusal(
            f"must be able to run {sys.executable}, read {_PACKAGE} and write to {home}, "
            f"which Benchyard must be able to enter: {error}"
        ) from None
    _refuse_reach(account, settings)
    return account, {"HOME": str(home), "USER": name, "LOGNAME": name}


def _look_up(user: str) -> tuple[str, int, int, tuple[int, ...], Path | None]:
    try:
        x = pwd.getpwuid(int(user)) if user.isdecimal() else pwd.getpwnam(user)
    except KeyError:
        if not user.isdecimal():
            raise _refusal(f"names {user!r}, and there is no such user") from None
        return user, int(user), int(user), (int(user),), None
    groups = tuple(os.getgrouplist(x.pw_name, x.pw_gid))
    return x.pw_name, x.pw_uid, x.pw_gid, groups, Path(x.pw_dir)


def _missing_capabilities() -> list[str]:
    """Those that a program started from here would lack."""
    field = "CapEff:" if os.geteuid() == 0 else "CapAmb:"
    held = int(Path("/proc/self/status").read_text().partition(field)[2].split()[0], 16)
    return [name for name, bit in _CAPABILITIES.items() if not held >> bit & 1]


def _refuse_reach(account: SeparateAccount, settings: Settings) -> None:
    def first(paths: list[Path], *tests: str) -> str:
        search = ["find", "-H", *map(str, paths), *tests, "-print", "-quit"]
        return os.fsdecode(account.run("sh", "-c", '"$@"; true', "sh", *search)).strip()

    private = [settings.data]
    if (url := settings.database_url).startswith("sqlite"):
        private.append(Path(unquote(urlsplit(url).path[1:])).resolve().parent)
    if found := first(private, "-maxdepth", "0", "-executable"):
        raise _refusal(f"can enter {found}; run chmod 700 on that")
    searched = os.environ.get("PATH", os.defpath).split(os.pathsep)
    trusted = [_PACKAGE, Path.home(), *map(Path, (sys.prefix, sys.base_prefix, *searched))]
    trusted = [path.resolve() for path in trusted]
    # Whoever may write to a folder can put another in the place of what is in it, if not sticky.
    above = sorted({x for path in (*private, *trusted) for x in path.parents})
    # uv leaves a lock file that anyone may write to.
    harmless = ("!", "-type", "l", "!", "-name", ".lock")
    if found := first(trusted, "-maxdepth", "1", *harmless, "-writable") or first(
        above, "-maxdepth", "0", "-writable", "!", "-perm", "-1000"
    ):
        raise _refusal(f"can write to {found}, and so change what Benchyard runs")


def _refusal(cause: str) -> BenchyardError:
    return BenchyardError(f"BENCHYARD_BENCHMARK_USER {cause}")
