import os
from contextlib import ExitStack

import pytest

from benchyard.workers.sources.cache import Cache

SIZE = 2**16


def fill(entry):
    (entry / "file").write_bytes(os.urandom(SIZE))
    yield "filled"


def names(folder):
    return sorted(path.name for path in folder.iterdir() if path.is_dir())


def use(folder, name, held=None):
    with ExitStack() as briefly:
        return list(Cache(folder, 0, held or briefly).use(name, fill))


def test_what_was_used_longest_ago_goes_first_but_never_what_is_in_use(tmp_path):
    with ExitStack() as held:
        use(tmp_path, "in use", held)
        for name in "abc":
            assert use(tmp_path, name) == ["filled"]
        for age, name in enumerate(["in use", "a", "b", "c"]):
            os.utime(tmp_path / f"{name}.lock", (age, age))
        assert use(tmp_path, "a") == []
        Cache(tmp_path, int(2.5 * SIZE), held).trim()
    assert names(tmp_path) == ["a", "c", "in use"]
    assert use(tmp_path, "b") == ["filled"]


def test_a_second_process_waits_for_the_first_and_does_not_build_again(tmp_path):
    with ExitStack() as held:
        first, second = (Cache(tmp_path, 0, held).use("a", fill) for _ in range(2))
        assert (next(first), next(second)) == ("filled", None)
        assert (list(first), list(second)) == ([], [])


def test_a_build_that_is_abandoned_is_not_mistaken_for_a_whole_one(tmp_path):
    with ExitStack() as held:
        steps = Cache(tmp_path, 0, held).use("a", fill)
        next(steps)
        with pytest.raises(KeyboardInterrupt):
            steps.throw(KeyboardInterrupt)
        assert names(tmp_path) == []
    # As after kill -9, which runs no clean-up.
    (tmp_path / "a").mkdir()
    (tmp_path / "a/half").touch()
    assert use(tmp_path, "a") == ["filled"]
    assert [path.name for path in (tmp_path / "a").iterdir()] == ["file"]
