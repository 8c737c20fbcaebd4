import reprlib
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from benchyard.messages import Kind
from benchyard.models.input import Name, Scalar, Several
from benchyard.spelling import unknown

_ACCEPTED = {"integer": (int,), "number": (int, float), "boolean": (bool,), "string": (str,)}


class Parameter(BaseModel):
    type: Literal["integer", "number", "boolean", "string", "any"]
    required: bool
    default: Scalar = None
    choices: list[Any] | None = None
    minimum: int | float | None = None
    maximum: int | float | None = None

    def check(self, value: Any) -> None:
        """Raises ValueError with what is wrong."""
        if value is None and self.default is None and not self.required:
            return
        shown = reprlib.repr(value)
        if self.type != "any" and type(value) not in _ACCEPTED[self.type]:
            raise ValueError(f"must be of type {self.type}, not {shown}")
        if self.choices is not None and value not in self.choices:
            raise ValueError(unknown("value", str(value), [str(each) for each in self.choices]))
        if self.minimum is not None and value < self.minimum:
            raise ValueError(f"must be at least {self.minimum}, not {shown}")
        if self.maximum is not None and value > self.maximum:
            raise ValueError(f"must be at most {self.maximum}, not {shown}")


class BenchmarkInfo(BaseModel):
    name: Annotated[str, Field(min_length=1, max_length=1000, pattern="^[^\\x00]*$")]
    description: str = ""
    params: dict[Name, Parameter] = {}
    axes: dict[Name, list[Scalar]] = {}
    cases: list[dict[Name, Scalar]] = []
    implementations: Several[Name] = ["default"]
    devices: Several[Kind] = ["cpu"]
    measure: dict[str, Any] = {}
    definition: str | None = None
    """A digest of its function's body."""
