"""All that `benchyard worker` calls."""

from typing import Annotated

from fastapi import APIRouter, Body

from benchyard.api.bodies import JsonRoute
from benchyard.api.context import Service
from benchyard.models.cluster import Cluster, Joiner
from benchyard.orchestrator.cluster.joining import admit

router = APIRouter(route_class=JsonRoute, tags=["fleet"])
_EXAMPLE = {"benchyard": "0.1.0", "ray": "2.61.0", "python": "3.14", "tls": False, "loopback": "-"}


# Not a GET, since Ray's token is for those who may do more than read.
@router.post("/nodes/join")
def join_cluster(
    service: Service, joiner: Annotated[Joiner, Body(examples=[_EXAMPLE])]
) -> Cluster | None:
    """Where the dispatcher's Ray cluster is, and its token. Null while there is none.

    It changes nothing, and a worker asks every two seconds.
    """
    if cluster := service.yard.store.leadership.cluster():
        admit(joiner, cluster)
    return cluster
