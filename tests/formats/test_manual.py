import json
import os
import re
import subprocess
import sys
from pathlib import Path

from benchyard.formats.reading import format_names
from tests.formats.results import near, read, value

MANUAL = (Path(__file__).parents[2] / "docs/formats.md").read_text()


def example(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def test_every_format_is_described():
    assert [x for x in format_names() if f"\n| `{x}` |" not in MANUAL] == []


def test_the_plain_csv():
    assert [value(x) for x in read(example("csv")).cases] == near([1.28e-3, 9.7e-3])


def test_a_third_partys_format(tmp_path):
    (tmp_path / "stopwatch_format.py").write_text(example("python"))
    package = tmp_path / "stopwatch-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: stopwatch\nVersion: 1\n")
    entry = example("toml").splitlines()[1].replace('"', "")
    (package / "entry_points.txt").write_text(f"[benchyard.formats]\n{entry}\n")
    program = (
        "import sys; from benchyard.formats.reading import read_files\n"
        "(found,) = read_files({'': sys.stdin.buffer.read()})\n"
        "print(found.format, found.cases[0].readings['time'].samples)"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", program],
        input=json.dumps({"stopwatch": {"lap": [500]}}),
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        text=True,
    )
    assert printed == "stopwatch [0.5]\n"
