"""The manual agrees with the code."""

import json
import re

import jsonschema
import pytest
import typer.main

from benchyard.cli.job_file import parse_yaml, read_job_file
from benchyard.cli.main import app
from benchyard.models import BenchmarkEntry, JobRequest, Measure, Source
from benchyard.models.schema import job_schema
from benchyard.settings import Settings
from benchyard.workers import site
from tests.processes import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
MANUAL = "".join(page.read_text() for page in PAGES)


def test_every_key_setting_command_and_option_is_documented():
    names = [
        f"`{x}`"
        for model in (JobRequest, BenchmarkEntry, Measure, Source)
        for x in model.model_fields
    ]
    names += [f"`BENCHYARD_{name.upper()}`" for name in Settings.model_fields]
    names += [f"`{name}`" for name in site.FOR_BENCHMARKS]
    for name, command in typer.main.get_command(app).commands.items():
        names += [
            f"benchyard {name}",
            *(x for each in command.params for x in each.opts if x[0] == "-"),
        ]
    assert [name for name in names if name not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_published_schema_is_current_and_takes_the_jobs_in_the_manual():
    schema = json.loads((ROOT / "docs/job.schema.json").read_text())
    assert schema == json.loads(job_schema()), "run: benchyard schema > docs/job.schema.json"
    blocks = [parse_yaml(x.encode()) for x in re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)]
    blocks += [read_job_file(x) for x in ROOT.glob("examples/**/*.yaml")]
    blocks += [each["job"] for x in blocks for each in x.get("schedules", ())]
    blocks += [x["job"] for x in blocks if "job" in x]
    jobs = [x for x in blocks if "benchmarks" in x]
    assert len(jobs) > 10
    for job in jobs:
        jsonschema.validate(job, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"benchmarks": [{"nmae": "noop"}]}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"benchmarks": [{"name": "noop"}], "priority": 1001}, schema)


def test_the_notice_names_everything_that_is_vendored():
    notice = (ROOT / "NOTICE").read_text().lower()
    folders = [x for x in ROOT.glob("api/**/vendor/*") if x.is_dir()]
    assert folders
    assert [
        x for x in folders if f"\n{x.name} " not in notice or not (x / "LICENSE").exists()
    ] == []
