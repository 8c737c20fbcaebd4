"""The BENCHYARD_* environment variables."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import quote

import platformdirs
from pydantic import (
    ByteSize,
    Field,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from benchyard import limits
from benchyard.data_folder import DataFolder
from benchyard.errors import BenchyardError
from benchyard.messages import Kind
from benchyard.spelling import unknown

TLS_FILES = ("tls.crt", "tls.key", "ca.crt")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BENCHYARD_", env_ignore_empty=True)

    data: Path = Field(default_factory=lambda: platformdirs.user_data_path("benchyard"))
    db: SecretStr | None = None
    cache_bytes: ByteSize = ByteSize(20 * 2**30)
    hosts: str = ""
    benchmark_user: str | None = None
    benchmark_home: Path | None = None
    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    queue_limit: PositiveInt = limits.QUEUED_TRIALS
    url: str | None = None
    token: SecretStr | None = None
    node_address: str | None = None
    node_name: str | None = Field(None, min_length=1, max_length=200, pattern=r"^\PC+$")
    labels: Annotated[dict[str, str], NoDecode] = {}
    devices: Annotated[tuple[Kind, ...], NoDecode] = get_args(Kind)
    cores_per_device: int | None = Field(None, ge=1)
    ray_address: str | None = None
    ray_token: SecretStr | None = None
    ray_tls: Path | None = None

    @field_validator("data")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (it never raises)

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        text = token and token.get_secret_value().strip()
        if text and not (text.isascii() and text.isprintable()):
            raise BenchyardError("BENCHYARD_TOKEN must be printable ASCII")
        return SecretStr(text) if text else None

    @field_validator("labels", mode="before")
    @classmethod
    def _pairs(cls, text: Any) -> Any:
        labels: dict[str, str] = {}
        for pair in filter(str.strip, text.split(",")) if isinstance(text, str) else ():
            key, _, value = (part.strip() for part in pair.partition("="))
            if not (key and value and pair.strip().isprintable()):
                raise ValueError(f"{pair!r} is not like KEY=VALUE")
            if key == "node":
                raise ValueError("`node` is the node's name; set that with --node-name")
            if labels.setdefault(key, value) != value:
                raise ValueError(f"{key} has two values")
        return labels if isinstance(text, str) else text

    @field_validator("devices", mode="before")
    @classmethod
    def _kinds(cls, text: Any) -> Any:
        if not isinstance(text, str):
            return text
        kinds = text.lower().replace(",", " ").split()
        if kinds == ["none"]:
            return ()
        for kind in set(kinds) - {*get_args(Kind)}:
            raise ValueError(unknown("device kind", kind, get_args(Kind)))
        return kinds

    @field_validator("ray_address")
    @classmethod
    def _host_and_port(cls, address: str | None) -> str | None:
        if address and not re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+]):\d{1,5}", address.strip()):
            raise ValueError("must be the HOST:PORT of Ray's GCS, usually port 6379")
        return address and address.strip()

    @field_validator("ray_tls")
    @classmethod
    def _has_certificates(cls, folder: Path | None) -> Path | None:
        for name in TLS_FILES if folder else ():
            if not os.access(f"{folder}/{name}", os.R_OK):
                raise ValueError(f"cannot read {folder}/{name}")
        return folder and folder.absolute()

    @model_validator(mode="after")
    def _token_as_ray_takes_it(self) -> Self:
        stated = (
            self.ray_token.get_secret_value() if self.ray_token else os.getenv("RAY_AUTH_TOKEN")
        )
        self.ray_token = SecretStr(stated.strip()) if stated else None
        return self

    def service_url(self) -> str | None:
        return self.url or DataFolder(self.data).service_url()

    @property
    def database_url(self) -> str:
        return (
            self.db.get_secret_value()
            if self.db
            else f"sqlite:///{quote(str(self.data), errors='surrogateescape')}/benchyard.db"
        )


def load_settings(**options: Any) -> Settings:
    """`options` are from the command line, and win where they are given."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        name, cause = str(first["loc"][0]), first["msg"].removeprefix("Value error, ")
        place = name.replace("_", " ") if options.get(name) else f"BENCHYARD_{name.upper()}"
        raise BenchyardError(f"{place}: {cause}") from None
