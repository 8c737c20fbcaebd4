"""Halide is real. PyTorch, JAX and CuPy are stand-ins with the methods that the runner calls."""

import sys
from collections import namedtuple
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

from benchyard.workers.runner.frameworks import Finishing, fill_with_poison, is_array, on_host
from tests import needs
from tests.machine import QUICK

Pair = namedtuple("Pair", "loss step")


@dataclass
class State:
    weights: object


class JaxArray:
    is_ready = False

    def block_until_ready(self):
        self.is_ready = True
        return self


class Tensor:
    """Like PyTorch's, it gives NumPy only what is detached, dense, on the CPU and of its types."""

    def __init__(self, array, dtype, obstacles=("grad", "sparse", "cuda")):
        self.array, self.dtype, self.obstacles = array, dtype, set(obstacles)

    def _without(self, obstacle=None):
        return Tensor(self.array, self.dtype, self.obstacles - {obstacle})

    resolve_conj = resolve_neg = _without

    def detach(self):
        return self._without("grad")

    def to_dense(self):
        return self._without("sparse")

    def cpu(self):
        return self._without("cuda")

    def float(self):
        return Tensor(self.array, "torch.float32", self.obstacles)

    def fill_(self, value):
        assert "grad" not in self.obstacles
        self.array.fill(value)

    def __array__(self, dtype=None, copy=None):
        assert not self.obstacles and self.dtype == "torch.float32"
        return self.array


class CupyArray:
    __module__ = "cupy"

    def __init__(self, array):
        self.get, self.fill, self.__cuda_array_interface__ = array.copy, array.fill, {}


@pytest.mark.parametrize(
    "contain",
    [lambda x: x, lambda x: Pair(x, 1), lambda x: {"a": [1, (x,)]}, State],
    ids=["bare", "named tuple", "nested", "dataclass"],
)
def test_each_call_waits_and_keeps_its_container(contain):
    arrays = [JaxArray() for _ in range(3)]
    containers = [contain(array) for array in arrays]
    finishing = Finishing(iter(containers).__next__)
    for array, container in zip(arrays, containers, strict=True):
        assert finishing.call() is container
        assert array.is_ready


def test_jax_waits_for_containers_that_only_it_knows(monkeypatch):
    jax = SimpleNamespace(
        tree=SimpleNamespace(leaves=lambda tree: [tree.leaf]),
        block_until_ready=lambda tree: tree.leaf.block_until_ready() and tree,
    )
    monkeypatch.setitem(sys.modules, "jax", jax)
    assert Finishing(lambda: SimpleNamespace(leaf=JaxArray())).call().leaf.is_ready


def test_lazy_items_are_replaced_by_their_values():
    assert Finishing(lambda: {"a": (iter([1, 2]), 3)}).call() == {"a": [[1, 2], 3]}


def test_an_eager_action_is_called_bare():
    finishing = Finishing(int, outputs=[np.zeros(1)])
    finishing.call()
    assert finishing.call is int


def test_each_call_waits_for_the_buffers_that_it_fills():
    events = []
    buffer = SimpleNamespace(
        has_device_allocation=lambda: True, device_sync=lambda: events.append("wait")
    )
    finishing = Finishing(lambda: events.append("launch"), outputs=[buffer])
    finishing.call()
    finishing.call()
    assert events == ["launch", "wait"] * 2


@pytest.mark.parametrize(
    ("dtype", "bits"), [("float32", 23), ("bfloat16", 7), ("float8_e4m3fn", 3), ("float8_e5m2", 2)]
)
def test_a_tensor_is_read_and_poisoned(dtype, bits):
    tensor = Tensor(np.ones(2, np.float32), f"torch.{dtype}")
    host, mantissa = on_host(tensor)
    assert (host.tolist(), mantissa) == ([1, 1], bits)
    fill_with_poison(tensor, 0xA5)
    assert np.isnan(tensor.array).all()


def test_a_cupy_array_is_read_and_poisoned():
    array = CupyArray(np.zeros(2, np.uint16))
    assert is_array(array)
    fill_with_poison(array, 0xA5)
    assert on_host(array)[0].tolist() == [0xA5A5] * 2


HALIDE = """
import halide as hl, numpy as np, benchyard

def compiled(kind):
    x, thread, ramp, target = hl.Var(), hl.Var(), hl.Func(), hl.get_host_target()
    ramp[x] = x + error
    if kind == "gpu":
        target = target.with_feature(hl.TargetFeature.OpenCL)
        ramp.gpu_tile(x, thread, 8)
    ramp.compile_jit(target)
    return ramp, target

error = hl.Param(hl.Int(32), "error", 0)
RAMPS = {kind: compiled(kind) for kind in ("cpu", "gpu")}

@benchyard.benchmark(params={"way": ["returns", "fills", "off", "idle"]}, devices=["cpu", "gpu"])
def ramp(way, device):
    ramp, target = RAMPS[device.kind]
    error.set(int(way == "off"))
    expect = lambda: np.arange(64)
    if way in ("returns", "off"):
        return benchyard.Work(lambda: ramp.realize([64], target), expect=expect)
    output = hl.Buffer(hl.Int(32), [64])
    fill = lambda: ramp.realize(output, target)
    fill()
    return benchyard.Work(fill if way == "fills" else int, outputs=[output], expect=expect)
"""


def test_halides_own_jit(machine, inventory):
    needs.device(inventory, "emulated")
    (machine.cwd / "ramp.py").write_text(HALIDE)
    options = ("--device", "cpu,gpu:emulated", "--python", needs.halide_python())
    document = machine.json("run", "ramp.py", *options, *QUICK, status=3)
    statuses = [(x["params"]["way"], x["status"]) for x in document["results"]]
    expected = [("returns", "ok"), ("fills", "ok"), ("off", "wrong"), ("idle", "wrong")]
    assert sorted(statuses) == sorted(expected * 2)
