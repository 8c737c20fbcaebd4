"""Keeps this machine in whichever cluster the dispatcher has, as a worker or a standby does."""

import time
from collections.abc import Callable
from contextlib import suppress

from benchyard.errors import Unavailable
from benchyard.models.cluster import Cluster
from benchyard.orchestrator.cluster.ray_node import Host, RayNode

_UNHEARD_SECONDS = 45
_UNHEARD = (
    "The service has not reached this node. It must be able to connect to this node's address on "
    "any port; see --node-address."
)


class Membership:
    def __init__(self, host: Host, say: Callable[[str], None]) -> None:
        self._host, self._say, self._said = host, say, ""
        self._ray: RayNode | None = None
        self._joined: tuple[str, str] | None = None
        self._since = 0.0

    def follow(self, cluster: Cluster | None) -> None:
        """Call it every second or two. While no cluster is known, the last one is kept to."""
        if cluster and (cluster.address, cluster.token) != self._joined:
            self.leave(in_order=False)
        try:
            if cluster and not self._ray and self._host.offer.inventory.devices:
                self._ray = RayNode(self._host, cluster.token, cluster.address, drives=False)
                self._joined, self._since = (cluster.address, cluster.token), time.monotonic()
            if self._ray and self._ray.started():
                self._pass_on_verdict(self._ray)
        except Unavailable as failure:
            self.leave(in_order=False)
            self.say(f"{failure}. Trying again.")

    def leave(self, in_order: bool = True) -> None:
        if ray := self._ray:
            self._ray = self._joined = None
            try:
                if in_order:
                    ray.hand_back()
            finally:
                ray.close()

    def say(self, news: str) -> None:
        """Unless it was the last thing said."""
        if news != self._said:
            self._said = news
            self._say(news)

    def _pass_on_verdict(self, ray: RayNode) -> None:
        with suppress(FileNotFoundError):
            self.say(ray.folder.verdict.read_text())
            return
        if time.monotonic() > self._since + _UNHEARD_SECONDS:
            self.say(_UNHEARD)
