"""Values and YAML as people type them, in a shell, a file or a form."""

import contextlib
import io
import re
from collections.abc import Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

_ITEM = re.compile(r"""(?:\([^)]*\)|\[[^]]*]|"[^"]*"|'[^']*'|[^,])+""")
_WORDS = {"true": True, "false": False, "null": None}


def split_values(texts: Sequence[str] | None) -> list[str]:
    """At commas, but not at those within brackets or quotes, as in a shape's label."""
    parts = (part.strip() for text in texts or () for part in _ITEM.findall(text))
    return [part for part in parts if part]


def read_value(text: str) -> Any:
    """A number, true, false or null if it reads as one, unless it is in quotes."""
    if len(text) > 1 and text[0] == text[-1] in "'\"":
        return text[1:-1]
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text)


class _KeepingZeros(SafeConstructor):
    """`0755` or `007` is an argument or a name, which would not survive as a number."""

    def construct_yaml_int(self, node: Any) -> Any:
        return node.value if re.fullmatch(r"0\d+", node.value) else super().construct_yaml_int(node)


_KeepingZeros.add_constructor("tag:yaml.org,2002:int", _KeepingZeros.construct_yaml_int)


def parse_yaml(content: bytes) -> Any:
    """YAML 1.2, in which `1e6` is a number and `no` is a word. Raises ValueError."""
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = _KeepingZeros
    try:
        return reader.load(io.BytesIO(content))
    except MarkedYAMLError as error:
        raise ValueError(f"line {error.problem_mark.line + 1}: {error.problem}") from None
    except (YAMLError, KeyError, TypeError) as error:
        raise ValueError(f"not valid YAML: {' '.join(str(error).split())}") from None
