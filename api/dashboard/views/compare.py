"""Comparisons: an A/B job's own, and those of stored jobs."""

from collections import Counter
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel

from benchyard.api.context import Id
from benchyard.api.dashboard.charts.ratios import RatioScale
from benchyard.api.dashboard.paging import Leaf
from benchyard.api.dashboard.views.jobs import job_frame
from benchyard.api.dashboard.visit import Reading, Visit
from benchyard.errors import InvalidInput, NotFound
from benchyard.models import CompareQuery, Comparison
from benchyard.models.comparison import Verdict
from benchyard.models.wording import CaseLabels, DeviceLabels
from benchyard.orchestrator.sheet import matches

router = APIRouter()
_JOBS_OFFERED = 40


class _Filters(BaseModel):
    search: str = ""
    verdict: Verdict | None = None
    page: int = 1


@router.get("/jobs/{id}/comparison")
def paired_page(visit: Reading, id: Id) -> Response:
    listing = _listing(visit, visit.yard.comparison(id))
    return visit.live_page("job_comparison.html", **job_frame(visit, id), **listing)


@router.get("/compare")
def compare_page(visit: Reading) -> Response:
    context: dict[str, Any] = {"comparison": None, "errors": {}}
    if visit.query.get("head"):
        try:
            query = visit.filters(CompareQuery)
            context |= _listing(visit, visit.yard.history.compare(query))
            context["sides"] = [x and visit.yard.job(x) for x in (query.base, query.head)]
        except InvalidInput as error:
            context["errors"] = dict(error.faults)
        except NotFound as error:
            context["errors"] = {"": str(error)}
    jobs = visit.yard.jobs(_JOBS_OFFERED, None, visit.project).items
    return visit.page("compare.html", jobs=jobs, **context)


def _listing(visit: Visit, comparison: Comparison) -> dict[str, Any]:
    wanted, items = visit.filters(_Filters), comparison.items
    words = wanted.search.split()
    kept = [
        x for x in items if wanted.verdict in (None, x.verdict) and (not words or matches(words, x))
    ]
    leaf = Leaf(kept, wanted.page)
    return {
        "comparison": comparison,
        "verdicts": Counter(x.verdict for x in items),
        "wanted": wanted,
        "leaf": leaf,
        "scale": RatioScale(leaf.items),
        "cases": CaseLabels(items),
        "labels": DeviceLabels(y for x in leaf.items for y in (x.device, x.against_device) if y),
    }
