"""Schemathesis on the OpenAPI document."""

import functools
import json
import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.core.control import SkipTest
from schemathesis.generation import GenerationMode

from benchyard.errors import BuildFailed
from benchyard.orchestrator.notices import courier
from benchyard.workers.sources import git
from tests.in_process import AUTHORIZED

schemathesis.serializer.alias("application/x-tar", "application/octet-stream")
EXAMPLES = int(os.environ.get("BENCHYARD_TEST_EXAMPLES", "4"))
# This one streams until its job ends.
ENDLESS = "/api/v1/jobs/{id}/events"


@pytest.fixture(autouse=True)
def reaching_nothing(monkeypatch):
    """Made-up URLs and paths must lead nowhere."""

    def no_git(*_, **__):
        raise BuildFailed("there is no git here")

    monkeypatch.setattr(git.Repository, "run", no_git)
    monkeypatch.setattr(courier, "_attempt", lambda *_: "it was not sent")
    monkeypatch.setattr(courier.sending, "is_apprise_url", lambda _: False)


def remove_large_length_limits(schema):
    """Schemathesis folds `maxLength` into `pattern`, and such a pattern takes seconds to compile.

    Hypothesis generates no string of that length, with or without the limit.
    """
    if "pattern" in schema and schema.get("maxLength", 0) >= 100_000:
        del schema["maxLength"]
    return schema


def generate_requests(operation, mode):
    """The keyword arguments of `http.request`, for each example."""
    requests = []

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(generation_mode=mode))
    def add_requests(case):
        for ids in ({}, {"id": 1}) if "id" in (case.path_parameters or {}) else ({},):
            case.path_parameters = (case.path_parameters or {}) | ids
            request = case.as_transport_kwargs("http://localhost", AUTHORIZED)
            request.pop("cookies", None)
            if isinstance(request.get("data"), bytes | str):
                request["content"] = request.pop("data")
            # The HTTP server refuses a bad length before the application sees it.
            request["headers"] = {
                x: y.encode("latin-1")
                for x, y in request["headers"].items()
                if x.lower() != "content-length"
            }
            requests.append(request)

    try:
        add_requests()
    except Unsatisfiable, SkipTest:
        assert mode is GenerationMode.NEGATIVE, "a call with no parameter has no bad request"
    return requests


@functools.cache
def generate_all_requests(openapi_json):
    """Cached, since generation takes most of the time and both databases get the same requests."""
    schema = json.loads(openapi_json, object_hook=remove_large_length_limits)
    operations = [x.ok() for x in schemathesis.openapi.from_dict(schema).get_all_operations()]
    assert len(operations) > 55
    return [
        request
        # Deletions come last, so that the other requests find what is stored.
        for operation in sorted(operations, key=lambda x: x.method == "delete")
        if operation.path != ENDLESS
        for mode in GenerationMode
        for request in generate_requests(operation, mode)
    ]


def test_no_request_gets_a_server_error(app, http, filled):
    for request in generate_all_requests(json.dumps(app.openapi())):
        assert http.request(**request).status_code < 500, request
