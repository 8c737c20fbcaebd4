import os

# Before the import. Otherwise ONNX Runtime uploads usage data while it is being timed.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
import perceptron

import benchyard


def open_session(model, device, threads):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    if device.kind == "cpu":
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    # By default ONNX Runtime moves to the CPU each node that the GPU cannot run...
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    # TF32 keeps 10 bits of mantissa, too few for a float32 check.
    cuda = ("CUDAExecutionProvider", {"use_tf32": "0"})
    # ...and the whole model after an error.
    session = onnxruntime.InferenceSession(model, options, [cuda], enable_fallback=False)
    if session.get_providers()[0] != "CUDAExecutionProvider":
        raise RuntimeError(f"the model would run on {session.get_providers()}, not {device.name}")
    return session


@benchyard.benchmark(params={"batch": [1, 256]}, devices=["cpu", "gpu"])
def inference(batch, device, threads):
    random = np.random.default_rng(0)
    weights = perceptron.random_weights(random)
    features = random.standard_normal((batch, perceptron.FEATURES), np.float32)
    session = open_session(perceptron.as_onnx(weights), device, threads)
    return benchyard.Work(
        lambda: session.run(None, {"features": features})[0],
        expect=lambda: perceptron.in_numpy(weights, features),
        refresh=lambda: random.standard_normal(dtype=np.float32, out=features),
        items=batch,
        info={
            "provider": session.get_providers()[0],
            "intra_op_threads": session.get_session_options().intra_op_num_threads,
        },
    )
