import numpy as np
import pytest

from benchyard.workers.kernels.avg_filter import average, average_work, avg_filter, validate
from tests.workers.kernels.places import checked_outputs, everywhere, holding


def filtered(device, implementation, image, dtype, channels=1):
    work = average_work(device, implementation, holding(device, image, dtype), channels)
    return checked_outputs(work, device)[0]


@everywhere
def test_edges_repeat_and_channels_stay_apart(device, implementation):
    image = [[9, 90, 0, 0], [0, 0, 0, 900]]
    answer = filtered(device, implementation, image, np.float32, channels=2)
    np.testing.assert_allclose(answer, [[4, 140, 2, 220], [2, 220, 1, 410]])


@everywhere
def test_uint32_truncates_after_each_pass(device, implementation):
    # The nine values around the centre add up to 9, but its three rows give 0, 0 and 1.
    image = [[2, 0, 0], [0, 2, 0], [0, 0, 5]]
    assert filtered(device, implementation, image, np.uint32)[1, 1] == 0


@everywhere
def test_uint32_wraps(device, implementation):
    answer = filtered(device, implementation, [[2**32 - 1]], np.uint32)
    assert answer.tolist() == [[(2**32 - 3) // 3]]


@everywhere
@pytest.mark.parametrize(("dtype", "even", "odd"), [("uint32", 2, 3), ("float32", 8 / 3, 10 / 3)])
def test_the_inside_of_a_checker(device, implementation, dtype, even, odd):
    work = avg_filter(device, implementation, 7, 5, 3, dtype, "checker")
    inside = checked_outputs(work, device)[0].reshape(5, 7, 3)[1:-1, 1:-1]
    y, x, _ = np.indices(inside.shape)
    np.testing.assert_allclose(inside, np.where((x + y) % 2, odd, even), rtol=1e-6)


@pytest.mark.parametrize("shape", [(1, 1, 1), (70, 1000, 4), (3, 50_000, 3)])
def test_the_reference_has_no_seams_between_strips(shape):
    image = np.random.default_rng(0).integers(0, 2**32, shape, np.uint32)
    padded = np.pad(image, [(1, 1), (1, 1), (0, 0)], "edge")
    across = (padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]) // 3
    output = np.empty_like(image)
    average(image.reshape(shape[0], -1), shape[2], output.reshape(shape[0], -1))
    np.testing.assert_array_equal(output, (across[:-2] + across[1:-1] + across[2:]) // 3)


def test_too_many_samples_are_refused():
    with pytest.raises(ValueError, match="width x height x channels"):
        validate({"width": 2**15, "height": 2**15, "channels": 2})
