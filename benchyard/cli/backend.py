"""Where a command's work is done: by the service if there is one, else on the data folder."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from benchyard.settings import load_settings

if TYPE_CHECKING:
    from benchyard.cli.local import Local
    from benchyard.client import Client

    Backend = Client | Local


@contextmanager
def backend() -> Iterator[Backend]:
    settings = load_settings()
    chosen: Backend
    if url := settings.service_url():
        from benchyard.client import Client

        chosen = Client(url)
    else:
        from benchyard.cli.local import Local

        chosen = Local(settings)
    with closing(chosen):
        yield chosen
