"""Jobs are shown to people who may not run them, and pasted into tickets. Secrets stay behind."""

import re
from typing import Any

from benchyard.workers.sources.git import without_credentials

_SECRET_NAME = re.compile(
    "token|secret|pass|pwd|credential|auth|cookie|private|key$", re.IGNORECASE
)
_WEB = re.compile("https?://", re.IGNORECASE)
_PASSWORD = re.compile(r"://[^/\s@:]*:[^/\s]*@")


def masked(document: Any, is_env: bool = False) -> Any:
    """Without credentials in URLs, and with `***` for each variable that looks like a secret."""
    if isinstance(document, dict):
        return {
            key: "***" if is_env and _SECRET_NAME.search(key) else masked(value, key == "env")
            for key, value in document.items()
        }
    if isinstance(document, list):
        return [masked(each) for each in document]
    if not isinstance(document, str):
        return document
    return without_credentials(_PASSWORD.sub("://", _WEB.sub(lambda x: x[0].lower(), document)))


def unmasked(new: Any, old: Any, shown: Any) -> Any:
    """`shown` is `old`, masked. What `new` has just as it was shown gets its old value back."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {x: unmasked(value, old.get(x), shown.get(x)) for x, value in new.items()}
    if isinstance(new, list) and isinstance(old, list):
        return [unmasked(x, old[i], shown[i]) if old[i:] else x for i, x in enumerate(new)]
    return old if isinstance(new, str) and new == shown else new
