"""Which requests may go through a proxy that the environment names."""

from urllib.parse import urlsplit


def may_use_proxy(url: str) -> bool:
    """Not those to this machine: a proxy would see their secrets, and reach its own host."""
    return urlsplit(url).hostname not in ("127.0.0.1", "localhost", "::1")
