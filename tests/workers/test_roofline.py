"""Shares of the roofline, and the ceilings behind them."""

import dataclasses
import os
import re
import time

import pytest

from benchyard.messages import Subject
from benchyard.models import Measure
from benchyard.workers import ceilings
from benchyard.workers.batch import Recipe, Trial
from benchyard.workers.device_worker import DeviceWorker
from benchyard.workers.devices.dsp.profile import Profile
from benchyard.workers.roofline import copy_bytes, dsp_ceilings, roofline
from tests import needs
from tests.machine import QUICK
from tests.workers.kernels.built_ins import get_defaults
from tests.workers.test_device_worker import finish

CEILINGS = {"bytes_per_second": 1e10, "flops_per_second": 1e11}


@pytest.mark.parametrize(
    ("amounts", "intensity", "share", "bound"),
    [
        ({"bytes": 10**9, "flops": 10**9}, 1, 0.2, "memory"),
        ({"bytes": 10**9, "flops": 4 * 10**10}, 40, 0.8, "compute"),
        ({"bytes": 10**10}, None, 2, "memory"),
        ({"flops": 10**9}, None, 0.02, "compute"),
    ],
)
def test_the_share_is_of_the_lower_roof_and_is_not_capped(amounts, intensity, share, bound):
    expected = CEILINGS | {"intensity": intensity, "share": share, "bound": bound}
    assert roofline(CEILINGS, amounts, seconds=0.5) == expected


def test_the_copy_is_no_larger_than_the_case_within_its_limits():
    sizes = [copy_bytes("cpu", moved) for moved in (1, 2**20 - 1, 2**20, 2**40, None)]
    assert sizes == [2**15, 2**19, 2**20, 2**28, 2**28]
    assert copy_bytes("gpu", 2**20) == 2**25


@pytest.mark.parametrize(
    ("moved", "arithmetic", "bandwidth", "peak"),
    [(2**20, "uint8", 8e9, 256e9), (2**20, "uint32", 8e9, 32e9), (2**10, "float32", 64e9, 1e9)],
)
def test_a_dsp_has_the_ceilings_of_its_profile(moved, arithmetic, bandwidth, peak):
    found = dsp_ceilings(Profile(), moved, {"arithmetic": arithmetic})
    assert found == {"bytes_per_second": bandwidth, "flops_per_second": peak}


@pytest.fixture
def measure(inventory, site, compile_cache):
    """One trial, with ceilings of this test's own and code that others have compiled."""
    site.cache.mkdir(exist_ok=True)
    for name in ("numba", "triton"):
        (site.cache / name).symlink_to(compile_cache / name)

    def measure(name, engine="native", threads=1, missing=None, **params):
        device = needs.device(inventory, engine)
        worker = DeviceWorker(dataclasses.replace(device, missing=missing or device.missing), site)
        subject = Subject(name, f"benchyard.workers.kernels.{name}:{name}")
        recipe = Recipe(subject=subject, measure=Measure(rounds=1, samples=1))
        implementation = "triton" if device.kind == "gpu" else "numpy"
        worker.begin([Trial(0, recipe, get_defaults(name) | params, implementation, threads)])
        (outcome,) = finish(worker)
        assert outcome.status == "ok", outcome.error
        return outcome

    return measure


def kept(site):
    return {x.name: x.stat().st_mtime_ns for x in site.cache.glob("ceilings/*/*")}


def test_a_ceiling_is_measured_once_and_only_when_a_result_needs_it(measure, site):
    assert "roofline" not in measure("noop").info
    assert not kept(site)

    first, before = measure("sparse_xent"), kept(site)
    second = measure("sparse_xent", batch=17)
    assert kept(site) == before
    assert len(before) == 2
    assert first.environment == second.environment
    for outcome in (first, second):
        placed = outcome.info["roofline"]
        assert placed["bytes_per_second"] == first.info["roofline"]["bytes_per_second"]
        rates = ("bytes_per_second", "flops_per_second")
        shares = [outcome.metrics[rate].estimate.value / placed[rate] for rate in rates]
        assert placed["share"] == pytest.approx(max(shares), rel=2e-3)

    measure("quantized_matmul")
    assert [name for name in kept(site) if "int8" in name]


def test_a_ceiling_that_is_passed_or_old_is_measured_again_and_the_best_stays(measure, site):
    def after_planting(rate, age):
        """The ceilings, and whether each was measured again."""
        paths, then = list(site.cache.glob("ceilings/*/*")), time.time() - age
        for path in paths:
            path.write_text(repr(rate))
            os.utime(path, (then, then))
        placed = measure("sparse_xent", missing=["numba"]).info["roofline"]
        rates = {placed["bytes_per_second"], placed["flops_per_second"]}
        return rates, {path.stat().st_mtime > then + 1 for path in paths}

    # Without Numba, NumPy finds them.
    assert measure("sparse_xent", missing=["numba"]).info["roofline"]["share"] > 0
    assert [name for name in kept(site) if "numpy" not in name] == []

    rates, again = after_planting(1e3, age=120)
    assert (min(rates) > 1e3, again) == (True, {True})
    assert after_planting(1e18, age=120) == ({1e18}, {False})
    assert after_planting(1e18, age=10**5) == ({1e18}, {True})


def test_a_probe_that_fails_costs_only_the_roofline(measure, site, monkeypatch, caplog):
    monkeypatch.setattr(ceilings, "_PROBES", "no_such_module")
    assert "roofline" not in measure("sparse_xent").info
    assert "no_such_module" in caplog.text
    assert not kept(site)


def test_the_emulated_gpu_is_not_probed(measure, site, caplog):
    outcome = measure("memory_add", engine="emulated")
    assert "bytes_per_second" in outcome.metrics
    assert ("roofline" in outcome.info, kept(site), caplog.text) == (False, {}, "")


def test_a_dsp_is_not_probed(measure, site):
    placed = measure("quantized_matmul", engine="model").info["roofline"]
    assert (placed["flops_per_second"], placed["bytes_per_second"]) == (256e9, 8e9)
    assert 0 < placed["share"] <= 1
    assert not kept(site)


def test_the_results_table_shows_the_share(machine):
    shown = machine.run("run", "quantized_matmul", "--device", "dsp:model", *QUICK).stdout
    header, row = shown.splitlines()[:2]
    assert header.endswith("roofline")
    assert re.search(r" \d+% of compute$", row)
