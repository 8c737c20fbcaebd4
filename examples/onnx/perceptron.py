"""A two-layer perceptron, as an ONNX model and in NumPy."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

FEATURES, HIDDEN, CLASSES = 256, 512, 10


def random_weights(random):
    shapes = {"first": (FEATURES, HIDDEN), "second": (HIDDEN, CLASSES)}
    return {
        name: random.normal(0, shape[0] ** -0.5, shape).astype(np.float32)
        for name, shape in shapes.items()
    }


def as_onnx(weights):
    graph = helper.make_graph(
        [
            helper.make_node("MatMul", ["features", "first"], ["hidden"]),
            helper.make_node("Relu", ["hidden"], ["active"]),
            helper.make_node("MatMul", ["active", "second"], ["logits"]),
        ],
        "perceptron",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["batch", FEATURES])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", CLASSES])],
        [numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    # onnx defaults to its newest format, which ONNX Runtime may not read yet.
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    return model.SerializeToString()


def in_numpy(weights, features):
    hidden = features.astype(np.float64) @ weights["first"]
    return np.maximum(hidden, 0) @ weights["second"]
