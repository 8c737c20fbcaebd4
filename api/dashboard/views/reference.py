"""The API's reference, from its OpenAPI document."""

import json
from collections import defaultdict
from typing import Any

from fastapi import APIRouter, Response

from benchyard.api.dashboard.visit import Reading

router = APIRouter()


@router.get("/docs")
def reference_page(visit: Reading) -> Response:
    document = visit.request.app.openapi()
    groups = defaultdict[str, list[tuple[str, str, Any]]](list)
    for path, methods in document["paths"].items():
        for method, call in methods.items():
            groups[call.get("tags", ["other"])[0]].append((method.upper(), path, call))
    schemas = document["components"]["schemas"]
    return visit.page("reference.html", groups=groups, schemas=schemas, as_json=json.dumps)
