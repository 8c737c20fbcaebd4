from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from benchyard.messages import Kind
from benchyard.models.input import Input

DeviceState = Literal["idle", "busy", "draining", "drained", "quarantined", "away"]


class Device(BaseModel):
    """In a result that never reached a device, `id`, `node`, `name` and `state` are null."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    id: int | None = None
    node: str | None = None
    name: str | None = None
    kind: Kind
    device_class: str = Field(alias="class")
    engine: str | None
    simulated: bool
    state: DeviceState | None = None
    labels: dict[str, str] = {}
    fault: str | None = None
    """Why its worker last failed, until it next finishes a lease."""
    quarantined_until: datetime | None = None

    @property
    def label(self) -> str:
        return self.kind if self.kind == "cpu" or not self.engine else f"{self.kind}:{self.engine}"


class DeviceChange(Input):
    drain: bool = Field(strict=True)
    """A drained device finishes its lease and takes no other. False also ends a quarantine."""
