"""One attempt to deliver a message. A target's URL is a secret, so no error or log may hold it."""

import base64
import hmac
import logging
import re
from typing import Any

from benchyard.orchestrator.notices.messages import Message
from benchyard.proxies import may_use_proxy

SECRET_PREFIX = "whsec_"
_TIMEOUT_SECONDS = 15
_MENTION = re.compile(r"(?<=@)(?=everyone|here|channel|all|room)|(?<=<)(?=[@!])")


def is_apprise_url(url: str) -> bool:
    return len(_apprise(url)) == 1


def send_apprise(url: str, message: Message) -> str | None:
    """The error, if there is one."""
    # A commit's subject must not ring everyone's phone, or start another header of a mail.
    title, body = (
        _MENTION.sub("\u200b", x) for x in (" ".join(message.title.split()), message.text)
    )
    delivered = _apprise(url).notify(body=body, title=title, body_format="text")
    return None if delivered else "the service could not be reached, or refused it"


def send_webhook(url: str, secret: str, message: Message, now: float) -> str | None:
    """Signed as the Standard Webhooks specification says."""
    import httpx2

    _silence("httpx2", "httpcore2")
    body, time = message.model_dump_json().encode(), str(int(now))
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, b".".join((message.id.encode(), time.encode(), body)), "sha256")
    headers = {
        "content-type": "application/json",
        "webhook-id": message.id,
        "webhook-timestamp": time,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    try:
        options: dict[str, Any] = {"timeout": _TIMEOUT_SECONDS, "trust_env": may_use_proxy(url)}
        # Streamed, so that its answer is never read.
        with httpx2.stream("POST", url, content=body, headers=headers, **options) as response:
            return None if response.is_success else f"it answered {response.status_code}"
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        return f"it could not be reached: {type(error).__name__}"


def _apprise(url: str) -> Any:
    import apprise

    _silence("apprise", "urllib3", "requests_oauthlib")
    sender = apprise.Apprise(asset=apprise.AppriseAsset(app_id="Benchyard", async_mode=False))
    sender.add(url)
    return sender


def _silence(*names: str) -> None:
    for logger in map(logging.getLogger, names):
        logger.propagate, logger.handlers = False, [logging.NullHandler()]
