"""`benchyard serve`: the API in this thread, and dispatching or standing by in another."""

import logging
import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from types import FrameType
from typing import override

import uvicorn

from benchyard.api.app import create_app
from benchyard.api.context import Context
from benchyard.api.dashboard.rendering import compile_templates
from benchyard.data_folder import DataFolder
from benchyard.errors import BenchyardError, Unavailable
from benchyard.models import JobRequest
from benchyard.orchestrator import catalogue
from benchyard.orchestrator.cluster.ray_node import Host
from benchyard.orchestrator.cluster.roles import Roles
from benchyard.orchestrator.steward import stewarding
from benchyard.orchestrator.store import Store
from benchyard.orchestrator.yard import Yard
from benchyard.settings import Settings
from benchyard.stats.changes import analyse
from benchyard.workers.devices.discovery import Inventory

_log = logging.getLogger(__name__)
_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(settings: Settings, host: str, port: int, demo: bool, say: Callable[[str], None]) -> None:
    if settings.ray_address and not settings.ray_token:
        raise BenchyardError(
            "BENCHYARD_RAY_ADDRESS needs that cluster's token in BENCHYARD_RAY_TOKEN"
        )
    folder = DataFolder(settings.data)
    folder.prepare()
    with (
        folder.held_by_service() as lock_file,
        _listen(host, port) as listener,
        closing(Store(settings.database_url)) as store,
    ):
        url = _url(listener)
        lock_file.write(url)
        lock_file.flush()
        token = settings.token.get_secret_value() if settings.token else folder.make_token()
        service = _Service(store, settings, token, say)
        say(f"Benchyard is at {url}, with its data in {folder.path}")
        if not settings.token:
            say(f"Sign in: {url}/login?token={token}")
        if demo and (inventory := service.yard.inventory()).devices:
            job = service.yard.submit(_demo_job(inventory))
            page = "" if settings.token else f"/login?token={token}&next="
            say(f"Watch the demo job: {url}{page}/jobs/{job.id}")
        service.run(listener)


class _Service:
    def __init__(
        self, store: Store, settings: Settings, token: str, say: Callable[[str], None]
    ) -> None:
        host = Host.here(settings)
        # Now, so that jobs can be planned while Ray starts.
        store.devices.enrol(host.offer, serves=True)
        store.leadership.depose(host.offer.key)
        self.yard = Yard(store, host.site)
        self.yard.admission.most_trials = settings.queue_limit
        self._roles, self._failure = Roles(self.yard, host, settings, say), ""
        context = Context(self.yard, lambda: self._roles.is_ready, lambda: self._server.should_exit)
        config = uvicorn.Config(
            create_app(context, token, settings.hosts.split(",")),
            log_config=None,
            # A sign-in link holds the token.
            access_log=False,
            ws="none",
            timeout_graceful_shutdown=5,
        )
        self._server: uvicorn.Server = _Server(config, self._roles)

    def run(self, listener: socket.socket) -> None:
        dispatching = threading.Thread(target=self._dispatch, name="roles")
        dispatching.start()
        try:
            # Uvicorn raises the signal again once it has stopped.
            with suppress(KeyboardInterrupt), stewarding(self.yard):
                self._server.run([listener])
        finally:
            self._roles.stop()
            dispatching.join()
        if self._failure:
            raise Unavailable(f"the dispatcher stopped: {self._failure}")

    def _dispatch(self) -> None:
        try:
            self._roles.run()
        except Unavailable as error:
            self._failure = str(error)
        except Exception as error:
            _log.exception("the dispatcher stopped")
            self._failure = repr(error)
        finally:
            # A service that accepts jobs and runs none would be worse than no service.
            self._roles.is_ready, self._server.should_exit = False, True


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, roles: Roles) -> None:
        super().__init__(config)
        self._roles = roles

    @override
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        threading.Thread(target=_warm_up, name="warm-up").start()

    @override
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Trials are handed back while the last requests are answered."""
        self._roles.stop()
        super().handle_exit(sig, frame)


def _warm_up() -> None:
    """While Ray starts, so that nobody's first page or comparison waits for this."""
    compile_templates()
    analyse(range(1, 20))


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise BenchyardError(
            f"cannot listen on {host} port {port}: {cause}; choose another with --host or --port"
        ) from None
    # Connections inherit this. Without it a reply can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = _LOOPBACK_FOR.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _demo_job(inventory: Inventory) -> JobRequest:
    return JobRequest.read(
        {
            "project": "demo",
            "name": "every built-in on every device",
            "devices": [f"{device.kind}:{device.engine}" for device in inventory.devices],
            "benchmarks": [{"name": name} for name in catalogue.built_in_names()],
            "measure": {"max_seconds": 1.5},
        }
    )
