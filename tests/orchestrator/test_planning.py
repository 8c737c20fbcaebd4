import dataclasses

import pytest

from benchyard import limits
from benchyard.definition import benchmark
from benchyard.errors import InvalidInput
from benchyard.messages import Subject
from benchyard.models import BenchmarkInfo, JobRequest
from benchyard.orchestrator import catalogue
from benchyard.orchestrator.cases import Cases
from benchyard.orchestrator.plan import Checkout
from benchyard.orchestrator.planning import plan_job, survey_plan
from benchyard.workers.batch import Finding
from benchyard.workers.devices.discovery import Gap, Inventory
from benchyard.workers.kernels.peers import PEERS
from benchyard.workers.sources.build import Build
from tests.fleets import CPU, DSP, EMULATED, H100, LAPTOP, spec


def plan(*benchmarks, inventory=LAPTOP, **fields):
    return plan_job(JobRequest.read({"benchmarks": list(benchmarks), **fields}), inventory)


def xent(**fields):
    return {"name": "sparse_xent", **fields}


def sizes(planned):
    return [(x.case.params["batch"], x.case.params["classes"]) for x in planned.trials]


def test_a_grid_and_explicit_cases_add_up():
    grid, case = {"batch": [1, 2], "classes": [3, 4]}, {"batch": 8}
    assert sizes(plan(xent(params=grid, cases=[case]))) == [
        (1, 3),
        (1, 4),
        (2, 3),
        (2, 4),
        (8, 10_000),
    ]
    assert sizes(plan(xent(cases=[case]))) == [(8, 10_000)]
    assert sizes(plan(xent())) == [(16, 10_000)]


def test_identity_is_canonical():
    spellings = [
        {"classes": 1e6},
        {"classes": 1_000_000, "batch": 16},
        {"seed": 0.0, "classes": 10**6},
    ]
    (trial,) = plan(xent(cases=spellings), threads=["all", 4]).trials
    assert repr(trial.case.params) == "{'batch': 16, 'classes': 1000000, 'seed': 0}"
    assert (trial.case.implementation, trial.case.threads) == ("numba", 4)


def test_a_default_that_depends_on_another_parameter_is_filled_in():
    cases = [{"memory": "file"}, {"memory": "file", "w3_offset": 200}]
    assert len(plan({"name": "memory_add", "cases": cases}).trials) == 1


def test_an_entry_overrides_the_job():
    planned = plan(
        xent(devices="dsp", measure={"rounds": 2}),
        {"name": "noop"},
        threads=[1, 2],
        measure={"rounds": 9, "samples": 3},
    )
    assert [(x.device_class.kind, x.case.threads) for x in planned.trials] == [
        ("dsp", 1),
        ("cpu", 1),
        ("cpu", 2),
    ]
    assert [(x.measure.rounds, x.measure.samples) for x in planned.recipes] == [(2, 3), (9, 3)]


def test_override_params_reach_the_benchmarks_that_have_them():
    entry = xent(params={"batch": [1, 2]}, cases=[{"batch": 3, "classes": 5}])
    planned = plan(entry, {"name": "noop"}, override_params={"batch": 7})
    assert [x.case.params.get("classes") for x in planned.trials] == [10_000, 5, None]
    assert [x.case.params.get("batch") for x in planned.trials] == [7, 7, None]


def test_a_selector_means_one_device_of_each_class_and_never_the_emulated_gpu():
    a100 = spec("gpu", "cuda", "NVIDIA A100", [1])
    fleet = Inventory([CPU, EMULATED, H100, dataclasses.replace(H100, index=1), a100])

    def chosen(*devices):
        return [x.device_class.name for x in plan(xent(), devices=devices, inventory=fleet).trials]

    assert chosen("GPU", "gpu:cuda") == [H100.device_class, a100.device_class]
    assert chosen({"kind": "gpu", "model": "*h100*"}) == [H100.device_class]
    assert chosen("gpu:emulated") == [EMULATED.device_class]


def test_plain_dsp_prefers_hexagon():
    fleet = Inventory([DSP, spec("dsp", "hexagon", "v66", [3])])
    assert [x.device_class.engine for x in plan(xent(), devices="dsp", inventory=fleet).trials] == [
        "hexagon"
    ]


def test_what_cannot_run_is_planned_as_skipped_with_its_reason():
    absent, too_wide = plan(xent(), devices=["gpu", "cpu"], threads=5).trials
    assert "no driver; install one" in absent.ending.error
    assert "You can ask for gpu:emulated" in absent.ending.error
    assert too_wide.ending.error == "5 threads need more cores than its 4"


def test_a_dsp_whose_profile_is_broken_is_not_left_out_quietly():
    fleet = Inventory([DSP], [Gap("dsp", "model", "mine.toml: bad", "correct it", "mine")])
    sound, broken = plan(xent(), devices="dsp", inventory=fleet).trials
    assert (sound.ending, broken.ending.error) == (None, "mine.toml: bad; correct it")


def lacking(device, *missing):
    return Inventory([dataclasses.replace(device, missing=list(missing))])


def get_errors(planned):
    """By implementation. None for a trial that will run."""
    return {x.case.implementation: x.ending and x.ending.error for x in planned.trials}


@pytest.mark.parametrize(
    ("kind", "engine", "default"),
    [
        ("cpu", "native", "numba"),
        ("dsp", "model", "numba"),
        ("dsp", "hexagon", "numba"),
        ("gpu", "cuda", "triton"),
        ("gpu", "emulated", "triton"),
        ("gpu", "opencl", "halide"),
    ],
)
def test_a_default_is_skipped_and_never_replaced_if_its_library_is_missing(kind, engine, default):
    device, selector = spec(kind, engine, "any", [0]), f"{kind}:{engine}"
    assert get_errors(plan(xent(), devices=selector, inventory=lacking(device))) == {default: None}
    entries = xent(), {"name": "noop"}, {"name": "call_overhead"}
    trials = plan(*entries, devices=selector, inventory=lacking(device, default)).trials
    assert [x.case.implementation for x in trials] == [default] * 3
    assert f"{default} is not installed on its node; pip install" in trials[0].ending.error
    assert [x.ending for x in trials[1:]] == [None, None]


@pytest.mark.parametrize("name", ["sparse_xent", "noop"])
def test_an_implementation_is_skipped_on_an_engine_that_cannot_run_it(name):
    entry = {"name": name, "implementations": ["numba", "triton", "numpy"]}
    errors = get_errors(plan(entry, devices="gpu:emulated"))
    assert errors["triton"] is None
    for other in ("numba", "numpy"):
        assert errors[other].startswith(f"{other} does not run on gpu:emulated")


def test_against_takes_those_that_can_run_unless_others_are_asked_for():
    fleet = lacking(CPU, "halide", *PEERS)
    assert get_errors(plan(xent(), against="numpy", inventory=fleet)) == {
        "numpy": None,
        "numba": None,
    }
    errors = get_errors(plan(xent(implementations="torch"), against="halide", inventory=fleet))
    assert errors["torch"].endswith("pip install 'benchyard[torch]'")
    assert "--python" in errors["halide"]


def test_built_ins_run_in_the_chosen_interpreter_whose_libraries_decide():
    document = {"benchmarks": xent(), "python": "/opt/env/bin/python", "against": "halide"}
    request, fleet = JobRequest.read(document), lacking(CPU, "halide", "torch")
    checkouts = [Checkout(side=None, build=Build(python=request.python))]
    (question,) = survey_plan(request, fleet, checkouts).recipes[0].surveys
    assert question.build.python == request.python

    def plan_without(*missing):
        finding = Finding(question.subject, [{"name": x} for x in missing], "ok", None, "")
        return plan_job(request, fleet, checkouts, [[finding]])

    planned = plan_without("numba", *PEERS.keys() - {"torch"})
    assert get_errors(planned) == {"halide": None, "numpy": None, "torch": None}
    assert [x.build.python for x in planned.recipes] == [request.python]
    assert "not installed for /opt/env/bin/python" in get_errors(plan_without("halide"))["halide"]


def test_a_plug_in_keeps_its_own_implementations_and_the_nodes_interpreter(monkeypatch):
    names = ["torch", "mine", "numpy"]
    info = BenchmarkInfo(name="theirs", implementations=names)
    listing = catalogue.Listing(Subject("theirs", "their:theirs"), info, benchmark(lambda: None))
    monkeypatch.setattr(catalogue, "names", lambda: ["theirs"])
    monkeypatch.setattr(catalogue, "listing", lambda _: listing)
    fields = {"devices": "gpu", "inventory": lacking(H100, "torch"), "python": "/opt/python"}
    planned = plan({"name": "theirs"}, **fields)
    assert (get_errors(planned), planned.recipes[0].build) == ({"mine": None}, None)
    assert get_errors(plan({"name": "theirs"}, against="mine", **fields)).keys() == {
        "mine",
        "numpy",
    }


def test_a_benchmark_may_be_listed_twice_but_not_a_trial():
    assert len(plan(xent(devices="cpu"), xent(devices="dsp")).trials) == 2
    with pytest.raises(InvalidInput, match=r"benchmarks\[1\]: .* is in benchmarks\[0\] already"):
        plan(xent(), xent(params={"batch": [8, 16]}))


def test_a_grid_past_the_limit_is_refused_without_being_expanded(monkeypatch):
    monkeypatch.delattr(Cases, "expand")
    axis = list(range(1, 1001))
    with pytest.raises(InvalidInput, match="1,000,000,000 trials, and a job may have 200,000"):
        plan(xent(params={"batch": axis, "classes": axis, "seed": axis}))


def test_a_job_may_be_as_large_as_the_limit():
    entry = {"name": "noop", "params": {"seed": list(range(limits.TRIALS_IN_A_JOB // 2))}}
    assert len(plan(entry, threads=[1, 2]).trials) == limits.TRIALS_IN_A_JOB
