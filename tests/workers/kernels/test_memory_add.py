import numpy as np
import pytest

from benchyard.workers.devices.region import Region
from benchyard.workers.kernels.memory_add import (
    SPARE_BYTES,
    addition_work,
    complete,
    lay_out,
    memory_add,
    validate,
)
from benchyard.workers.runner.checking import WrongOutput, verify
from tests.workers.kernels.places import checked_outputs, everywhere, on

DEFAULTS = {
    "rows": 3,
    "cols": 4,
    "memory": "shared",
    "w2_offset": 20,
    "w3_offset": None,
    "input_offset": 20,
    "output_offset": 32,
}


def total(device, implementation, memory, x, w2, w3):
    tensors = lay_out(DEFAULTS | {"memory": memory})
    for tensor, values in ((tensors.x, x), (tensors.w2, w2), (tensors.w3, w3)):
        tensor.view(np.float32)[...] = values
    [output] = checked_outputs(addition_work(device, implementation, tensors), device)
    return output.view(np.float32).tolist()


@everywhere
@pytest.mark.parametrize("memory", ["shared", "file", "heap"])
def test_the_known_answer(device, implementation, memory):
    x, w3 = np.arange(1, 13), [20, 30, 40, 50, 21, 22, 23, 24, 31, 32, 33, 34]
    answer = total(device, implementation, memory, x, 100 * x, w3)
    assert answer == [121, 232, 343, 454, 526, 628, 730, 832, 940, 1042, 1144, 1246]


@everywhere
def test_w2_is_added_last(device, implementation):
    assert total(device, implementation, "shared", x=1e9, w2=1, w3=-1e9) == [1] * 12


@everywhere
def test_tensors_may_touch_both_ends_of_their_regions(device, implementation):
    last = {"w2_offset": 48 + SPARE_BYTES, "w3_offset": 0, "output_offset": SPARE_BYTES}
    assert verify(memory_add(device, implementation, input_offset=0, **last), device) == 0


@pytest.mark.parametrize(
    ("memory", "offsets"),
    [("shared", [20, 98, 20, 32]), ("file", [20, 200, None, None]), ("heap", [None] * 4)],
)
def test_where_the_tensors_lie(memory, offsets):
    def offset_in_region(tensor):
        region = Region.behind(tensor)
        return None if region is None else tensor.ctypes.data - region.address

    tensors = lay_out(DEFAULTS | {"memory": memory})
    placed = tensors.w2, tensors.w3, tensors.x, tensors.output
    assert [offset_in_region(tensor) for tensor in placed] == offsets
    assert Region.behind(tensors.w2) is Region.behind(tensors.w3)


def test_w3_follows_a_larger_w2_unless_it_is_placed():
    assert complete(DEFAULTS | {"rows": 100})["w3_offset"] == 20 + 1600 + 30
    assert complete(DEFAULTS | {"w3_offset": 0})["w3_offset"] == 0


@on("native")
@pytest.mark.parametrize(("side", "index", "word"), [(0, -1, "before"), (1, 0, "after")])
def test_a_write_beside_the_output_fails_the_check(device, side, index, word):
    tensors = lay_out(DEFAULTS)
    work = addition_work(device, "numpy", tensors)
    tensors.around_output[side][index] = 0
    with pytest.raises(WrongOutput, match=f"{word} the output"):
        verify(work, device)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"w3_offset": 67}, "overlap"),
        ({"w2_offset": 47, "w3_offset": 0}, "overlap"),
        ({"w2_offset": 10**6}, "w2_offset .* past the end"),
        ({"w3_offset": 48 + SPARE_BYTES + 1}, "w3_offset .* past the end"),
        ({"input_offset": SPARE_BYTES + 1}, "input_offset .* past the end"),
        ({"output_offset": SPARE_BYTES + 1}, "output_offset .* past the end"),
        ({"rows": 2**15, "cols": 2**14}, "rows x cols"),
    ],
)
def test_refusals(params, message):
    with pytest.raises(ValueError, match=message):
        validate(DEFAULTS | params)
