import dataclasses
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchyard.stats.changes import Change, Noise, analyse

SEEDS = range(20)
KINDS = ["plain", "spikes", "two modes", "drift", "coarse timer"]


def history(seed, count, kind="plain", sigma=0.01, level=1.0):
    random = np.random.default_rng(seed)
    noise = random.normal(0, sigma, count)
    if kind == "spikes":
        noise += (random.random(count) < 0.05) * random.uniform(0.1, 0.8, count)
    if kind == "two modes":
        noise += (random.random(count) < 0.35) * 6 * sigma
    if kind == "drift":
        for index in range(1, count):
            noise[index] = 0.8 * noise[index - 1] + 0.6 * noise[index]
    values = level * np.exp(noise)
    return np.round(values / 0.03) * 0.03 if kind == "coarse timer" else values


def shape(*parts):
    """Pairs of a level and its length."""
    return np.repeat(parts[::2], parts[1::2]).astype(float)


def found(values):
    return [(change.index, change.rule) for change in analyse(values).changes]


def lasting(values):
    return [change for change in analyse(values).changes if not change.provisional]


def mostly(outcomes, share=0.9):
    outcomes = list(outcomes)
    assert sum(outcomes) >= share * len(outcomes), outcomes


@pytest.mark.parametrize("kind", KINDS)
def test_noise_alone_is_no_change(kind):
    mostly(not lasting(history(seed, 200, kind)) for seed in SEEDS)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("factor", [1.15, 0.85])
def test_a_step_is_found_with_its_place_and_levels(kind, factor):
    def right(changes):
        return (
            len(changes) == 1
            and changes[0].earliest - 1 <= 90 <= changes[0].latest + 1
            and changes[0].latest - changes[0].earliest <= 3
            and changes[0].after / changes[0].before == pytest.approx(factor, abs=0.02)
            and changes[0].recovered_at is None
        )

    level = shape(1, 90, factor, 60)
    mostly((right(lasting(history(seed, 150, kind, level=level))) for seed in SEEDS), 0.85)


def test_the_range_of_a_faint_step_holds_its_true_place():
    level = shape(1, 80, 1.02, 80)
    changes = [x for seed in range(60) for x in lasting(history(seed, 160, level=level))]
    assert len(changes) >= 55
    assert any(change.index != 80 for change in changes)
    mostly(change.earliest <= 80 <= change.latest for change in changes)


def test_a_step_smaller_than_the_gap_between_two_modes_is_found():
    level = shape(1, 150, 1.025, 60)
    histories = (history(seed, 210, "two modes", level=level) for seed in SEEDS)
    mostly((any(abs(x.index - 150) <= 5 for x in lasting(y)) for y in histories), 0.8)


def test_one_large_step_does_not_blind_later_ones():
    level = shape(1, 30, 50, 15, 53, 15)
    mostly(found(history(seed, 60, level=level)) == [(30, "step"), (45, "step")] for seed in SEEDS)


@pytest.mark.parametrize("before", [12, 60, 300])
@pytest.mark.parametrize("sigma", [0, 0.01])
def test_an_outlier_becomes_a_step_by_its_third_point_and_stays_there(before, sigma):
    def story(seed):
        values = history(seed, before + 25, sigma=sigma, level=shape(1, before, 1.25, 25))
        return [found(values[: before + later]) for later in range(1, 26)]

    expected = [[(before, "outlier")]] * 2 + [[(before, "step")]] * 23
    mostly(story(seed) == expected for seed in range(10))


@pytest.mark.parametrize("length", [1, 2])
def test_a_spike_is_provisional_and_then_vanishes(length):
    values = history(1, 51 + length, level=shape(1, 50, 1.5, length, 1, 1))
    (change,) = analyse(values[:-1]).changes
    assert (change.index, change.rule, change.provisional) == (50, "outlier", True)
    assert change.after == pytest.approx(1.5, rel=0.03)
    assert found(values) == []


@pytest.mark.parametrize("kind", ["spikes", "two modes"])
def test_known_spikes_and_modes_raise_nothing_but_far_worse_does(kind):
    values = history(3, 300, kind)
    assert [count for count in range(120, 300) if found(values[:count])] == []
    assert found([*values, 20]) == [(300, "outlier")]


def test_a_spike_beside_a_step_widens_its_range_and_does_not_move_it():
    values = history(0, 100, level=shape(1.1, 50, 1, 2, 1.6, 2, 1, 1, 1.5, 1, 1, 44))
    assert [(x.index, x.earliest, x.latest) for x in lasting(values)] == [(50, 50, 50)]
    values = history(0, 100, level=shape(1, 49, 1.6, 1, 1.1, 50))
    assert [(x.earliest, x.latest) for x in lasting(values)] == [(49, 50)]


def test_a_step_in_a_series_with_spikes_never_drops_out_while_it_waits():
    values = history(3, 212, "spikes", level=shape(1, 200, 20, 12))
    assert all([x for x, _ in found(values[:count])] == [200] for count in range(201, 213))


@pytest.mark.parametrize("length", [3, 4, 5])
def test_a_short_regression_is_two_changes_and_the_first_recovers(length):
    def story(seed):
        values = history(seed, 100 + length, level=shape(1, 70, 1.1, length, 1, 30))
        return [(change.index, change.recovered_at) for change in lasting(values)]

    mostly(story(seed) == [(70, 70 + length), (70 + length, None)] for seed in SEEDS)


def test_recovery_needs_most_of_the_step_undone():
    changes = lasting(shape(100, 9, 200, 9, 160, 9, 102, 9, 50, 9, 300, 9))
    assert [change.recovered_at for change in changes] == [27, 45, 45, 45, None]


def test_a_provisional_return_is_no_recovery():
    step, outlier = analyse(shape(1, 20, 2, 20, 1, 1)).changes
    assert (step.recovered_at, outlier.provisional) == (None, True)


def test_a_second_mode_that_comes_in_spells_is_learnt_until_it_stays():
    spells = np.tile(shape(1, 20, 1.3, 6), 8)
    values = history(0, len(spells) + 50, level=np.append(spells, shape(1, 20, 1.3, 30)))
    assert [x.index for x in lasting(values[:-22])] == [20, 26, 46, 52, 72, 78]
    assert lasting(values)[-1].index == len(spells) + 20


@pytest.mark.parametrize("later", [5, 15, 40, 100])
def test_noise_that_grows_is_no_step(later):
    mostly(
        (
            not lasting(np.append(history(x, 150, sigma=0.004), history(x + 99, later, sigma=0.04)))
            for x in SEEDS
        ),
        0.85,
    )


def test_noise_that_shrinks_shows_smaller_steps():
    def values(seed):
        quiet = history(seed + 99, 150, sigma=0.003, level=shape(1, 140, 1.03, 10))
        return np.append(history(seed, 300, sigma=0.05), quiet)

    mostly(found(values(seed)) == [(440, "step")] for seed in SEEDS)


@pytest.mark.parametrize(
    ("slope", "sigma"), [(0.002, 0.01), (-0.002, 0.01), (0.01, 0.002), (0.002, 0)]
)
@pytest.mark.parametrize("later", [0, 60])
def test_creep_is_one_change(slope, sigma, later):
    def right(changes):
        return (
            [change.rule for change in changes] == ["creep"]
            and changes[0].earliest <= 80 <= changes[0].index + 8
            and changes[0].after / changes[0].before == pytest.approx(math.exp(60 * slope), 0.02)
        )

    level = np.exp(slope * np.clip(np.arange(140 + later) - 79, 0, 60))
    mostly(right(lasting(history(seed, len(level), sigma=sigma, level=level))) for seed in SEEDS)


def test_a_step_that_undoes_creep_is_its_recovery():
    level = np.concatenate((shape(1, 60), np.linspace(1, 1.12, 60), shape(1, 20)))
    creep, step = lasting(history(0, 140, level=level))
    assert (creep.rule, creep.recovered_at, step.index) == ("creep", 120, 120)


def test_clear_steps_in_one_direction_are_not_creep():
    level = shape(1, 30, 1.1, 8, 1.2, 8, 1.3, 8, 1.4, 30)
    expected = [(index, "step") for index in (30, 38, 46, 54)]
    mostly(found(history(seed, 84, level=level)) == expected for seed in SEEDS)


@pytest.mark.parametrize(("before", "after"), [(0, 5), (5, 0), (-10, -20), (-3, 3), (4096, 4097)])
def test_a_constant_series_of_any_sign(before, after):
    assert analyse([before] * 30).changes == []
    assert found([before] * 30 + [after]) == [(30, "outlier")]
    step = Change(30, 30, 30, before, after, "step", False, None)
    assert analyse([before] * 30 + [after] * 3).changes == [step]


def test_noise_about_zero():
    values = np.random.default_rng(0).normal(0, 1, 80) + shape(0, 50, 10, 30)
    (change,) = analyse(values).changes
    assert (change.index, round(change.before), round(change.after)) == (50, 0, 10)


def test_any_difference_in_an_exact_count_is_a_step():
    assert analyse([1000, 1001, 1001, 1000], exact=True).changes == [
        Change(1, 1, 1, 1000, 1001, "step", False, 3),
        Change(3, 3, 3, 1001, 1000, "step", False, None),
    ]
    assert analyse([7], exact=True).noise.spread == 0


def test_short_histories():
    for count in range(5):
        assert dataclasses.astuple(analyse([1, 9, 1, 9][:count])) == ([], None)
    mostly((not found(history(seed, 5 + seed % 10)) for seed in range(200)), 0.98)
    assert found(history(0, 8, level=shape(1, 5, 2, 3))) == [(5, "step")]


def test_noise_is_measured_between_the_steps_and_survives_json():
    noise = analyse(history(0, 200, "spikes", sigma=0.02, level=shape(1, 120, 3, 80))).noise
    assert noise.spread == pytest.approx(0.02, rel=0.2)
    assert (noise.spike_rate, noise.spike_side) == (pytest.approx(0.05, abs=0.03), 1)
    assert Noise(**json.loads(json.dumps(dataclasses.asdict(noise)))) == noise


def test_a_long_history():
    level = np.tile(shape(1, 700, 1.08, 300), 20)
    indices = [x.index for x in lasting(history(0, len(level), "spikes", level=level))]
    assert indices == pytest.approx(list(np.flatnonzero(np.diff(level)) + 1), abs=3)


VALUES = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([0.0, 1.0, 1.01, 2.0])


@pytest.mark.filterwarnings("error")
@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.tuples(VALUES, st.integers(1, 12)), max_size=25), st.booleans())
def test_any_values_give_ordered_finite_changes(runs, exact):
    assert_well_formed([value for value, length in runs for _ in range(length)], exact)


@pytest.mark.filterwarnings("error")
def test_any_mixture_of_noise_steps_and_slopes_does_too():
    choose = np.random.default_rng(0).choice

    def piece():
        count = choose([1, 2, 3, 4, 6, 15, 40, 90])
        level = choose([1, 1.02, 1.1, 50, -1]) * (1 + choose([0, 0.002, -0.01]) * np.arange(count))
        return history(choose(10**6), count, choose(KINDS), choose([0, 0.001, 0.02, 0.3]), level)

    for _ in range(600):
        assert_well_formed(np.concatenate([piece() for _ in range(1 + choose(6))]))


def assert_well_formed(values, exact=False):
    analysis = analyse(values, exact)
    json.dumps(dataclasses.asdict(analysis), allow_nan=False)
    indices = [change.index for change in analysis.changes]
    assert indices == sorted(set(indices))
    for change in analysis.changes:
        assert 0 < change.earliest <= change.index <= change.latest < len(values)
        assert change.before != change.after
        assert change.recovered_at is None or change.index < change.recovered_at < len(values)
