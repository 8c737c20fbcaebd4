"""One test for each outcome. Only `test_proxy.py` runs them."""

import ctypes

import pytest


def test_passes():
    import halide

    assert halide.get_host_target().bits == 64


def test_fails():
    print("captured output")
    assert 1 + 1 == 3


def test_skips():
    pytest.skip("a reason")


def test_crashes():
    ctypes.string_at(0)
