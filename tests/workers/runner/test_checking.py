from dataclasses import dataclass

import numpy as np
import pytest

from benchyard import Work
from benchyard.workers.runner.checking import WrongOutput, verify


@dataclass
class Fields:
    values: np.ndarray


@pytest.mark.parametrize("device", ["native"], indirect=True)
@pytest.mark.parametrize("packed", [lambda x: x, lambda x: (x,), lambda x: {"x": [x]}, Fields])
def test_a_reference_that_is_the_output_itself_does_not_change_with_it(device, packed):
    values = np.zeros(3)
    assert verify(Work(lambda: packed(values), expect=lambda: packed(values)), device) == 0
    with pytest.raises(WrongOutput):
        verify(
            Work(lambda: packed(np.add(values, 1, out=values)), expect=lambda: packed(values)),
            device,
        )
