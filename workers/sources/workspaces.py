"""Makes a build ready to run: check-out, assets, environment and `setup`, each at most once."""

import json
import os
import shutil
import sys
import uuid
from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from benchyard.errors import BuildFailed
from benchyard.messages import Execute, Project
from benchyard.workers.accounts import Privileged
from benchyard.workers.site import Site
from benchyard.workers.sources import git
from benchyard.workers.sources.build import Build, Steps, Waiting, Workspace
from benchyard.workers.sources.cache import Cache
from benchyard.workers.sources.files import put_asset, put_source
from benchyard.workers.sources.python_environment import PythonEnvironment, import_name


def builds(site: Site, held: ExitStack) -> Cache:
    return Cache(site.cache / "builds", site.cache_bytes, held, site.account)


def prepare(
    build: Build, site: Site, held: ExitStack
) -> Generator[Execute | Privileged | None, None, Workspace]:
    """Yields the commands to run, and None while it waits. `held` keeps the workspace."""
    if build.folder:
        return _in_place(build, site)
    cache, account = builds(site, held), site.account
    entry = yield from cache.use(build.key(site.variables), lambda x: _fill(x, build, site, cache))
    tree = account.counterpart(entry)
    root, environment = tree / "source", tree / "environment"
    built = environment.exists()
    python = str(environment / "bin/python") if built else build.python
    origin = None if build.git is None or git.is_url(build.git) else os.path.realpath(build.git)
    project = Project(
        os.path.realpath(root), installed=(entry / "installed").exists(), origin=origin
    )
    workspace = _workspace(project, python, _with_python(site.variables, python, built), build)
    if project.installed or not (build.commit or build.snapshot):
        return workspace
    # For each lease, as the interpreter's packages may change between them.
    account.make(scratch := tree / f"anchor-{uuid.uuid4().hex}")
    held.callback(account.remove, scratch)
    arguments = [project.root, origin or "", import_name(root, account) or "", str(scratch)]
    script = str(Path(__file__).with_name("anchor.py"))
    yield Execute([workspace.python, "-B", script, *arguments], project.root, workspace.variables)
    path = json.loads(account.read(scratch / "path.json"))
    return replace(workspace, project=replace(project, python_path=path))


def _in_place(build: Build, site: Site) -> Workspace:
    root = os.path.realpath(str(build.folder))
    if not Path(root).is_dir():
        raise BuildFailed(f"there is no folder {build.folder} on the worker")
    # Python would write __pycache__ into the user's folders.
    variables = site.variables | {"PYTHONPYCACHEPREFIX": str(site.runner_cache / "bytecode")}
    own = [folder for folder in (root, f"{root}/src") if Path(folder).is_dir()]
    project = Project(root, own, unchanged_since=build.accepted_at)
    return _workspace(project, build.python, _with_python(variables, build.python), build)


def _workspace(
    project: Project, python: str | None, variables: dict[str, str], build: Build
) -> Workspace:
    variables = variables | build.env
    if not shutil.which(python or sys.executable, path=variables["PATH"]):
        raise BuildFailed(f"there is no interpreter {python} on the worker")
    if "PYTHONPATH" in build.env:
        paths = build.env["PYTHONPATH"].split(os.pathsep)
        variables["PYTHONPATH"] = os.pathsep.join(str(Path(project.root, x)) for x in paths)
    return Workspace(project, python or sys.executable, variables)


def _with_python(
    variables: dict[str, str], python: str | None, isolated: bool = False
) -> dict[str, str]:
    """So that `python` and `pytest` in a command mean the job's own."""
    folder = Path(shutil.which(python or sys.executable) or sys.executable).parent
    kept = {x: value for x, value in variables.items() if not (isolated and x == "PYTHONPATH")}
    return kept | {"PATH": f"{folder}{os.pathsep}{variables.get('PATH', os.defpath)}"}


def _fill(entry: Path, build: Build, site: Site, cache: Cache) -> Waiting:
    tree = site.account.counterpart(entry)
    yield from put_source(build, entry, site)
    for asset in build.assets:
        yield from put_asset(asset, tree / "source", site, cache)

    variables = _with_python(site.build_variables, None, isolated=True) | build.env
    uv_cache = site.runner_cache / "builds/uv"
    environment = PythonEnvironment(
        tree / "source", tree / "environment", variables, uv_cache, site.account
    )
    # Held no longer than this, or the trimming that follows a build could never evict it.
    with ExitStack() as installing:
        if builds_environment := build.python is None and environment.is_declared:
            downloads = yield from builds(site, installing).use("uv", _nothing)
            installing.callback(cache.measure_again, downloads)
            yield from environment.install_dependencies()
        if build.setup:
            python = environment.python if builds_environment else build.python
            variables = _with_python(site.build_variables, python, builds_environment) | build.env
            yield Execute(["sh", "-ec", build.setup], str(tree / "source"), variables)
        if builds_environment:
            yield from environment.install_project()
            if environment.is_package:
                (entry / "installed").touch()


def _nothing(_: Path) -> Steps:
    yield from ()
