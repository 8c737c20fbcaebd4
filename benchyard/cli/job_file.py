"""Job files in JSON, YAML and TOML."""

import tomllib
from pathlib import Path
from typing import Any

from benchyard import limits
from benchyard.errors import BenchyardError, InvalidInput
from benchyard.models.documents import check_nesting, parse_json, too_deep
from benchyard.models.typed import parse_yaml

SUFFIXES = (".json", ".yaml", ".yml", ".toml")


def read_job_file(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(limits.BODY_BYTES + 1)
        if len(content) > limits.BODY_BYTES:
            raise ValueError(f"a job may have {limits.BODY_BYTES // 2**20} MiB")
        document = _parse(content, path.suffix.lower())
        if not isinstance(document, dict):
            raise ValueError("a job is a mapping that has `benchmarks`")
    except OSError as error:
        raise BenchyardError(f"{path}: {error.strerror}") from None
    except (ValueError, InvalidInput) as error:
        raise BenchyardError(f"{path}: {error}") from None
    # It tells an editor where the schema is.
    document.pop("$schema", None)
    return document


def _parse(content: bytes, suffix: str) -> Any:
    if suffix == ".json":
        return parse_json(content)
    try:
        document = (
            tomllib.loads(content.decode("utf-8-sig")) if suffix == ".toml" else parse_yaml(content)
        )
    except RecursionError:
        raise too_deep() from None
    check_nesting(document)
    return document
