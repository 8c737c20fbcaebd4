"""`benchyard run` on a user's own Python."""

import json
import subprocess
import sys
from pathlib import Path

from tests.machine import QUICK
from tests.repository import SPIN, by_name


def test_a_folder_with_its_project_and_its_neighbours(machine, repository):
    repository.write(
        {
            "src/kernels/__init__.py": "def double(x): return 2 * x",
            "benchmarks/inputs.py": "VALUE = 1",
            "benchmarks/script.py": "raise SystemExit('only files that use it are imported')",
            "benchmarks/inspect.py": """
                import inspect, benchyard, inputs, kernels

                @benchyard.benchmark
                def first():
                    assert inspect.isfunction(kernels.double)
                    return benchyard.Work(lambda: kernels.double(inputs.VALUE), expect=lambda: 2)
                """,
            "benchmarks/other/inputs.py": "VALUE = 5",
            "benchmarks/other/same_neighbour.py": """
                import benchyard, inputs

                @benchyard.benchmark
                def second():
                    return benchyard.Work(lambda: inputs.VALUE, expect=lambda: 5)
                """,
            "benchmarks/package/__init__.py": "VALUE = 7",
            "benchmarks/package/relative.py": """
                from benchyard import Work, benchmark
                from . import VALUE

                @benchmark()
                def third():
                    return Work(lambda: VALUE, check=lambda value: value == 7)
                """,
        }
    )
    before = repository.state()
    results = by_name(machine.json("run", "benchmarks", *QUICK))
    assert {name: x["checked"] for name, x in results.items()} == dict.fromkeys(
        ["first", "second", "third"], True
    )
    assert results["first"]["revision"]["dirty"]
    assert repository.state() == before
    assert by_name(machine.json("run", "benchmarks::third", *QUICK)).keys() == {"third"}


def test_parameters_arrive_as_they_were_declared(machine, repository):
    repository.write(
        {
            "bench.py": """
                import numpy as np
                import benchyard

                @benchyard.benchmark(
                    params={"shape": [(2, 3), (4, 5)], "dtype": [np.float32], "scale": 1.0, "n": np.arange(1, 2)},
                    cases=[{"shape": (1, 1), "n": 9}],
                    implementations=["fast", "plain"],
                    measure={"rounds": 2, "samples": 2},
                )
                def sizes(shape, dtype, scale, n, implementation, threads, device, mode="a"):
                    seen = repr((shape, dtype.__name__, scale, int(n), implementation, threads, device.kind, mode))
                    return benchyard.Work(
                        lambda: np.ones(2**24).sum() if n == 9 else None,
                        info={"seen": seen, "numpy": np.float32(0.5)},
                        metrics={"nodes": 3, "hits": lambda: {"value": 0.9, "unit": "%", "better": "higher"}},
                        phases={"parse": lambda: None},
                        items=10,
                    )

                @benchyard.benchmark
                def bare():
                    return lambda: None
                """
        }
    )
    small, _, large, _ = machine.json("run", "bench.py", "--measure", "rounds=2")["results"]
    assert small["params"] == {
        "shape": "(2, 3)",
        "dtype": "float32",
        "scale": 1,
        "n": 1,
        "mode": "a",
    }
    assert small["info"]["seen"] == "((2, 3), 'float32', 1.0, 1, 'fast', 1, 'cpu', 'a')"
    metrics = small["metrics"]
    assert (metrics["nodes"]["value"], metrics["hits"]["better"], small["info"]["numpy"]) == (
        3,
        "higher",
        0.5,
    )
    assert metrics.keys() >= {"parse", "items_per_second"}
    assert (
        0.95
        < (large["metrics"]["peak_memory"]["value"] - metrics["peak_memory"]["value"]) / 2**27
        < 1.05
    )

    chosen = machine.json(
        "run", "bench.py", "--param", "shape=(4, 5)", "--param", "scale=2", "--param", "n=1", *QUICK
    )
    assert by_name(chosen)["sizes"]["info"]["seen"].startswith("((4, 5), 'float32', 2.0,")
    (refusal,) = machine.json("run", "bench.py", "--param", "shap=1", status=3)["results"]
    assert "did you mean 'shape'" in refusal["error"]


def test_every_fault_is_a_result_and_the_other_cases_run(machine, repository):
    header = "import benchyard\n"
    repository.write(
        {
            "b/fine.py": header + "@benchyard.benchmark\ndef fine(): return lambda: None",
            "b/missing_import.py": header + "import no_such_module",
            "b/syntax.py": header + "def (",
            "b/crashes.py": header + "import ctypes; ctypes.string_at(0)",
            "b/exits.py": header + "import sys; sys.exit('goodbye')",
            "b/hangs.py": header + "import time; time.sleep(1000)",
            "b/skips.py": header + "benchyard.skip('no such library here')",
            "b/misdeclared.py": header
            + "@benchyard.benchmark\ndef no_value(n): return lambda: None\n"
            + "@benchyard.benchmark\ndef no_work(): return 1\n"
            + "@benchyard.benchmark(devices='tpu')\ndef no_device(): pass\n"
            + "@benchyard.benchmark\ndef raises():\n    return lambda: 1 / 0\n",
        }
    )
    results = by_name(machine.json("run", "b", "--measure", "timeout_seconds=3", *QUICK, status=3))
    expected = {
        "fine": ("ok", ""),
        "b/missing_import.py": ("failed", 'missing_import.py", line 2'),
        "b/syntax.py": ("failed", "SyntaxError"),
        "b/crashes.py": ("failed", "SIGSEGV"),
        "b/exits.py": ("failed", "goodbye"),
        "b/hangs.py": ("timeout", "timeout_seconds"),
        "b/skips.py": ("skipped", "no such library"),
        "b/misdeclared.py": ("failed", "no_device: devices[0]"),
        "no_value": ("failed", "params.n: needs a value"),
        "no_work": ("failed", "a Work or a callable, not int"),
        "raises": ("failed", "lambda: 1 / 0"),
    }
    assert {name: x["status"] for name, x in results.items()} == {
        name: x[0] for name, x in expected.items()
    }
    assert [
        name for name, x in results.items() if expected[name][1] not in (x["error"] or "")
    ] == []
    assert machine.processes() == []
    assert "Traceback" in machine.run("result", results["raises"]["id"]).stdout
    assert machine.run("run", "b/fine.py", "b/skips.py", *QUICK).returncode == 0


def test_what_is_lazy_or_warming_up_gets_its_true_time(machine, repository):
    repository.write(
        {
            "work.py": SPIN,
            "bench.py": """
                import asyncio, time
                from concurrent.futures import ThreadPoolExecutor
                import benchyard
                from work import spin

                class Pending:
                    def block_until_ready(self):
                        spin(0.002)
                        return 1

                @benchyard.benchmark(params={"how": ["generator", "future", "coroutine", "pending", "nested"]})
                def lazy(how):
                    pool = ThreadPoolExecutor(1)

                    async def later():
                        spin(0.002)
                        return 1

                    run = {
                        "generator": lambda: (spin(0.002) or 1 for _ in range(1)),
                        "future": lambda: pool.submit(lambda: spin(0.002) or 1),
                        "coroutine": later,
                        "pending": Pending,
                        "nested": lambda: {"a": [Pending()]},
                    }[how]
                    right = {"generator": [1], "nested": {"a": [1]}}.get(how, 1)
                    return benchyard.Work(run, expect=lambda: right)

                @benchyard.benchmark(measure={"rounds": 3, "samples": 10})
                def warming():
                    first = []

                    def run():
                        first.append(first[0] if first else time.perf_counter())
                        spin(0.002 if time.perf_counter() - first[0] < 0.2 else 0.0005)

                    return run

                @benchyard.benchmark
                def unwaited():
                    return benchyard.Work(lambda: None, flops=10**12)
                """,
        }
    )
    *lazy, unwaited = machine.json("run", "bench.py::lazy", "bench.py::unwaited", *QUICK)["results"]
    assert [(x["checked"], x["metrics"]["time"]["value"] >= 0.002) for x in lazy] == [
        (True, True)
    ] * 5
    assert unwaited["info"]["above_peak"]
    (warming,) = machine.json("run", "bench.py::warming")["results"]
    assert warming["info"]["warmup_seconds"] > 0.2
    assert warming["metrics"]["time"]["value"] < 0.002


def test_an_import_that_starts_a_thread_is_never_forked(machine, repository):
    repository.write(
        {
            "bench.py": """
                from concurrent.futures import ThreadPoolExecutor
                import benchyard

                pool = ThreadPoolExecutor(1)
                pool.submit(int).result()

                @benchyard.benchmark(params={"n": [1, 2]})
                def pooled(n):
                    return benchyard.Work(lambda: pool.submit(int, n), expect=lambda: n)
                """
        }
    )
    ran = machine.json(
        "run",
        "bench.py",
        "--measure",
        "rounds=2",
        "--measure",
        "samples=1",
        "--measure",
        "timeout_seconds=20",
    )
    assert ran["job"]["counts"]["ok"] == 2


def test_a_slow_import_serves_several_forks_which_collect_garbage_as_usual(machine, repository):
    repository.write(
        {
            "bench.py": """
                import gc, os, time
                import benchyard

                time.sleep(0.5)
                usual = (700, 2000)

                @benchyard.benchmark
                def late():
                    assert gc.isenabled() and gc.get_threshold()[0] in usual
                    return benchyard.Work(lambda: 1, metrics={"fork": os.getpid, "parent": os.getppid})
                """
        }
    )
    measure = ("--measure", "rounds=3", "--measure", "warmup_seconds=0")
    (result,) = machine.json("run", "bench.py", *measure)["results"]
    metrics = machine.json("result", str(result["id"]))["metrics"]
    forks, parents = (set(metrics[name]["samples"]) for name in ("fork", "parent"))
    assert len(forks) > len(parents) == result["info"]["rounds"] == 3


def test_code_that_changes_during_a_run_is_not_mixed_into_one_result(machine, repository):
    repository.write(
        {
            "bench.py": """
                import pathlib, benchyard

                @benchyard.benchmark
                def edited():
                    pathlib.Path(__file__).touch()
                    return lambda: None
                """
        }
    )
    (result,) = machine.json("run", "bench.py", status=3)["results"]
    assert "bench.py changed while the job ran" in result["error"]


def test_a_bare_interpreter_gets_our_package_and_none_of_our_libraries(machine, repository):
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", machine.folder / "bare"], check=True
    )
    repository.write(
        {
            "bench.py": """
                import importlib.util, os, benchyard

                @benchyard.benchmark
                def alone():
                    found = [x for x in ("numpy", "pydantic", "workers", "api") if importlib.util.find_spec(x)]
                    return benchyard.Work(lambda: [found, os.environ["GREETING"]], expect=lambda: [[], "a b"])
                """
        }
    )
    options = ("--python", machine.folder / "bare/bin/python", "--env", "GREETING=a b", *QUICK)
    (result,) = machine.json("run", "bench.py", *options)["results"]
    command = machine.json("result", result["id"])["reproduce"]
    variables = machine.variables | {"PATH": f"{Path(machine.command).parent}:/usr/bin:/bin"}
    again = json.loads(
        subprocess.check_output(f"{command} --json", shell=True, env=variables, cwd="/")
    )
    assert [x["metrics"]["time"]["series"] for x in again["results"]] == [
        result["metrics"]["time"]["series"]
    ]
    (missing,) = machine.json("run", "bench.py", "--python", "/no/python", status=3)["results"]
    assert "no interpreter /no/python" in missing["error"]


def test_two_benchmarks_of_one_name_are_refused(machine, repository):
    text = "import benchyard\n@benchyard.benchmark\ndef twin(): return int"
    repository.write({"b/one.py": text, "b/two.py": text})
    (result,) = machine.json("run", "b", status=3)["results"]
    assert "two are named twin: in b/one.py and b/two.py" in result["error"]
