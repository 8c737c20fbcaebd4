"""Users' benchmarks under each supported Python, in an environment with no packages."""

import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import grimp
import pytest

import benchyard
from benchyard.messages import Project, Request, Round, Subject, Survey
from benchyard.workers.runner_process import RunnerProcess
from benchyard.workers.sources.build import Workspace
from tests import needs
from tests.interpreters import VERSIONS, find_python
from tests.machine import QUICK
from tests.processes import ROOT
from tests.repository import Repository

POOLS = """
    import concurrent.futures, importlib.util, json, multiprocessing
    import benchyard

    OPEN_POOLS = []

    def inspect_child(number):
        libraries = [x for x in ("numpy", "pydantic", "workers") if importlib.util.find_spec(x)]
        return [json.dumps(number), benchyard.__file__, libraries]

    @benchyard.benchmark
    def pools():
        results = []
        for method in ("spawn", "forkserver"):
            context = multiprocessing.get_context(method)
            # Left open: the runner must clean up after these.
            pool = context.Pool(1)
            executor = concurrent.futures.ProcessPoolExecutor(1, context)
            pending = pool.apply_async(inspect_child, [7]), executor.submit(inspect_child, 7)
            results += [pending[0].get(60), pending[1].result(60)]
            OPEN_POOLS.extend([pool, executor])
        info = {"semaphore": pool._inqueue._rlock._semlock.name}
        expected = [["7", benchyard.__file__, []]] * 4
        return benchyard.Work(lambda: results, expect=lambda: expected, info=info)
    """
ANNOTATIONS = """
    from typing import TYPE_CHECKING, Annotated, Literal
    import benchyard
    if TYPE_CHECKING:
        import colors
        from devices import LIMIT, Device, Mode

    @benchyard.benchmark
    def annotated(
        device: Device,
        rows: Annotated[int, benchyard.Range(1, 8)] = 2,
        scale: float | None = None,
        order: Literal["C", "F"] = "C",
        mode: Mode | None = None,
        color: Literal[colors.RED] = 0,
        count: Annotated[int, benchyard.Range(1, LIMIT)] = 1,
    ) -> Mode:
        return benchyard.Work(lambda: repr(scale), expect=lambda: "3.0")
    """


@pytest.fixture(scope="module", params=VERSIONS)
def python(request, tmp_path_factory):
    environment = tmp_path_factory.mktemp("environment") / request.param
    subprocess.run(
        [find_python(request.param), "-m", "venv", "--without-pip", environment], check=True
    )
    return environment / "bin/python"


@pytest.fixture
def run_task(inventory, tmp_path):
    """Return a function that writes `files` and performs one task in a new runner."""
    device = needs.device(inventory, "native")

    def run(python, files, task, **variables):
        root = Repository(tmp_path / "project", under_git=False)
        root.write(files)
        workspace = Workspace(Project(str(root.path), [str(root.path)]), str(python))
        runner = RunnerProcess(device, 1, tmp_path, workspace, variables)
        try:
            runner.send(Request(task, device.cores, 120, 2**32, False))
            waiting = runner.receive()
            while True:
                next(waiting)
        except StopIteration as finished:
            return finished.value
        finally:
            runner.dismiss()
            runner.close()

    return run


def make_round(file, name, **params):
    return Round(Subject(name, file=file), params, "default", 1, 0, 1, (0, 0), 0, False, None)


def test_process_pools_import_the_benchmark_file_and_leak_nothing(run_task, python):
    # The benchmark file and its sibling are named like modules that the runner has imported.
    files = {"bench/json.py": POOLS, "bench/copy.py": "raise ImportError('the sibling')"}
    # Not tmp_path, which is too long for the forkserver's socket.
    with tempfile.TemporaryDirectory() as temporary:
        report = run_task(python, files, make_round("bench/json.py", "pools"), TMPDIR=temporary)
        assert (report.status, report.checked, report.log) == ("ok", True, ""), report.error
        assert list(Path(temporary).iterdir()) == []
    assert not Path(f"/dev/shm/sem.{report.info['semaphore'][1:]}").exists()


def test_a_compiler_process_imports_benchyard_and_the_benchmark_file(run_task, python):
    source = """
        import benchyard, os
        from benchyard.workers.devices.compilation import run_compiler

        def compile_kernel():
            raise ValueError(benchyard.__file__)

        @benchyard.benchmark
        def compiles():
            run_compiler(compile_kernel, os.environ)
        """
    task = make_round("bench/kernel.py", "compiles")
    report = run_task(python, {"bench/kernel.py": source}, task, PYTHONSAFEPATH="1")
    assert f"ValueError: {benchyard.__file__}" in report.error


@pytest.mark.parametrize("stringified", [False, True])
def test_an_undefined_name_affects_only_its_own_annotation(run_task, python, stringified):
    if not stringified and python.parents[1].name < "3.14":
        # Annotations are evaluated eagerly there, so users quote those that need it.
        source = re.sub(
            r"(: |-> )([^:=\n]*(?:Device|Mode|colors|LIMIT)[^:=\n]*?)( =|,$|:$)",
            r'\1"\2"\3',
            ANNOTATIONS,
            flags=re.M,
        )
    else:
        source = "    from __future__ import annotations" * stringified + ANNOTATIONS
    files = {"bench.py": source}
    survey = run_task(python, files, Survey(Subject("", file="bench.py")))
    assert survey.status == "ok", survey.error
    constraints = {
        name: {key: value for key, value in each.items() if key not in ("required", "default")}
        for name, each in survey.found[0]["params"].items()
    }
    assert constraints == {
        "rows": {"type": "integer", "minimum": 1, "maximum": 8},
        "scale": {"type": "number"},
        "order": {"type": "any", "choices": ["C", "F"]},
        **{name: {"type": "any"} for name in ("mode", "color", "count")},
    }
    report = run_task(python, files, make_round("bench.py", "annotated", scale=3))
    assert (report.status, report.checked) == ("ok", True), report.error


def test_a_type_alias_gives_its_type_and_range(run_task):
    source = """
        from typing import Annotated
        import benchyard

        type Size = Annotated[int, benchyard.Range(1, 8)]

        @benchyard.benchmark
        def aliased(size: Size): ...
        """
    survey = run_task(sys.executable, {"bench.py": source}, Survey(Subject("", file="bench.py")))
    assert survey.found[0]["params"] == {
        "size": {"type": "integer", "minimum": 1, "maximum": 8, "required": True}
    }


@pytest.mark.parametrize(
    ("missing", "caller"), [("sysconf", "<module>"), ("setpgid", "serve"), ("fork", "_in_a_child")]
)
def test_a_runner_that_dies_at_start_shows_its_traceback(machine, repository, missing, caller):
    """The three functions are needed by the supervisor, the interpreter and a task."""
    delete = f"lambda: vars(os).pop({missing!r}, None)"
    statement = (
        f"os.register_at_fork(after_in_child={delete})" if missing == "fork" else f"({delete})()"
    )
    repository.write(
        {
            "bench.py": "import benchyard\n@benchyard.benchmark\ndef empty(): return int",
            "broken/sitecustomize.py": f"import os; {statement}",
        }
    )
    process = machine.run("run", "bench.py", "--env", "PYTHONPATH=broken", *QUICK)
    assert process.returncode == 3
    assert f", in {caller}\n" in process.stdout
    assert f"AttributeError: module 'os' has no attribute '{missing}'" in process.stdout


@pytest.fixture(scope="module")
def runner_modules():
    """Return the source file of each module that a user's interpreter may import, by name."""
    graph = grimp.build_graph("benchyard", exclude_type_checking_imports=True, cache_dir=None)
    # Imported on first use, and only where Benchyard is installed.
    graph.remove_import(importer="benchyard", imported="benchyard.client")
    names = {"benchyard.workers.sources.anchor"}
    for package in ("runner", "devices", "kernels"):
        names |= graph.find_descendants(f"benchyard.workers.{package}")
        names |= graph.find_upstream_modules(f"benchyard.workers.{package}", as_package=True)
    names |= {name.rpartition(".")[0] for name in names - {"benchyard"}}
    # It runs in the worker, and needs `tomllib`.
    names.remove("benchyard.workers.devices.dsp.discovery")
    files = {name: ROOT / name.replace(".", "/") for name in sorted(names)}
    return {
        name: (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).resolve()
        for name, path in files.items()
    }


def test_ruff_targets_python_3_10_in_every_runner_module(runner_modules):
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["ruff"]
    patterns = [
        re.sub(r"\{.*\}", alternative, pattern)
        for pattern in settings["per-file-target-version"]
        for alternative in "".join(re.findall(r"\{(.*)\}", pattern)).split(",")
    ]
    paths = [path.relative_to(ROOT) for path in runner_modules.values()]
    assert [path for path in paths if not any(map(path.full_match, patterns))] == []


def test_every_runner_module_imports_unless_it_needs_a_library(python, runner_modules):
    program = f"""if True:
        import importlib, sys
        sys.path.insert(0, {str(ROOT)!r})
        for name in sys.argv[1:]:
            try:
                importlib.import_module(name)
            except ModuleNotFoundError as error:
                print(error.name)
        """
    missing = set(
        subprocess.check_output([python, "-c", program, *runner_modules], text=True).split()
    )
    assert "numpy" in missing
    assert missing.isdisjoint(sys.stdlib_module_names)
