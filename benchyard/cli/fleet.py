"""`benchyard worker` and `benchyard devices`."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from benchyard.cli.backend import backend
from benchyard.cli.output import harmless, print_json, print_table
from benchyard.cli.times import shown_time
from benchyard.data_folder import DataFolder
from benchyard.errors import BenchyardError, Unavailable
from benchyard.models import Device, Page
from benchyard.models.wording import DeviceLabels
from benchyard.settings import Settings, load_settings

if TYPE_CHECKING:
    from benchyard.client import Client
    from benchyard.models.cluster import Cluster, Joiner

_ASK_SECONDS = 2.0
_SOONER_SECONDS = 0.5


def node_settings(
    address: str | None,
    name: str | None,
    labels: list[str] | None,
    kinds: str | None,
    cores: int | None,
) -> Settings:
    options = {"node_address": address, "node_name": name, "devices": kinds}
    return load_settings(**options, labels=labels and ",".join(labels), cores_per_device=cores)


def work(settings: Settings, urls: Sequence[str], say: Callable[[str], None]) -> None:
    from benchyard.client import Client
    from benchyard.orchestrator.cluster.joining import this_joiner
    from benchyard.orchestrator.cluster.membership import Membership
    from benchyard.orchestrator.cluster.ray_node import Host

    if not (urls := urls or list(filter(None, [settings.url]))):
        raise BenchyardError("say which service to work for, with --join URL")
    if not settings.token:
        raise BenchyardError("set BENCHYARD_TOKEN to a token of the service")
    folder = DataFolder(settings.data)
    folder.prepare()
    with suppress(KeyboardInterrupt), ExitStack() as held:
        services = deque(held.enter_context(Client(url)) for url in urls)
        held.enter_context(folder.held_by_service())
        host, joiner = Host.here(settings), this_joiner(settings)
        if not host.offer.inventory.devices:
            raise BenchyardError("this machine has no device to offer; see `benchyard doctor`")
        membership = Membership(host, lambda line: say(harmless(line)))
        held.callback(membership.leave)
        outage = None
        while True:
            try:
                cluster, outage = _ask(services, joiner), None
            except Unavailable as failure:
                if outage is None:
                    say(harmless(f"Waiting: {failure}"))
                cluster, outage = None, failure
            membership.follow(cluster)
            time.sleep(_ASK_SECONDS if cluster else _SOONER_SECONDS)


def _ask(services: deque[Client], joiner: Joiner) -> Cluster | None:
    """The one that answers is asked first next time."""
    for _ in range(len(services) - 1):
        with suppress(Unavailable):
            return services[0].cluster(joiner)
        services.rotate()
    return services[0].cluster(joiner)


def list_devices(drain: int | None, resume: int | None, forget: int | None, as_json: bool) -> None:
    with backend() as yard:
        for device_id, drained in ((drain, True), (resume, False)):
            if device_id is not None:
                yard.drain(device_id, drained)
        if forget is not None:
            yard.forget_device(forget)
        devices = yard.devices()
    if as_json:
        print_json(Page(items=devices))
        return
    print_table(
        ("id", "node", "device", "state", "class", "labels"),
        ((x.id, x.node, DeviceLabels([])(x), x.state, x.device_class, _labels(x)) for x in devices),
    )
    for each in devices:
        if each.quarantined_until:
            until = shown_time(each.quarantined_until)
            print(harmless(f"\nDevice {each.id} is quarantined until {until}: {each.fault}"))
            print(f"Once that is cured: benchyard devices --resume {each.id}")


def _labels(device: Device) -> str:
    return " ".join(f"{key}={value}" for key, value in device.labels.items() if key != "node")
