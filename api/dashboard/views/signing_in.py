"""Signing in by link or by token, and out."""

import re

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from benchyard.api.auth import SESSION_SECONDS, Credentials, cookie_name, unauthorized, wants_page
from benchyard.api.dashboard.rendering import render, url
from benchyard.api.dashboard.visit import Reading, go_to, read_form

router = APIRouter()
# Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks first.
_OWN_PAGE = re.compile(r"/(?![/\\])[^\x00-\x1f#]*")


@router.get("/login")
async def sign_in_by_link(request: Request, token: str | None = None, next: str = "/") -> Response:
    if token is not None:
        return await _sign_in(request, token, next)
    if not wants_page(request):
        return unauthorized()
    refused = "refused" in request.query_params
    return HTMLResponse(render("sign_in.html", next=next, refused=refused))


@router.post("/login")
async def sign_in_by_form(request: Request) -> Response:
    form = await read_form(request, 2**20)
    return await _sign_in(request, form.get("token", ""), form.get("next", "/"))


@router.post("/logout")
def sign_out(visit: Reading) -> Response:
    response = go_to("/login")
    response.delete_cookie(cookie_name(visit.request))
    return response


async def _sign_in(request: Request, token: str, wanted: str) -> Response:
    credentials: Credentials = request.app.state.credentials
    wanted = wanted if _OWN_PAGE.fullmatch(wanted) else "/"
    if not (session := await credentials.sign_in(token.strip())):
        again = RedirectResponse(url("/login", refused=1, next=wanted), 303)
        return again if wants_page(request) else unauthorized()
    # A browser sends no fragment to any server. The page's first script takes it out of the URL.
    response = RedirectResponse(f"{wanted}#key={session.key}", 303)
    response.set_cookie(
        cookie_name(request),
        session.cookie,
        max_age=SESSION_SECONDS,
        secure=request.scope["scheme"] == "https",
        httponly=True,
        # Not strict, or a link in a notice would lead to the sign-in page.
        samesite="lax",
    )
    return response
