"""The plug-in of the pytest process in the Halide interpreter. It runs what `proxy.py` requests."""

import os
from contextlib import suppress
from multiprocessing.connection import Connection

import pytest

pytest_plugins = ["tests.device_fixtures"]

INVENTORY = pytest.StashKey()
collection_errors, reports = [], []


def pytest_addoption(parser):
    parser.addoption("--proxy-descriptor", type=int)


@pytest.fixture(scope="session")
def inventory(pytestconfig):
    """The proxy's, since discovery needs Benchyard's entry points."""
    return pytestconfig.stash[INVENTORY]


def pytest_collectreport(report):
    if not report.passed:
        collection_errors.append(report.longreprtext)


def pytest_runtest_logreport(report):
    reports.append(report)


def pytest_runtestloop(session):
    items = {item.nodeid: item for item in session.items}
    descriptor = session.config.getoption("proxy_descriptor")
    # A child process that inherited it would hide this process's crash from the proxy.
    os.set_inheritable(descriptor, False)
    with Connection(descriptor) as connection, suppress(EOFError):
        session.config.stash[INVENTORY] = connection.recv()
        while node_id := connection.recv():
            if node_id in items:
                connection.send(run_test(items[node_id]))
            else:
                message = "the test was not collected in the Halide interpreter"
                connection.send(("failed", "\n".join([message, *collection_errors])))
    return True


def run_test(item):
    """Return the outcome and its message."""
    reports.clear()
    # With the session as `nextitem`, fixtures of session scope stay set up.
    item.ihook.pytest_runtest_protocol(item=item, nextitem=item.session)
    if failures := [report for report in reports if report.failed]:
        output = [f"{title}:\n{text}" for title, text in reports[-1].sections]
        return "failed", "\n".join([*(report.longreprtext for report in failures), *output])
    if skips := [report for report in reports if report.skipped]:
        return "skipped", skips[0].longrepr[2].removeprefix("Skipped: ")
    return "passed", ""
