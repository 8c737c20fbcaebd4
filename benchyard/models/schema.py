"""The JSON Schema of a job, for editors and linters."""

import json

from benchyard.models.request import JobRequest


def job_schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(
        dialect | JobRequest.model_json_schema() | {"title": "A Benchyard job"}, indent=1
    )
