"""The form that starts a job. It is checked, as it is filled in, by planning the job."""

from typing import Any

from fastapi import APIRouter, Response

from benchyard import limits
from benchyard.api.dashboard import job_form
from benchyard.api.dashboard.rendering import url
from benchyard.api.dashboard.visit import Fields, Reading, Running, Visit, beside_fields, go_to
from benchyard.errors import Forbidden, InvalidInput, NotFound, TooLarge
from benchyard.models import BenchmarkInfo, Device, JobRequest, Measure
from benchyard.spelling import unknown

router = APIRouter()
_USUAL = "sparse_xent"


@router.get("/jobs/new")
def new_job_page(visit: Reading) -> Response:
    """The URL holds the form. Its jobs have no source, so planning one runs and fetches nothing."""
    form = visit.query
    if "filled" not in form:
        usual = [("devices", "cpu"), ("project", visit.project_for_new_things())]
        return _form_page(visit, Fields([*usual, *form.multi_items()]))
    return _form_page(visit, form)


@router.post("/jobs/new")
def start_job(visit: Running) -> Response:
    document = job_form.job_document(visit.form, _chosen(visit, visit.form)[0])
    try:
        job = visit.yard.submit(JobRequest.read(document))
    except InvalidInput, TooLarge:
        return _form_page(visit, visit.form)
    return go_to(f"/jobs/{job.id}")


def _chosen(visit: Visit, form: Fields) -> tuple[BenchmarkInfo, list[str]]:
    installed = {x.name: x for x in visit.yard.benchmarks(limits.PAGE_ITEMS).items}
    if (name := form.get("benchmark") or _USUAL) not in installed:
        raise NotFound(unknown("benchmark", name, installed))
    return installed[name], list(installed)


def _form_page(visit: Visit, form: Fields) -> Response:
    info, names = _chosen(visit, form)
    document = job_form.job_document(form, info)
    context: dict[str, Any] = {"plan": None, "errors": {}}
    try:
        context["plan"] = visit.yard.plan(JobRequest.read(document))
    except InvalidInput as error:
        context["errors"] = beside_fields(error.faults, job_form.places(info))
    except (Forbidden, TooLarge) as error:
        context["errors"] = {"": str(error)}
    devices: dict[str, Device] = {x.label: x for x in visit.yard.devices(limits.PAGE_ITEMS).items}
    return visit.page(
        "new_job.html",
        **context,
        form=form,
        document=document,
        info=info,
        names=names,
        devices={label: x for label, x in devices.items() if x.kind in info.devices},
        measure={name: Measure.model_fields[name] for name in job_form.MEASURE},
        curl=job_form.as_curl(document, str(visit.request.base_url)),
        scheduling=url("/schedules/new", job=job_form.as_yaml(document)),
    )
