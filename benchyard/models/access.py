"""Tokens, and the record of what was done with them."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

from benchyard.models.input import Input, Name, Several
from benchyard.models.upload import Time

Scope = Literal["read", "write", "run", "worker", "admin"]


class TokenRequest(Input):
    name: Name
    """The audit record goes by it, so it is never given out again."""
    scopes: Several[Scope]
    projects: Several[Name] | None = None
    """Default: all of them."""
    expires_at: Time | None = None
    """Default: in a year. Null: never."""

    @model_validator(mode="after")
    def _can_be_limited(self) -> Self:
        if self.projects and (whole := {"admin", "worker"}.intersection(self.scopes)):
            raise ValueError(f"the scope {min(whole)} reaches every project, and cannot be limited")
        return self


class Token(BaseModel):
    id: int
    name: str
    scopes: list[Scope]
    projects: list[str] | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class NewToken(Token):
    model_config = ConfigDict(use_attribute_docstrings=True)

    token: str
    """Only its hash is kept, so it is shown this once."""


class Deed(BaseModel):
    """A request that changed something, or was refused for its token."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    id: int
    at: datetime
    token: str
    """Its name."""
    address: str | None
    method: str
    path: str
    status: int
    made: str | None
    """The id or the page of what it created."""
