"""How users' documents are read: strictly typed, but forgiving about spelling that is plain."""

import functools
import math
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError

from benchyard.errors import InvalidInput
from benchyard.spelling import unknown

_FAULTS_SHOWN = 20
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_Item = TypeVar("_Item")


def whole(value: Any) -> Any:
    """`1e6` is 1000000. Beyond 2**53 a float no longer says which integer was meant."""
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) <= 2**53
    return int(value) if is_whole else value


def _scalar(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("must be a finite number")
    if not (value is None or isinstance(value, bool | int | float | str)):
        raise ValueError(f"must be a number, a string or a boolean, not {type(value).__name__}")
    # Encoding refuses half a surrogate pair, which JSON can spell and no reply could hold.
    if isinstance(value, str) and b"\0" in value.encode():
        raise ValueError("must not contain NUL")
    return whole(value)


def listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _printable(value: Any) -> Any:
    if isinstance(value, str) and _CONTROL_CHARACTER.search(value):
        raise ValueError("must not contain control characters")
    return value


class _OrOneItem:
    def __get_pydantic_json_schema__(self, source: Any, handler: GetJsonSchemaHandler) -> Any:
        schema = handler(source)
        return {"anyOf": [schema, schema["items"]]} if handler.mode == "validation" else schema


WHOLE = BeforeValidator(whole)
"""In an optional field, bounds must come before it to reach the JSON Schema."""
Integer = Annotated[int, Field(strict=True), WHOLE]
Id = Annotated[int, Field(ge=1, lt=2**63)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Name = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(_printable)]
Line = Annotated[str, Field(min_length=1, max_length=4096), BeforeValidator(_printable)]
Text = Annotated[str, Field(max_length=100_000, pattern="^[^\\x00]*$")]
Scalar = Annotated[bool | int | float | str | None, BeforeValidator(_scalar)]
Several = Annotated[list[_Item], Field(min_length=1), BeforeValidator(listed), _OrOneItem()]
"""A list that is not empty. A single item may be written without the brackets."""


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, document: Any) -> Any:
        known = _keys(cls)
        for key in document if isinstance(document, dict) else ():
            if key not in known:
                name = str(key).encode(errors="backslashreplace").decode()
                cause = unknown("key", name, known)
                raise PydanticCustomError("unknown", "{cause}", {"cause": cause, "key": name})
        return document

    @classmethod
    def read(cls, document: Any, *place: str) -> Self:
        """Like `model_validate`, but raises `InvalidInput`."""
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            raise invalid_input(error.errors(), *place) from None


@functools.cache
def _keys(model: type[Input]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def invalid_input(errors: Iterable[Mapping[str, Any]], *place: str) -> InvalidInput:
    faults = []
    for error in list(errors)[:_FAULTS_SHOWN]:
        path = [
            *place,
            *error["loc"],
            *([error["ctx"]["key"]] if error["type"] == "unknown" else []),
        ]
        cause = "must not be empty" if error["type"] == "too_short" else error["msg"]
        faults.append((field_name(*path), cause.removeprefix("Value error, ")))
    return InvalidInput(*faults)


def inside(field: str, error: InvalidInput) -> InvalidInput:
    """The same faults, for a document that is one field of another."""
    return InvalidInput(*((field_name(field, place), cause) for place, cause in error.faults))


def field_name(*path: str | int) -> str:
    parts = (
        f"[{part}]" if isinstance(part, int) else f".{part[:200]}"
        for part in path
        if str(part).strip()
    )
    return "".join(parts).removeprefix(".")
