"""Messages for names that may be typos."""

from collections.abc import Collection
from difflib import get_close_matches


def unknown(what: str, name: str, known: Collection[str]) -> str:
    name = name[:80]
    if nearest := get_close_matches(name.lower(), list(known), n=1):
        return f"unknown {what} {name!r}; did you mean {nearest[0]!r}?"
    return f"unknown {what} {name!r}; choose from: {', '.join(known) or 'none'}"
