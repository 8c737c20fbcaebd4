from collections.abc import Callable, Iterator

from pydantic import BaseModel


class Page[Item](BaseModel):
    items: list[Item]
    next: str | None = None
    """Pass it as `cursor` to get what follows."""


def every_item[Item](fetch: Callable[[str | None], Page[Item]]) -> Iterator[Item]:
    """Follows the cursors of a list, given a function from a cursor to its page."""
    page = fetch(None)
    yield from page.items
    while page.next is not None:
        page = fetch(page.next)
        yield from page.items
