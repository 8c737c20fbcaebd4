from fastapi import APIRouter

from benchyard.api.bodies import JsonRoute
from benchyard.api.context import DEFAULT_LIMIT, Cursor, Id, Limit, Service
from benchyard.models import Deed, NewToken, Page, Token, TokenRequest
from benchyard.models.input import Name

router = APIRouter(route_class=JsonRoute, tags=["access"])


@router.post("/tokens", status_code=201)
def add_token(service: Service, request: TokenRequest) -> NewToken:
    return service.yard.access.add_token(request)


@router.get("/tokens")
def list_tokens(
    service: Service, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None
) -> Page[Token]:
    return service.yard.access.tokens(limit, cursor)


@router.delete("/tokens/{id}")
def revoke_token(service: Service, id: Id) -> Token:
    """At once, and with it the sessions of browsers that signed in with it."""
    return service.yard.access.revoke(id)


@router.get("/audit")
def list_deeds(
    service: Service, token: Name | None = None, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None
) -> Page[Deed]:
    """Who ran or changed what, newest first. `token` is a token's name."""
    return service.yard.access.audit(token, limit, cursor)
