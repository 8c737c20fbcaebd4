"""The fixtures: real tools wrote them, but for jmh.json, nvbench.json and plain.csv."""

import json
import statistics
from pathlib import Path

import pytest

from benchyard.errors import InvalidInput
from benchyard.formats.reading import read_files

FILES = Path(__file__).with_name("files")
NAMES = [*sorted(x.name for x in FILES.iterdir() if x.is_file()), "asv/box/f2ee3843.json"]


def fixture(name):
    return (FILES / name).read_bytes()


def read(content):
    if not isinstance(content, bytes | str):
        content = json.dumps(content)
    (imported,) = read_files({"": content.encode() if isinstance(content, str) else content})
    return imported


def refusal(content, path=""):
    with pytest.raises(InvalidInput) as caught:
        read_files({path: content.encode() if isinstance(content, str) else content})
    return str(caught.value)


def value(case, metric="time"):
    return statistics.median(case.readings[metric].samples)


def near(expected, rel=1e-9):
    """Without pytest's absolute tolerance, which is as large as some times."""
    return pytest.approx(expected, rel=rel, abs=0)
