"""What an admin can do with targets, and the delivery of their notices."""

import base64
import logging
import secrets
import time

from pydantic import HttpUrl

from benchyard.errors import InvalidInput
from benchyard.models import NewTarget, Notice, Page, Target, TargetRequest
from benchyard.orchestrator.notices import sending
from benchyard.orchestrator.notices.messages import Message
from benchyard.orchestrator.paging import number, page
from benchyard.orchestrator.store import Store
from benchyard.orchestrator.store.outbox import Delivery

_log = logging.getLogger(__name__)
RETRY_SECONDS = (5, 30, 120, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600)
"""After each failed attempt. Then the notice is abandoned."""


class Courier:
    def __init__(self, store: Store) -> None:
        self._outbox = store.outbox

    def add_target(self, request: TargetRequest) -> NewTarget:
        url, secret = request.url.strip(), None
        scheme = url.partition("://")[0].lower()
        kind = request.kind or ("webhook" if scheme in ("http", "https") else "apprise")
        if kind == "webhook":
            try:
                HttpUrl(url)
            except ValueError:
                raise InvalidInput(("url", "a webhook needs an http or https URL")) from None
            secret = sending.SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
        elif not sending.is_apprise_url(url):
            raise InvalidInput(("url", "Apprise does not know it as the URL of one service"))
        name = request.name or (kind if kind == "webhook" else scheme)
        values = request.model_dump() | {"url": url, "kind": kind, "name": name, "secret": secret}
        return NewTarget(**dict(self._outbox.add_target(values)), secret=secret)

    def targets(self, limit: int, cursor: str | None = None) -> Page[Target]:
        return page([x for x in self._outbox.targets() if x.id > (number(cursor) or 0)], limit)

    def remove_target(self, target_id: int) -> None:
        self._outbox.remove_target(target_id)

    def test(self, target_id: int) -> Notice:
        """One attempt, now."""
        text = "Notices from Benchyard arrive here."
        message = Message(event="test", project=None, title="Benchyard: a test", text=text, data={})
        delivery = self._outbox.post_to(target_id, message, held_seconds=600)
        self._outbox.settle(delivery.id, _attempt(delivery, time.time()), None)
        return self._outbox.newest(1, delivery.id + 1)[0]

    def notices(self, limit: int, cursor: str | None = None) -> Page[Notice]:
        return page(self._outbox.newest(limit + 1, number(cursor)), limit)

    def deliver_one(self, now: float) -> bool:
        """False if none is due."""
        if not (delivery := self._outbox.claim(now)):
            return False
        error, again_at = _attempt(delivery, now), None
        if error:
            _log.warning("notice %d, attempt %d: %s", delivery.id, delivery.attempts, error)
            if delivery.attempts <= len(RETRY_SECONDS):
                again_at = now + RETRY_SECONDS[delivery.attempts - 1]
        self._outbox.settle(delivery.id, error, again_at)
        return True


def _attempt(delivery: Delivery, now: float) -> str | None:
    try:
        if delivery.secret:
            return sending.send_webhook(delivery.url, delivery.secret, delivery.message, now)
        return sending.send_apprise(delivery.url, delivery.message)
    except Exception as error:
        # Its text or traceback might hold the URL.
        return f"sending failed: {type(error).__name__}"
