"""The commands that make up a fleet."""

import sys
from typing import Annotated

import typer
from typer import Option

from benchyard.cli.options import Json, id_option
from benchyard.errors import BenchyardError

commands = typer.Typer()

_Address = Annotated[
    str | None, Option(metavar="HOST", description="By which the other nodes reach this machine.")
]
_Name = Annotated[str | None, Option(metavar="NAME", description="Default: the host name.")]
_Labels = Annotated[list[str] | None, Option(metavar="KEY=VALUE", description="For its devices.")]
_Kinds = Annotated[
    str | None, Option(metavar="KINDS", description="Those that it offers, or `none`.")
]
_Cores = Annotated[
    int | None, Option(metavar="N", ge=1, description="Split the CPU into such devices.")
]


def _require_ray(command: str) -> None:
    if sys.version_info >= (3, 15):
        raise BenchyardError(
            f"`{command}` needs Python 3.14, as Ray has no build for a newer one; "
            "install Benchyard under 3.14, or use `make run`"
        )


@commands.command()
def serve(
    host: Annotated[str, Option(description="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(ge=0, le=65535, description="0 picks a free one.")] = 8642,
    demo: Annotated[
        bool, Option("--demo", description="Run every built-in on every device.")
    ] = False,
    node_address: _Address = None,
    node_name: _Name = None,
    label: _Labels = None,
    devices: _Kinds = None,
    cores_per_device: _Cores = None,
) -> None:
    """Run the service: the API, Ray and this machine's devices."""
    _require_ray("serve")
    from benchyard.api import service
    from benchyard.cli.fleet import node_settings
    from benchyard.cli.logs import start_logging

    settings = node_settings(node_address, node_name, label, devices, cores_per_device)
    service.serve(settings, host, port, demo, start_logging(settings))


@commands.command()
def worker(
    join: Annotated[
        list[str] | None,
        Option(metavar="URL", description="The service. Repeat it for its standbys."),
    ] = None,
    node_address: _Address = None,
    node_name: _Name = None,
    label: _Labels = None,
    devices: _Kinds = None,
    cores_per_device: _Cores = None,
) -> None:
    """Lend this machine to a service. It needs BENCHYARD_TOKEN."""
    _require_ray("worker")
    from benchyard.cli import fleet
    from benchyard.cli.logs import start_logging

    settings = fleet.node_settings(node_address, node_name, label, devices, cores_per_device)
    fleet.work(settings, join or [], start_logging(settings))


@commands.command()
def devices(
    drain: Annotated[int | None, id_option("Give it no more work.")] = None,
    resume: Annotated[int | None, id_option("Undo --drain, or end a quarantine.")] = None,
    forget: Annotated[int | None, id_option("Stop waiting for one that is away.")] = None,
    json: Json = False,
) -> None:
    """List the devices, or drain one."""
    from benchyard.cli import fleet

    fleet.list_devices(drain, resume, forget, json)


@commands.command()
def doctor(json: Json = False) -> None:
    """Say what each device lacks here, and how to install it."""
    from benchyard.cli.doctor import examine

    examine(json)
