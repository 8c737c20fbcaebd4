import numpy as np
import pytest

from benchyard.workers.kernels.declaration import load_kernel
from benchyard.workers.kernels.sparse_xent import (
    cross_entropy,
    cross_entropy_work,
    sparse_xent,
    validate,
)
from benchyard.workers.runner.checking import WrongOutput, verify
from tests.workers.kernels.places import (
    checked_outputs,
    everywhere,
    holding,
    on,
    parametrize_implementations,
)


def loss_and_gradient(device, implementation, logits, labels):
    buffers = holding(device, logits, np.float32), holding(device, labels, np.int64)
    return checked_outputs(cross_entropy_work(device, implementation, *buffers), device)


@everywhere
def test_the_known_answer(device, implementation):
    loss, gradient = loss_and_gradient(device, implementation, [[1] * 4, [1, 2, 3, 4]], [3, 0])
    np.testing.assert_allclose(loss, [1.3862, 3.4420], rtol=1e-3)
    expected = [[0.25, 0.25, 0.25, -0.75], [-0.968, 0.087, 0.237, 0.6439]]
    np.testing.assert_allclose(gradient, expected, atol=1e-3)


@everywhere
def test_one_class_gives_zeros(device, implementation):
    loss, gradient = loss_and_gradient(device, implementation, [[1], [-7], [1e30]], [0, 0, 0])
    assert (loss.tolist(), gradient.tolist()) == ([0, 0, 0], [[0], [0], [0]])


@everywhere
@pytest.mark.parametrize("classes", [3, 5003])
@pytest.mark.parametrize(
    ("rest", "last", "share"),
    [(-1e4, 1e4, 1), (0, 3e38, 1), (-1e38, 1e38, 1), (3e38, 3e38, None), (-3e38, -3e38, None)],
)
def test_extreme_logits_stay_finite(device, implementation, classes, rest, last, share):
    logits = [[rest] * (classes - 1) + [last]]
    loss, gradient = loss_and_gradient(device, implementation, logits, [0])
    assert loss[0] == pytest.approx(last - rest or np.log(classes), rel=1e-5)
    assert gradient[0, -1] == pytest.approx(share or 1 / classes, rel=1e-5)


@everywhere
@pytest.mark.parametrize("classes", [4, 5003])
def test_masked_classes_get_no_gradient(device, implementation, classes):
    logits = [[-np.inf] * (classes - 2) + [5, 5]]
    loss, gradient = loss_and_gradient(device, implementation, logits, [classes - 1])
    assert loss[0] == pytest.approx(np.log(2))
    assert gradient[0].tolist() == pytest.approx([0] * (classes - 2) + [0.5, -0.5])


@everywhere
@pytest.mark.parametrize("label", [-1, 2, 2**32])
def test_a_label_out_of_range_is_an_error(device, implementation, label):
    with pytest.raises(ValueError, match=f"row 1 is {label}, outside 0 to 1"):
        loss_and_gradient(device, implementation, [[1, 2], [3, 4]], [0, label])


@parametrize_implementations(
    implementations=["numba", "halide"], exclude=["hexagon", "model", "emulated", "cuda"]
)
@pytest.mark.parametrize("classes", [3, 70])
def test_many_short_rows_may_each_be_extreme_in_their_own_way(device, implementation, classes):
    pairs = [(-1e4, 1e4), (0, 3e38), (3e38, 3e38), (-3e38, -3e38), (-np.inf, 5), (0, 0)] * 3
    logits = [[min(0.5 * last, last)] + [rest] * (classes - 2) + [last] for rest, last in pairs]
    loss, _ = loss_and_gradient(device, implementation, logits, [0] * len(pairs))
    assert loss[0] == 5e3


@parametrize_implementations(implementations=["numba", "triton", "halide"])
def test_a_bad_label_that_reaches_the_kernel_gives_a_nan_loss(device, implementation):
    kernel = load_kernel(device, implementation, cross_entropy, "sparse_xent", batch=4, classes=2)
    logits = holding(device, np.ones((4, 2)), np.float32)
    labels = holding(device, [1, -1, 2, 2**32], np.int64)
    loss, gradient = device.allocate(4, np.float32), device.allocate((4, 2), np.float32)
    device.upload(logits, labels)
    device.submit(kernel, logits, labels, loss, gradient)
    device.download(loss)
    assert np.isnan(loss.array).tolist() == [False, True, True, True]


@on("native")
def test_the_check_sees_a_small_error_in_one_tiny_entry(device):
    work = sparse_xent(device, "numpy", batch=1, classes=10**6)
    launch, gradient = work.run, work.outputs[1].array

    def slightly_wrong():
        launch()
        gradient[0, np.abs(gradient).argmin()] *= 1.0001

    verify(work, device)
    work.run = slightly_wrong
    with pytest.raises(WrongOutput, match="in 1 of 1000000 elements"):
        verify(work, device)


def test_too_many_logits_are_refused():
    with pytest.raises(ValueError, match="batch x classes"):
        validate({"batch": 2**11, "classes": 2**20})
