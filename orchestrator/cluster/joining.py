"""Whether a machine can join a cluster, and under which address."""

import socket
import sys
from importlib.metadata import version
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import benchyard
from benchyard.errors import BenchyardError, Conflict, Unavailable
from benchyard.models.cluster import Cluster, Joiner
from benchyard.settings import Settings

LOOPBACK = "127.0.0.1"


def this_joiner(settings: Settings) -> Joiner:
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return Joiner(
        benchyard=benchyard.__version__,
        ray=version("ray"),
        python=f"{sys.version_info.major}.{sys.version_info.minor}",
        tls=settings.ray_tls is not None,
        runs_apart=settings.benchmark_user is not None,
        loopback=f"{boot} {Path('/proc/self/ns/net').readlink()}",
    )


def admit(joiner: Joiner, cluster: Cluster) -> None:
    """Raises `Conflict`, with the cure, unless it can join."""
    wanted = cluster.dispatcher
    if differences := [
        f"{name} {own} where the service has {needed}"
        for name, own, needed in (
            ("Benchyard", joiner.benchyard, wanted.benchyard),
            ("Ray", joiner.ray, wanted.ray),
            ("Python", joiner.python, wanted.python),
        )
        if own != needed
    ]:
        raise Conflict(
            f"this node has {', and '.join(differences)}; all nodes need the same, so install "
            f"the service's Benchyard and ray=={wanted.ray} on Python {wanted.python}"
        )
    if joiner.tls != wanted.tls:
        has, lacks = ("this node", "the service") if joiner.tls else ("the service", "this node")
        raise Conflict(f"{has} has BENCHYARD_RAY_TLS and {lacks} has not; set it on all or on none")
    if wanted.runs_apart and not joiner.runs_apart:
        raise Conflict(
            "the service has BENCHYARD_BENCHMARK_USER and this node has not, so a job could read "
            "the cluster's token here; set it on this node too"
        )
    if cluster.is_on_loopback and joiner.loopback != wanted.loopback:
        raise Conflict(
            "the service keeps its cluster on loopback; start it with --node-address and the "
            "address by which other machines reach it"
        )


def stated_address(settings: Settings) -> str | None:
    """As an IP address of this machine."""
    if (stated := settings.node_address) is None:
        return None
    try:
        family, _, _, _, (address, *_) = _resolve(stated, 0)
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.bind((address, 0))
    except (OSError, UnicodeError) as error:
        raise BenchyardError(f"--node-address {stated} is not this machine's: {error}") from None
    found = ip_address(address)
    if found.is_unspecified or (found.is_loopback and stated not in (LOOPBACK, "localhost")):
        raise BenchyardError(
            f"--node-address {stated} means {found}; give one that other machines can reach"
        )
    return str(found)


def address_facing(head: str) -> str:
    """Ray would find its own by way of a public address."""
    parts = urlsplit(f"//{head}")
    try:
        family, _, _, _, destination = _resolve(parts.hostname or "", parts.port or 0)
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            # This picks a route and sends nothing.
            probe.connect(destination)
            return str(probe.getsockname()[0])
    except (OSError, UnicodeError) as error:
        raise Unavailable(f"cannot reach Ray's head at {head}: {error}") from None


def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, int, int, str, tuple[Any, ...]]:
    found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
    return min(found, key=lambda each: each[0] != socket.AF_INET)
