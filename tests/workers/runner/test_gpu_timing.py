import pytest

from benchyard.workers.runner.gpu_timing import Sample, cross_check


def samples(*microseconds):
    return [Sample(*(x and x / 1e6 for x in each)) for each in microseconds]


IDLE = samples((4, 0.1, 2.5)) * 5


@pytest.mark.parametrize(
    ("host", "launch", "events", "calls", "finding"),
    [
        (1012, 50, 1000, 10, "events"),
        # A single short call: most of the host's time is latency.
        (38, 12, 15, 1, "events"),
        (1010, 1000, 200, 100, "launch"),
        (1500, 900, 800, 100, "host"),
        (2000, 50, 1000, 10, "other_stream"),
        (1000, 10, 2.5, 1, "other_stream"),
        # As with JAX, which waits for a stream of its own.
        (1000, 996, 2.5, 1, "unseen"),
        (1000, 996, None, 1, "unseen"),
        # A driver whose clock is in another unit.
        (1012, 50, 1_000_000, 10, "unseen"),
    ],
)
def test_what_the_two_clocks_show(host, launch, events, calls, finding):
    assert cross_check(samples((host, launch, events)) * 3, IDLE, calls) == finding


def test_a_busy_host_is_not_taken_for_another_stream():
    delayed = samples((4000, 50, 1000), (5000, 50, 1000), (1012, 50, 1000), (1012, 50, None))
    assert cross_check(delayed, IDLE, 10) == "events"
