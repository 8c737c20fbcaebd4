"""The routes and the client on a real store, with no socket. Nothing dispatches."""

import atexit
import functools
from contextlib import ExitStack

from anyio.from_thread import start_blocking_portal
from fastapi.testclient import TestClient
from starlette.routing import Mount, Route

from benchyard import Client
from benchyard.api.app import create_app
from benchyard.api.context import Context

AUTHORIZED = {"Authorization": "Bearer secret"}
_included_routers = {}
# A forked child clears `atexit`. Collecting the portal there would wait for a thread that it lacks.
_portal_stack = ExitStack()


@functools.cache
def get_portal():
    """An event loop in a thread, which lasts until the interpreter exits."""
    atexit.register(_portal_stack.close)
    return _portal_stack.enter_context(start_blocking_portal())


class HttpClient(TestClient):
    """Shares one event loop. `TestClient` starts a loop and its threads for each request."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.portal = get_portal()


def app_of(yard):
    app = create_app(Context(yard, is_ready=lambda: True, is_stopping=lambda: False), "secret")
    # FastAPI analyses an included router's routes on first use, in up to 0.2 s for each app.
    # They reach the yard through the request, so all apps can use those of the first.
    for index, route in enumerate(app.routes):
        if not isinstance(route, Route | Mount):
            app.routes[index] = _included_routers.setdefault(index, route)
    return app


def client_of(yard, app=None):
    client = Client("http://localhost", "secret")
    client.close()
    client._http = HttpClient(app or app_of(yard), "http://localhost/api/v1", headers=AUTHORIZED)
    return client
