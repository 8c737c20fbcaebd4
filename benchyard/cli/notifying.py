"""`notices`."""

import sys
from typing import Any

from benchyard.cli.backend import backend
from benchyard.cli.output import print_json, print_table
from benchyard.cli.times import shown_time
from benchyard.errors import Unavailable
from benchyard.models import TargetRequest

_NOTICES_SHOWN = 10


def notices(stated: dict[str, Any], test: int | None, remove: int | None, as_json: bool) -> None:
    if stated.get("url") == "-":
        stated["url"] = sys.stdin.readline().strip()
    with backend() as yard:
        added = yard.add_target(TargetRequest.read(stated)) if stated else None
        if remove:
            yard.remove_target(remove)
        if test and (error := yard.test_target(test).error):
            raise Unavailable(f"target {test}: {error}")
        targets, latest = yard.targets(), yard.notices(_NOTICES_SHOWN)
    if as_json:
        print_json({"added": added, "targets": targets, "notices": latest})
        return
    if not targets:
        print("Nobody is told of sweeps or alerts. Try `benchyard notices --add URL`.")
        return
    print_table(
        ("target", "name", "kind", "project", "events"),
        ((x.id, x.name, x.kind, x.project or "all", " ".join(x.events)) for x in targets),
    )
    if added and added.secret:
        print(f"\nIts requests are signed with this secret, which is shown once: {added.secret}")
    if latest:
        print()
        print_table(
            ("made", "target", "state", "attempts", "error", "title"),
            (
                (shown_time(x.created_at), x.target, x.state, x.attempts, x.error, x.title)
                for x in latest
            ),
        )
