"""The FastAPI application."""

from collections.abc import Iterable

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

import benchyard
from benchyard.api.audit import Audit
from benchyard.api.auth import Credentials, Gate
from benchyard.api.context import Context, refuse_unknown_query
from benchyard.api.dashboard.site import BrowserRules, add_dashboard
from benchyard.api.dashboard.views.reports import router as reports
from benchyard.api.metrics import add_metrics
from benchyard.api.problems import DOCUMENTED, answer_errors_with_problems
from benchyard.api.routes import ROUTERS, health
from benchyard.api.scopes import require_scope


def create_app(context: Context, token: str, hosts: Iterable[str] = ()) -> FastAPI:
    """`hosts` are further names under which browsers may reach it."""
    app = FastAPI(
        title="Benchyard",
        version=benchyard.__version__,
        # The stock reference pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.context, app.state.credentials = context, Credentials(token, context.yard.access)
    app.add_middleware(Audit, tokens=context.yard.store.tokens)
    app.add_middleware(Gate, credentials=app.state.credentials, hosts=hosts)
    app.add_middleware(BrowserRules)
    add_metrics(app, context.yard)
    answer_errors_with_problems(app)
    app.include_router(health.router)
    # HTTPBearer only tells the OpenAPI document about the token; the middleware checks it.
    declared = [
        Depends(HTTPBearer(auto_error=False)),
        Depends(require_scope),
        Depends(refuse_unknown_query),
    ]
    for router in (*ROUTERS, reports):
        app.include_router(router, prefix="/api/v1", dependencies=declared, responses=DOCUMENTED)
    add_dashboard(app)
    return app
