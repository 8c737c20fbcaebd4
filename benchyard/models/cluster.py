"""What passes between a machine that wants to join the fleet and the service."""

from pydantic import BaseModel

from benchyard.models.input import Input, Name


class Joiner(Input):
    """What must agree among the nodes. Every version of Benchyard has to send and take this."""

    benchyard: Name
    ray: Name
    python: Name
    """To the minor version."""
    tls: bool
    runs_apart: bool = False
    """Its benchmarks have an OS user of their own."""
    loopback: Name
    """The same for processes that reach each other on 127.0.0.1."""


class Cluster(BaseModel):
    address: str
    """Of Ray's head, as `HOST:PORT`."""
    token: str
    is_on_loopback: bool
    dispatcher: Joiner
