"""One request for a page or an action. A view names the scope it needs, as `visit: Reading`."""

import functools
import hashlib
import time
from collections.abc import Iterable
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ValidationError
from starlette.datastructures import ImmutableMultiDict

from benchyard import limits
from benchyard.api.auth import Caller, caller_of
from benchyard.api.bodies import bounded_chunks
from benchyard.api.context import Service
from benchyard.api.dashboard.rendering import render, url
from benchyard.models.access import Scope
from benchyard.models.input import Input, Name, invalid_input
from benchyard.orchestrator.yard import Yard

Fields = ImmutableMultiDict[str, str]

_PATIENCE_SECONDS = 0.02


class _Project(Input):
    project: Name | None = None


class Visit:
    def __init__(self, request: Request, yard: Yard, caller: Caller, form: Fields) -> None:
        self.request, self.yard, self.caller, self.form = request, yard, caller, form
        self.query, self._started = request.query_params, time.process_time()
        self.project = self.filters(_Project).project
        """The one that lists are narrowed to."""
        self.patience = 0 if "hx-request" in request.headers else _PATIENCE_SECONDS
        """Seconds for series that are behind. A page that refreshes itself may take none."""
        self.repository = functools.cache(self._repository)

    def filters[Filters: BaseModel](self, model: type[Filters]) -> Filters:
        """From the URL. A form sends its empty fields too, and they mean nothing."""
        stated: dict[str, Any] = {}
        for name, field in model.model_fields.items():
            values = [x.strip() for x in self.query.getlist(name) if x.strip()]
            if values:
                stated[name] = values if field.default_factory is list else values[-1]
        try:
            return model.model_validate(stated)
        except ValidationError as error:
            raise invalid_input(error.errors()) from None

    def here(self, **changes: Any) -> str:
        """This page's URL, with the other filters kept."""
        kept = {name: [x for x in self.query.getlist(name) if x] for name in self.query}
        return url(self.request.scope["path"], **kept | changes)

    def page(self, template: str, **context: Any) -> Response:
        return HTMLResponse(render(template, visit=self, **context))

    def live_page(self, template: str, **context: Any) -> Response:
        """One that its script asks for again, which gets no content unless that has changed."""
        text = render(template, visit=self, **context)
        seen = hashlib.sha256(text.encode()).hexdigest()[:16]
        cost = f"{time.process_time() - self._started:.4f}"
        headers = {"Benchyard-Seen": seen, "Benchyard-CPU-Seconds": cost}
        if self.request.headers.get("benchyard-seen") == seen:
            return Response(status_code=204, headers=headers)
        return HTMLResponse(text, headers=headers)

    def project_for_new_things(self) -> str:
        return self.project or next(iter(self.caller.grant.projects or ()), "default")

    def projects(self) -> list[str]:
        return self.yard.store.projects.names()

    def _repository(self, project: str) -> str | None:
        return self.yard.store.projects.get(project).repository


def go_to(location: str) -> Response:
    return Response(status_code=204, headers={"HX-Redirect": location})


def reload() -> Response:
    return Response(status_code=204, headers={"HX-Refresh": "true"})


def beside_fields(faults: Iterable[tuple[str, str]], places: dict[str, str]) -> dict[str, str]:
    """`places` names the form's field for each part of a document. The rest goes under ``."""
    errors: dict[str, str] = {}
    for field, cause in faults:
        holders = (x for x in places if field == x or field.startswith((f"{x}.", f"{x}[")))
        holder = max(holders, key=len, default="")
        within = field.removeprefix(holder).lstrip(".")
        text = f"{within}: {cause}" if within and not within.startswith("[") else cause
        place = places.get(holder, "")
        errors[place] = f"{errors[place]}; {text}" if place in errors else text
    return errors


async def read_form(request: Request, most_bytes: int = limits.BODY_BYTES) -> Fields:
    content = b"".join([chunk async for chunk in bounded_chunks(request, most_bytes)])
    return Fields(parse_qsl(content.decode(errors="replace"), keep_blank_values=True))


def _needing(scope: Scope) -> Any:
    async def admit(request: Request, service: Service) -> Visit:
        caller = caller_of(request)
        assert caller, "the gate lets no stranger this far"
        caller.require(scope)
        form = await read_form(request) if request.method == "POST" else Fields()
        return Visit(request, service.yard, caller, form)

    return Depends(admit)


Reading = Annotated[Visit, _needing("read")]
Writing = Annotated[Visit, _needing("write")]
Running = Annotated[Visit, _needing("run")]
"""For whatever makes, plans or stops a job."""
Administering = Annotated[Visit, _needing("admin")]
