"""JSON as users send it, within the stated limits."""

import json
import re
from collections.abc import Iterable
from typing import Any

from benchyard import limits
from benchyard.errors import InvalidInput

_KEYS_AND_BRACES = re.compile(r'("(?:[^"\\]|\\.)*+")\s*+(:?)|[{}]')
_CONTAINERS = (dict, list)


class _RepeatedKey(Exception):
    pass


def parse_json(content: bytes) -> Any:
    try:
        document = json.loads(content, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise too_deep() from None
    except _RepeatedKey:
        raise InvalidInput(
            ("", _first_repeat(content.decode(json.detect_encoding(content), "replace")))
        ) from None
    except ValueError as error:
        raise InvalidInput(("", f"not valid JSON: {error}")) from None
    check_nesting(document)
    return document


def check_nesting(document: Any) -> None:
    level: dict[int, Iterable[Any]] = {0: [document]}
    for _ in range(limits.NESTING + 1):
        # By identity, since YAML's aliases can name one list a billion times.
        level = {
            id(x): x.values() if isinstance(x, dict) else x
            for items in level.values()
            for x in items
            if isinstance(x, _CONTAINERS)
        }
    if level:
        raise too_deep()


def too_deep() -> InvalidInput:
    return InvalidInput(("", f"nested more than {limits.NESTING} levels deep"))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    document = dict(pairs)
    if len(document) < len(pairs):
        raise _RepeatedKey
    return document


def _first_repeat(text: str) -> str:
    """The standard parser cannot say where it was."""
    open_objects: list[set[str]] = []
    for token in _KEYS_AND_BRACES.finditer(text):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token[2]:
            if (key := json.loads(token[1])) in open_objects[-1]:
                break
            open_objects[-1].add(key)
    line = text.count("\n", 0, token.start()) + 1
    return f"line {line}: the key {key[:200]!r} is given twice"
