"""Loaded into a user's pytest, whose own `-k` cannot pick exactly one test."""

import json
from pathlib import Path
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--benchyard-list", help="Write the benchmarks' node ids to this file.")
    parser.addoption("--benchyard-case", help="Run the test with this node id alone.")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[Any]) -> None:
    if listing := config.getoption("--benchyard-list"):
        ids = [item.nodeid for item in items if "benchmark" in getattr(item, "fixturenames", ())]
        Path(listing).write_text(json.dumps(ids))
    else:
        items[:] = [item for item in items if item.nodeid == config.getoption("--benchyard-case")]


# The stock answers to these two take a second or more in each run.
@pytest.hookimpl(tryfirst=True, optionalhook=True)
def pytest_benchmark_generate_machine_info() -> dict[str, str]:
    return {}


@pytest.hookimpl(tryfirst=True, optionalhook=True)
def pytest_benchmark_generate_commit_info() -> dict[str, str]:
    return {}
