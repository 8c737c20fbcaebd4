"""The form of a new job: from its fields to a document, and a document's faults to its fields."""

import io
import json
import shlex
from typing import Any

from ruamel.yaml import YAML

from benchyard.api.dashboard.visit import Fields
from benchyard.models import BenchmarkInfo, Parameter
from benchyard.models.typed import read_value, split_values

MEASURE = ("precision", "max_seconds", "rounds", "samples")
_ENTRY = "benchmarks[0]"


def job_document(form: Fields, info: BenchmarkInfo) -> dict[str, Any]:
    """Only what was filled in."""

    def text(name: str) -> str:
        return form.get(name, "").strip()

    params = {
        name: [_parameter_value(x, parameter) for x in split_values([text(f"params.{name}")])]
        for name, parameter in info.params.items()
    }
    entry = {
        "name": info.name,
        "params": _stated(params),
        "implementations": form.getlist("implementations"),
    }
    measure = {name: read_value(text(f"measure.{name}")) for name in MEASURE}
    optional = {
        "project": text("project"),
        "name": text("name"),
        "threads": [read_value(x) for x in split_values([text("threads")])],
        "measure": _stated(measure),
    }
    return _stated(optional) | {"devices": form.getlist("devices"), "benchmarks": [_stated(entry)]}


def places(info: BenchmarkInfo) -> dict[str, str]:
    """The field for each part of the document."""
    own = ("project", "name", "threads", "devices", *(f"measure.{x}" for x in MEASURE))
    of_entry = ("implementations", *(f"params.{x}" for x in info.params))
    return {x: x for x in own} | {f"{_ENTRY}.{x}": x for x in of_entry} | {_ENTRY: ""}


def as_curl(document: dict[str, Any], base_url: str) -> str:
    return (
        f"curl {shlex.quote(base_url.rstrip('/') + '/api/v1/jobs')} \\\n"
        '  -H "Authorization: Bearer $BENCHYARD_TOKEN" \\\n'
        f"  -d {shlex.quote(json.dumps(document))}"
    )


def as_yaml(document: dict[str, Any]) -> str:
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.dump(document, text)
    return text.getvalue()


def _parameter_value(text: str, parameter: Parameter) -> Any:
    value = read_value(text)
    return text if parameter.type == "string" and not isinstance(value, str | None) else value


def _stated(document: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in document.items() if value not in ("", [], {})}
