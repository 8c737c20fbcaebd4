"""The log of a service or a worker, as text or as JSON lines. Secrets are taken out of both."""

import io
import json
import logging
import os
import re
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from typing import override

from benchyard.data_folder import DataFolder
from benchyard.settings import Settings

_log = logging.getLogger("benchyard")
_USUAL = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_SECRETS = (
    # Up to the last @, since people leave passwords unescaped.
    (re.compile(r"(://)\S+@"), r"\1***@"),
    (re.compile(r"""(://[^\s?"']*\?)[^\s"']+"""), r"\1***"),
    (re.compile(r"""(?i)(bearer |(?:token|password)=)[^\s"']+"""), r"\1***"),
)


def start_logging(settings: Settings) -> Callable[[str], None]:
    """Gives the way to announce things. As text that is plain printing, sign-in link and all."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(settings))
    # Libraries' own chatter would drown ours, and holds whole URLs.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    _log.setLevel(settings.log_level.upper())
    if settings.log_format == "text":
        return lambda line: print(line, flush=True)
    # Or a log that cannot be written would say so to itself, without end.
    logging.raiseExceptions = False
    sys.stderr = _Strays()
    return _log.info


class _Formatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    @override
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, message = record.levelname.lower(), record.getMessage()
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        if self._settings.log_format == "text":
            return self._masked(f"{time} {level} {message}\n{trace}".rstrip())
        fields = {"time": time, "level": level, "logger": record.name, "message": message}
        fields |= {name: value for name, value in vars(record).items() if name not in _USUAL}
        fields |= {"exception": trace} if trace else {}
        return json.dumps(
            {
                x: y if isinstance(y, int | float) else self._masked(str(y))
                for x, y in fields.items()
            }
        )

    def _masked(self, text: str) -> str:
        # Looked up each time, as two of them are made after the log has begun.
        known = (
            *(x and x.get_secret_value() for x in (self._settings.token, self._settings.ray_token)),
            DataFolder(self._settings.data).token(),
            *map(os.environ.get, ("RAY_AUTH_TOKEN", "PGPASSWORD")),
        )
        for secret in filter(None, known):
            text = text.replace(str(secret), "***")
        for pattern, replacement in _SECRETS:
            text = pattern.sub(replacement, text)
        return text


class _Strays(io.TextIOBase):
    """Stands for standard error, so that last words and libraries' prints are records too."""

    _unended = ""

    @override
    def write(self, text: str) -> int:
        lines, _, self._unended = (self._unended + text).rpartition("\n")
        if lines.strip():
            logging.getLogger("stderr").error(lines)
        return len(text)

    @override
    def fileno(self) -> int:
        return 2
