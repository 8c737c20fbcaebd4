"""How the client reaches a service, and turns its answers into models and errors."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, Self

import httpx2
from pydantic import BaseModel, HttpUrl

from benchyard import errors, limits
from benchyard.data_folder import DataFolder
from benchyard.models import Page
from benchyard.models.page import every_item
from benchyard.proxies import may_use_proxy
from benchyard.settings import Settings, load_settings

_ERRORS = {kind.status: kind for kind in errors.BenchyardError.__subclasses__()}
_log = logging.getLogger(__name__)


class Connection:
    patience_seconds = 600.0
    """How long to go on trying while the queue is full."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        settings = load_settings()
        self.url = (url or settings.service_url() or "").rstrip("/")
        if not self.url:
            raise errors.Unavailable("no service is running; start one, or set BENCHYARD_URL")
        try:
            HttpUrl(self.url)
        except ValueError:
            raise errors.BenchyardError("the service's URL must be like http://HOST:PORT") from None
        token = token or _token_for(self.url, settings)
        self._http = httpx2.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"} if token else {},
            # Accepting a job may take a first fetch of its repository.
            timeout=httpx2.Timeout(900, connect=10),
            trust_env=may_use_proxy(self.url),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def _list[Model: BaseModel](
        self, page: type[Page[Model]], path: str, limit: int = limits.PAGE_ITEMS, **filters: Any
    ) -> Iterator[Model]:
        def fetch(cursor: str | None) -> Page[Model]:
            query = filters | {"limit": min(limit, limits.PAGE_ITEMS), "cursor": cursor}
            return self._call(page, "GET", path, params=query)

        return every_item(fetch)

    def _call[Model: BaseModel](
        self, model: type[Model], method: str, path: str, **options: Any
    ) -> Model:
        deadline = time.monotonic() + self.patience_seconds
        while True:
            try:
                return self._call_once(model, method, path, **options)
            except errors.QueueFull as refusal:
                if time.monotonic() + refusal.retry_seconds > deadline:
                    raise
                _log.warning("%s; trying again in %d s", refusal, refusal.retry_seconds)
                time.sleep(refusal.retry_seconds)

    def _call_once[Model: BaseModel](
        self, model: type[Model], method: str, path: str, **options: Any
    ) -> Model:
        with self._answer(method, path, **options) as response:
            if not response.headers.get("content-type", "").startswith("application/json"):
                raise self._strange(response)
            return model.model_validate_json(response.read())

    def _delete(self, path: str) -> None:
        with self._answer("DELETE", path):
            return

    def _download(self, file: IO[bytes], method: str, path: str, **options: Any) -> None:
        with self._answer(method, path, **options) as response:
            file.writelines(response.iter_bytes())

    @contextmanager
    def _answer(
        self, method: str, path: str, params: dict[str, Any] | None = None, **options: Any
    ) -> Iterator[httpx2.Response]:
        stated = {name: value for name, value in (params or {}).items() if value is not None}
        try:
            with self._http.stream(method, path, params=stated, **options) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield response
        except httpx2.TransportError as error:
            raise errors.Unavailable(f"cannot reach the service at {self.url}: {error}") from error

    def _refusal(self, response: httpx2.Response) -> errors.BenchyardError:
        if not response.headers.get("content-type", "").startswith("application/problem+json"):
            return self._strange(response)
        response.read()
        problem = response.json()
        if problem["errors"]:
            return errors.InvalidInput(*((x["field"], x["cause"]) for x in problem["errors"]))
        usual = errors.Unavailable if response.is_server_error else errors.BenchyardError
        error = _ERRORS.get(response.status_code, usual)(problem["detail"])
        if isinstance(error, errors.QueueFull):
            error.retry_seconds = int(response.headers["retry-after"])
        return error

    def _strange(self, response: httpx2.Response) -> errors.BenchyardError:
        status = f"{response.status_code} {response.reason_phrase}"
        return errors.Unavailable(f"{self.url} answered {status}, and not as Benchyard does")


def _token_for(url: str, settings: Settings) -> str | None:
    """The data folder's token goes to the service that holds that folder, and to no other."""
    if settings.token:
        return settings.token.get_secret_value()
    folder = DataFolder(settings.data)
    return (
        folder.token()
        if url.replace("//localhost:", "//127.0.0.1:") == folder.service_url()
        else None
    )
