"""`token`."""

import sys
from collections.abc import Sequence
from typing import Any

from benchyard.cli.backend import backend
from benchyard.cli.output import print_json, print_table
from benchyard.cli.times import read_time, shown_time
from benchyard.errors import NotFound
from benchyard.models import Page, TokenRequest
from benchyard.spelling import unknown


def create(
    name: str,
    scopes: Sequence[str],
    projects: Sequence[str] | None,
    expires: str | None,
    as_json: bool,
) -> None:
    listed = [scope.strip() for text in scopes for scope in text.split(",")]
    request: dict[str, Any] = {"name": name, "scopes": listed, "projects": projects}
    if expires is not None:
        request["expires_at"] = None if expires == "never" else read_time("expires", expires)
    with backend() as yard:
        made = yard.add_token(TokenRequest.read(request))
    if as_json:
        print_json(made)
        return
    print(made.token)
    end = f"expires on {shown_time(made.expires_at)}" if made.expires_at else "never expires"
    print(f"It is shown only now, and {end}.", file=sys.stderr)


def list_tokens(revoked: str | None, as_json: bool) -> None:
    with backend() as yard:
        if revoked is not None:
            ids = {token.name: token.id for token in yard.tokens()}
            if revoked not in ids:
                raise NotFound(unknown("token", revoked, ids))
            yard.revoke_token(ids[revoked])
        tokens = yard.tokens()
    if as_json:
        print_json(Page(items=tokens))
    elif not tokens:
        print("There is only the service's own. Try `benchyard token create ci --scope write`.")
    else:
        print_table(
            ("name", "scopes", "projects", "expires", "revoked"),
            (
                (
                    *(x.name, " ".join(x.scopes), " ".join(x.projects or ["all"])),
                    *(shown_time(x.expires_at) or "never", shown_time(x.revoked_at)),
                )
                for x in tokens
            ),
        )


def audit(name: str | None, limit: int, as_json: bool) -> None:
    with backend() as yard:
        deeds = yard.audit(name, limit)
    if as_json:
        print_json(Page(items=deeds))
    elif not deeds:
        print("Nothing has been run or changed through the service.")
    else:
        print_table(
            ("time", "token", "from", "call", "status", "made"),
            (
                (shown_time(x.at), x.token, x.address, f"{x.method} {x.path}", x.status, x.made)
                for x in deeds
            ),
        )
