import csv
import io
import json
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from benchyard.errors import Conflict, InvalidInput, NotFound
from benchyard.orchestrator.store import Store, schema
from benchyard.orchestrator.yard import Yard
from tests import fleets
from tests.history.nights import timed
from tests.history.test_series import measure
from tests.in_process import client_of


def exported(client, **query):
    client.export(file := io.BytesIO(), query)
    return file.getvalue()


def without_ids(document):
    ids = {"id", "job", "result", "series", "previous", "alert", "into", "joined_to", "state"}
    if isinstance(document, dict):
        return {x: without_ids(y) for x, y in document.items() if x not in ids}
    return list(map(without_ids, document)) if isinstance(document, list) else document


def everything(client, project):
    jobs, series = client.jobs(project=project), client.series({"project": project})
    series.sort(key=lambda x: x.benchmark)
    alerts = client.alerts({"project": project})
    lists = [
        *(jobs, series, alerts, client.edits(project), client.mutes(project)),
        *([client.result(x) for x in client.results(job)] for job in jobs),
        *(client.history(x) + client.changes(x) for x in series),
        [client.project(project)],
    ]
    described = [x.model_dump() for each in lists for x in each]
    return [*without_ids(described), *(x.state for x in alerts)]


def test_csv_holds_no_formula_and_imports_again(nights, client):
    names = ["=1+1", "+x", "-y", "@z", " =a", 'plain, "é"']
    job = nights.add(*(timed(x, 0.5, params={"n": 8}) for x in names))
    content = exported(client, job=job.id)
    rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    assert [x["benchmark"] for x in rows] == [f"'{x}" for x in names[:-1]] + names[-1:]
    again = client.results(client.import_file(io.BytesIO(content), {"project": "again"}))[-1]
    assert (again.benchmark, again.params, again.metrics["time"].value) == (
        names[-1],
        {"n": 8},
        0.5,
    )


def test_json_lines_and_google_benchmark_have_the_samples(nights, client):
    job = nights.add({"benchmark": "a", "metrics": {"time": {"unit": "s", "samples": [1, 2, 4]}}})
    nights.add(timed("b", 1), project="other")
    (line,) = map(json.loads, exported(client, format="jsonl", project="default").splitlines())
    assert (line["project"], line["metrics"]["time"]["samples"]) == ("default", [1, 2, 4])
    document = json.loads(exported(client, format="google-benchmark", job=job.id))
    assert [x["real_time"] for x in document["benchmarks"]] == [1e9, 2e9, 4e9]
    with pytest.raises(InvalidInput, match="job"):
        exported(client, format="google-benchmark")
    with pytest.raises(NotFound):
        exported(client, project="none")


def test_a_full_export_imports_again_without_loss(nights, client, yard, site, tmp_path):
    nights.add(timed("secret-benchmark", 1), project="other", environment={"secret-fact": 1})
    measure(yard, environment={"os": "12"})
    nights.steady(14, old=1)
    client.exclude(client.results(nights.steady(1, old=9))[0], "a backup ran")
    nights.steady(5, new=2)
    client.rename(nights.series("old"), {"benchmark": "new", "reason": "tidied"})
    soon = datetime.now(UTC) + timedelta(days=1)
    triage = {"state": "confirmed", "note": "mine", "mute": {"reason": "known", "until": soon}}
    client.triage(nights.alert(), triage)
    client.change_project("default", {"watched": ["release/*"]})
    original = everything(client, "default")
    client.export_fully(file := io.BytesIO(), "default")
    assert b"secret-" not in file.getvalue()

    assert client.import_file(file).repeated
    assert everything(client, "default") == original
    with closing(Store(f"sqlite:///{tmp_path}/elsewhere.db")) as store:
        elsewhere = client_of(Yard(store, site))
        elsewhere.upload(
            {"project": "own", "device": {"kind": "gpu", "class": "g"}, "results": [timed("x", 1)]}
        )
        assert not elsewhere.import_file(file).repeated
        assert everything(elsewhere, "default") == original
    client.delete_project("default")
    assert [x.name for x in client.projects()] == ["other"]
    client.import_file(file)
    assert everything(client, "default") == original
    client.import_file(file, {"project": "copy"})
    assert len(client.jobs(project="copy")) == len(client.jobs(project="default"))


def test_a_cut_full_export_stores_nothing(nights, client):
    nights.steady(2, a=1)
    client.export_fully(file := io.BytesIO())
    for size in (16, 5000, file.tell() - 4096, file.tell() - 10):
        with pytest.raises(InvalidInput, match="export"):
            client.import_file(io.BytesIO(file.getvalue()[:size]), {"project": "copy"})
    assert client.jobs(project="copy") == []


def test_deleting_a_job_takes_its_points_and_keeps_the_alerts_notes(nights, client, yard):
    nights.steady(15, a=1)
    results = (timed("a", 2), timed("once", 1))
    job = nights.add(*results, night=15)
    client.triage(nights.alert(), {"note": "odd"})
    client.delete_job(job)
    assert (len(nights.values("a")), client.series({"benchmark": "once"})) == (15, [])
    assert (nights.alert().state, nights.alert().notes[0].text) == ("dismissed", "odd")
    assert not nights.add(*results, night=15).repeated

    running = yard.submit(fleets.noops(1))
    for delete in (lambda: client.delete_job(running), lambda: client.delete_project("default")):
        with pytest.raises(Conflict, match="cancel"):
            delete()
    client.cancel(running)
    client.delete_job(running)
    for delete in (lambda: client.delete_job(running), lambda: client.delete_project("a/..")):
        with pytest.raises(NotFound, match="there is no"):
            delete()


def test_thinning_is_asked_for_and_keeps_summaries(nights, client, store):
    case = {"benchmark": "a", "metrics": {"time": {"unit": "s", "samples": [1, 2, 4]}}}
    (thinned,), (kept,) = (client.results(nights.add(case, project=x)) for x in ("p", "q"))
    client.change_project("p", {"keep_samples_days": 1})
    assert not store.removal.thin()
    client.change_project("p", {"keep_samples_days": 0})
    assert [client.result(x).metrics["time"].samples for x in (thinned, kept)] == [[], [1, 2, 4]]
    assert client.results(thinned.job) == [thinned]


def test_an_import_keeps_apart_alerts_whose_jobs_get_other_ids(nights, client, store):
    for level in [1] * 8 + [2] * 8 + [4] * 8:
        nights.add(timed("a", nights.noisy(level)), revision=None)
    client.triage(client.alerts()[0], {"state": "dismissed"})
    before = sorted((round(x.changes[0].change.after), x.state) for x in client.alerts())
    client.export_fully(file := io.BytesIO())
    client.delete_project("default")
    client.import_file(file)
    assert sorted((round(x.changes[0].change.after), x.state) for x in client.alerts()) == before
    with store.database.read() as connection:
        occasions = sorted(connection.scalars(sa.select(schema.changes.c.occasion)))
    assert occasions == ["job 33", "job 41"]
