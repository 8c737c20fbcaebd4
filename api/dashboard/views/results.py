"""One result."""

from fastapi import APIRouter, Response

from benchyard.api.context import Id
from benchyard.api.dashboard.charts import devices, samples
from benchyard.api.dashboard.charts.plot import is_number
from benchyard.api.dashboard.visit import Reading

router = APIRouter()


@router.get("/results/{id}")
def result_page(visit: Reading, id: Id) -> Response:
    result = visit.yard.result(id)
    sampled = [name for name, metric in result.metrics.items() if metric.samples]
    wanted = (visit.query.get("metric"), "time", *result.metrics)
    name = next((x for x in wanted if x in result.metrics), None)
    plots = []
    if name in sampled:
        metric = result.metrics[name]
        # The warm-up is timed by the host, which on a GPU is not what `time` is.
        hosts = "host_time" if "host_time" in result.metrics else "time"
        warmup = result.info.get("warmup") if name == hosts else None
        # An uploaded result's `info` may hold anything.
        warmup = list(filter(is_number, warmup))[:100] if isinstance(warmup, list) else []
        plots = [samples.distribution(metric), samples.in_order(metric, warmup)]
    return visit.page(
        "result.html",
        result=result,
        job=visit.yard.job(result.job),
        name=name,
        plots=plots,
        rooflines=devices.rooflines([result]),
    )
