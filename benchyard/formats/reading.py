"""From the files that someone sends to their cases, by whichever format knows each."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import Protocol

from benchyard.errors import BenchyardError, InvalidInput
from benchyard.formats import soundness
from benchyard.formats.imported import Imported
from benchyard.formats.result_file import ResultFile
from benchyard.formats.unpacking import unpack
from benchyard.spelling import unknown


class Format(Protocol):
    """What an entry point of the group `benchyard.formats` names, usually a module.

    It may also have `accompanies(file) -> bool`, true of files that only describe its results.
    """

    def recognises(self, file: ResultFile) -> bool: ...

    def parse(self, file: ResultFile) -> Imported: ...


def format_names() -> list[str]:
    return sorted({each.name for each in entry_points(group="benchyard.formats")})


@cache
def _formats() -> dict[str, Format]:
    plugins = entry_points(group="benchyard.formats")
    return {name: plugins[name].load() for name in format_names()}


def read_files(files: Mapping[str, bytes], format: str | None = None) -> list[Imported]:
    """One Imported for each result file, in the order of their paths, or InvalidInput or TooLarge.

    Keys are relative paths. A value may be gzip, or a tar or zip of more files.
    """
    formats = _formats()
    if format is not None:
        if format not in formats:
            raise InvalidInput(("format", unknown("format", format, formats)))
        formats = {format: formats[format]}
    folder: dict[str, ResultFile] = {}
    for path, content in sorted(unpack(files).items()):
        folder[path] = ResultFile(content, path, folder)
    found = []
    cases = 0
    for file in folder.values():
        # A copy, so that each file's text and JSON are let go once it is read.
        if imported := _read(ResultFile(file.content, file.path, folder), formats):
            found.append(imported)
            cases += len(imported.cases)
            soundness.check_count(cases)
    if not cases:
        raise InvalidInput((next(iter(files), "") or "file", "it holds no results"))
    return found


def _read(file: ResultFile, formats: Mapping[str, Format]) -> Imported | None:
    what = "this file"
    try:
        if any(each.accompanies(file) for each in formats.values() if hasattr(each, "accompanies")):
            return None
        name = _recognise(file, formats)
        what = f"this file as {name}"
        imported = formats[name].parse(file)
        imported.format, imported.path = name, file.path
        soundness.check(imported)
    except BenchyardError:
        raise
    except KeyError as error:
        raise file.refusal(f"cannot read {what}: {error} is missing or unknown") from None
    except Exception as error:  # Readers trust a file's shape, and leave the rest to this.
        cause = str(error)[:300].encode(errors="replace").decode().replace("\0", "\\0")
        if isinstance(error, TypeError | AttributeError):
            cause = f"a value is of the wrong kind ({cause})"
        raise file.refusal(f"cannot read {what}: {cause}") from None
    return imported


def _recognise(file: ResultFile, formats: Mapping[str, Format]) -> str:
    if not file.text.strip():
        raise file.refusal("the file is empty")
    names = [name for name, each in formats.items() if each.recognises(file)]
    if len(names) > 1:
        raise file.refusal(f"it could be {' or '.join(names)}: name the format")
    if names:
        return names[0]
    if file.document is None and re.search(r'\n[{\[](?: *$|["{])', file.text, re.MULTILINE):
        raise file.refusal("other text stands before its JSON: give the JSON a file of its own")
    if len(formats) == 1:
        raise file.refusal(f"not a result file of the format {next(iter(formats))}")
    raise file.refusal(
        f"not a result file of a known format ({', '.join(formats)}); "
        "a plain CSV needs the columns benchmark and value"
    )
