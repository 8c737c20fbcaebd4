"""ONNX Runtime's `MatMulInteger` on the CPU, with inputs and output bound in place."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from benchyard.definition import skip
from benchyard.work import Action, Work
from benchyard.workers.devices.device import Device

# It reports to its makers unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

_OPSETS = [helper.make_opsetid("", 13)]


def quantized_matmul(
    device: Device, a: NDArray[Any], b: NDArray[Any], offset_a: int, offset_b: int
) -> Work:
    """uint8 x uint8, with both matrices given in every call, as ours has them."""
    product = _output(device, a, b, offset_a, offset_b)
    constants = {"offset_a": np.array(offset_a, np.uint8), "offset_b": np.array(offset_b, np.uint8)}
    return Work(_prepare(device, {"a": a, "b": b}, constants, product), outputs=[product])


def quantized_matmul_prepacked(
    device: Device, a: NDArray[Any], b: NDArray[Any], offset_a: int, offset_b: int
) -> Work:
    """uint8 x int8, with b as a model's weights. They are packed in `upload`, outside `time`."""
    product = _output(device, a, b, offset_a, offset_b)
    prepared: Action

    def pack() -> None:
        nonlocal prepared
        constants = {
            "b": (b ^ 128).view(np.int8),
            "offset_a": np.array(offset_a, np.uint8),
            "offset_b": np.array(offset_b - 128, np.int8),
        }
        prepared = _prepare(device, {"a": a}, constants, product)

    pack()
    return Work(lambda: prepared(), outputs=[product], upload=pack)  # noqa: PLW0108 (rebound)


def _output(device: Device, a: NDArray[Any], b: NDArray[Any], *offsets: int) -> NDArray[Any]:
    if not all(0 <= offset <= 255 for offset in offsets):
        skip("onnxruntime takes offsets from 0 to 255 only, so each range must hold 0")
    return device.allocate((len(a), b.shape[1]), np.int32).array


def _prepare(
    device: Device,
    inputs: Mapping[str, NDArray[Any]],
    constants: Mapping[str, NDArray[Any]],
    product: NDArray[Any],
) -> Action:
    nodes, stored = [], {}
    for name, matrix in inputs.items():
        if matrix.flags.c_contiguous:
            stored[name] = matrix
        else:
            stored[f"{name}_transposed"] = matrix.T
            nodes.append(helper.make_node("Transpose", [f"{name}_transposed"], [name]))
    nodes.append(helper.make_node("MatMulInteger", ["a", "b", "offset_a", "offset_b"], ["product"]))
    graph = helper.make_graph(
        nodes,
        "quantized_matmul",
        [helper.make_tensor_value_info(x, TensorProto.UINT8, y.shape) for x, y in stored.items()],
        [helper.make_tensor_value_info("product", TensorProto.INT32, product.shape)],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model_gen_version(graph, opset_imports=_OPSETS)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = device.threads
    # On x86 without VNNI its uint8 x int8 sums saturate. The cure is slow even with VNNI.
    if "vnni" not in Path("/proc/cpuinfo").read_text():
        options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    binding = session.io_binding()
    # These share the arrays' memory, and keep it alive.
    values = {
        name: onnxruntime.OrtValue.ortvalue_from_numpy(array)
        for name, array in (stored | {"product": product}).items()
    }
    for name in stored:
        binding.bind_ortvalue_input(name, values[name])
    binding.bind_ortvalue_output("product", values["product"])
    binding.values = values
    return partial(session.run_with_iobinding, binding)
