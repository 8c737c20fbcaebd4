import jax
import reference

import benchyard


@benchyard.benchmark(params=reference.SIZES, devices=["cpu", "gpu"])
def jax_softmax(rows, columns, device):
    host = reference.random_logits(rows, columns)
    # This raises if JAX has no such device.
    logits = jax.device_put(host, jax.devices(device.kind)[0])
    softmax = jax.jit(jax.nn.softmax)
    # Return the result: it is what Benchyard waits for.
    return benchyard.Work(
        lambda: softmax(logits), expect=lambda: reference.softmax(host), bytes=2 * host.nbytes
    )
