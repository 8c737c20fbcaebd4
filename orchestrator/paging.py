"""Cursors."""

from collections.abc import Sequence
from typing import Protocol

from benchyard.errors import InvalidInput
from benchyard.models import Page


class _HasId(Protocol):
    @property
    def id(self) -> int | None: ...


def page[Item: _HasId](one_more: Sequence[Item], limit: int) -> Page[Item]:
    """From a list that was fetched with room for one item too many."""
    next_cursor = str(one_more[limit - 1].id) if one_more[limit:] else None
    return Page(items=list(one_more[:limit]), next=next_cursor)


def number(cursor: str | None) -> int | None:
    if cursor is not None and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 19):
        raise InvalidInput(("cursor", "must be the `next` of an earlier page"))
    return None if cursor is None else int(cursor)
