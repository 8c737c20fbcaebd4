"""The peers, held to the same references. PyTorch's cases exist only where it is installed."""

import os
import subprocess
import sys

import pytest
from hypothesis import strategies as st

from benchyard.definition import Skipped
from benchyard.workers.kernels.avg_filter import avg_filter
from benchyard.workers.kernels.implementations import Library
from benchyard.workers.kernels.peers import PEERS
from benchyard.workers.kernels.quantized_matmul import quantized_matmul
from benchyard.workers.kernels.sparse_xent import sparse_xent
from benchyard.workers.runner.checking import WrongOutput, verify
from tests.machine import QUICK
from tests.workers.kernels.drawn import extents, hold_against_reference, images, rows_of, shapes
from tests.workers.kernels.places import on

PRODUCTS = shapes(
    m=extents(70),
    n=extents(70),
    k=extents(300),
    a_min=st.integers(-300, 0),
    b_min=st.integers(-300, 0),
    transpose_a=st.booleans(),
    transpose_b=st.booleans(),
)
# Not in a development environment, for their size.
HEAVY = ("torch", "cupy")
CASES = [
    (quantized_matmul, PRODUCTS),
    (sparse_xent, rows_of(40, 0, 3000)),
    (avg_filter, images("float32")),
]
each_peer = pytest.mark.parametrize(
    ("device", "built_in", "peer"),
    [
        pytest.param(
            engine,
            built_in,
            name,
            id=f"{engine}-{built_in.name}-{name}",
            marks=[pytest.mark.gpu] * (engine == "cuda"),
        )
        for built_in, _ in CASES
        for name, peer in PEERS.items()
        if name in built_in.implementations and (peer.is_installed or peer.name not in HEAVY)
        for engine in peer.engines
    ],
    indirect=["device"],
)


def small(built_in, device, implementation):
    params = {"width": 33, "height": 9, "dtype": "float32"} if built_in is avg_filter else {}
    return built_in(device, implementation, **params)


@each_peer
def test_a_peer_agrees_with_the_reference(device, built_in, peer):
    cases = next(cases for each, cases in CASES if each is built_in)
    if device.kind == "gpu" and built_in is quantized_matmul:
        cases = cases.map(lambda x: x | {"m": x["m"] + 16, "n": 8 * x["n"], "k": 8 * x["k"]})
    hold_against_reference(device, built_in, cases, examples=25, implementation=peer)


@each_peer
def test_a_peer_sees_new_inputs_and_declares_the_work_that_we_do(device, built_in, peer):
    work = small(built_in, device, peer)
    verify(work, device)
    work.refresh()
    verify(work, device, poison=0x5A)
    ours = small(built_in, device, "triton" if device.kind == "gpu" else "numpy")
    assert (work.items, work.bytes, work.flops) == (ours.items, ours.bytes, ours.flops)
    work.run = lambda: None
    with pytest.raises(WrongOutput):
        verify(work, device)


@on("native")
@pytest.mark.parametrize(
    ("built_in", "peer", "params", "reason"),
    [
        (quantized_matmul, "onnxruntime", {"a_min": 100}, "offsets from 0 to 255"),
        (quantized_matmul, "onnxruntime_prepacked", {"b_min": 100}, "offsets from 0 to 255"),
        (avg_filter, "opencv", {"width": 3}, "use dtype=float32"),
        (avg_filter, "opencv", {"width": 3, "channels": 129, "dtype": "float32"}, "128 channels"),
        (sparse_xent, "cupy", {}, "does not run on cpu"),
    ],
)
def test_what_a_peer_cannot_compute_is_skipped(device, built_in, peer, params, reason):
    with pytest.raises(Skipped, match=reason):
        built_in(device, peer, **params)


if PEERS["torch"].is_installed:

    @on("native")
    @pytest.mark.parametrize("transposed", [False, True])
    def test_torch_gives_a_card_the_one_layout_that_cublas_always_takes(
        device, transposed, monkeypatch
    ):
        import torch

        multiply, strides = torch._int_mm, []

        def watched(a, b, out):
            strides.append((a.stride(), b.stride()))
            multiply(a, b, out=out)

        monkeypatch.setattr(torch, "_int_mm", watched)
        # Its tensors stay on the CPU.
        monkeypatch.setattr(torch.Tensor, "to", lambda tensor, _: tensor.clone())
        monkeypatch.setattr(device, "kind", "gpu")
        verify(quantized_matmul(device, "torch", 24, 16, 8, transpose_a=transposed), device)
        assert strides == [((8, 1), (1, 8))]


@on("native")
def test_an_absent_peer_is_skipped_with_the_remedy(device, monkeypatch):
    monkeypatch.setattr(Library, "is_installed", False)
    with pytest.raises(Skipped, match=f"not installed for {sys.executable}; .* torch"):
        sparse_xent(device, "torch_softmax")


def test_onnxruntime_is_told_not_to_report_before_it_is_imported():
    # The import is stopped, so that a failure here sends nothing.
    program = """
import os, sys
def stop(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ["ORT_DISABLE_TELEMETRY"], flush=True)
        os._exit(0)
sys.addaudithook(stop)
import benchyard.workers.kernels.peers.with_onnxruntime
"""
    variables = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", program], env=variables) == b"1\n"


def test_run_against_a_peer_puts_the_installed_others_beside_it(machine):
    small = ("--param", "dtype=float32", "--param", "width=64", "--param", "height=8")
    ran = machine.json("run", "avg_filter", "--against", "opencv", *small, *QUICK, status=4)
    compared = {x["implementation"] for x in ran["comparison"]["items"]}
    assert compared >= {"numba", "numpy", "opencv_blur"}
    assert compared.isdisjoint({"triton", "halide", "cupy"})
    assert all(x["checked"] and x["info"]["roofline"]["share"] > 0 for x in ran["results"])
