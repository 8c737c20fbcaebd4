"""What the routes share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Header, Path, Query, Request
from pydantic import Field

from benchyard import limits
from benchyard.errors import InvalidInput
from benchyard.models.input import Input, Name
from benchyard.orchestrator.yard import Yard
from benchyard.spelling import unknown


@dataclass(frozen=True)
class Context:
    yard: Yard
    is_ready: Callable[[], bool]
    is_stopping: Callable[[], bool]


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


async def refuse_unknown_query(request: Request) -> None:
    """`?dryrun=true` must not run the job."""
    known: list[str] = []
    for parameter in request.scope["route"].dependant.query_params:
        known += getattr(parameter.field_info.annotation, "model_fields", [parameter.alias])
    for name in request.query_params.keys() - set(known):
        raise InvalidInput((name[:80], unknown("query parameter", name, known)))


Service = Annotated[Context, Depends(_context)]
Id = Annotated[int, Path(ge=1, lt=2**63)]
Limit = Annotated[int, Query(ge=1, le=limits.PAGE_ITEMS)]
Cursor = Annotated[str | None, Query(description="The `next` of the previous page.")]
IdempotencyKey = Annotated[Name | None, Header()]
DEFAULT_LIMIT = 1000


class Paged(Input):
    """For a route whose query is a model."""

    limit: int = Field(DEFAULT_LIMIT, ge=1, le=limits.PAGE_ITEMS)
    cursor: str | None = None
    """The `next` of the previous page."""
