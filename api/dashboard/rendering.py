"""The templates, and the words that they may use."""

import functools
import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pydantic_core import to_json

from benchyard.api.dashboard import forges
from benchyard.models import remarks, wording

STATIC = Path(__file__).with_name("static")


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def compile_templates() -> None:
    for name in _environment().list_templates():
        _environment().get_template(name)


def url(path: str, /, **query: Any) -> str:
    stated = {name: value for name, value in query.items() if value not in (None, "", [])}
    return f"{path}?{urlencode(stated, doseq=True)}" if stated else path


@functools.cache
def _static(name: str) -> str:
    return url(f"/static/{name}", v=hashlib.sha256((STATIC / name).read_bytes()).hexdigest()[:12])


def _moment(time: datetime | None) -> Markup:
    """In UTC, until a script puts it in the viewer's zone."""
    if time is None:
        return Markup()
    time = time.astimezone(UTC)
    return Markup(f'<time datetime="{time:%FT%T}Z">{time:%F %H:%M} UTC</time>')


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    words = (
        *(wording.assignments, wording.break_even_in_words, wording.case_name, wording.counted),
        *(wording.commit_range, wording.differences_in_words, wording.duration, wording.interval),
        *(wording.quantity, wording.ratio_in_words, wording.tally, wording.crossing_in_words),
        wording.change_in_words,
        *(remarks.lead_metric, remarks.rate_of),
        *(remarks.cautions, remarks.share_in_words, forges.commit_url, forges.range_url, url),
    )
    environment.globals |= {word.__name__: word for word in words}
    environment.globals |= {"static": _static, "moment": _moment, "offline": False}
    environment.tests["rated"] = lambda result: remarks.rate_of(result) is not None
    environment.policies["json.dumps_function"] = lambda x, **_: to_json(x).decode()
    return environment
