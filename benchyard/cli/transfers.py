"""`import`, `export` and `report`."""

import io
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from benchyard import limits
from benchyard.cli.backend import backend
from benchyard.cli.output import harmless, print_json
from benchyard.cli.times import read_time
from benchyard.errors import BenchyardError, InvalidInput, TooLarge
from benchyard.models import ExportQuery, ImportOptions
from benchyard.models.wording import tally


def import_files(
    paths: Sequence[Path], stated: Mapping[str, Any], times: Mapping[str, str], as_json: bool
) -> None:
    read = {name: read_time(name, text) for name, text in times.items()}
    options = ImportOptions.read({**stated, **read})
    try:
        with _as_one_file(paths) as file, backend() as yard:
            job = yard.import_file(file, options)
            results = yard.results(job.id) if as_json else []
    except OSError as error:
        raise BenchyardError(f"{error.filename}: {error.strerror}") from None
    except InvalidInput as error:
        if len(paths) == 1 and not paths[0].is_dir():
            raise BenchyardError(f"{paths[0]}: {str(error).removeprefix('file: ')}") from None
        raise
    if as_json:
        print_json({"job": job, "results": results})
        return
    if job.repeated:
        print(f"Stored before, and not again: {job.repeated} of the results.")
    print(harmless(f"Job {job.id} in the project {job.project} has them: {tally(job)}."))
    print(f"See `benchyard jobs {job.id}` and `benchyard history`.")


@contextmanager
def _as_one_file(paths: Sequence[Path]) -> Iterator[IO[bytes]]:
    if len(paths) == 1 and paths[0].is_file():
        with paths[0].open("rb") as file:
            yield file
        return
    with tempfile.TemporaryFile() as packed:
        if len(paths) == 1 and not paths[0].is_dir():
            packed.write(_content(paths[0]))
        else:
            _pack(paths, packed)
        yield packed


def _pack(paths: Sequence[Path], packed: IO[bytes]) -> None:
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path in paths:
            for each in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
                if ".git" in each.relative_to(path).parts:
                    continue
                member, content = tarfile.TarInfo(str(each)), _content(each)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
                if packed.tell() > limits.IMPORT_BYTES:
                    raise TooLarge(f"an import may have {limits.IMPORT_BYTES // 2**20} MiB")


def _content(path: Path) -> bytes:
    with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
        return file.read(limits.IMPORT_BYTES + 1)


def export(format: str, project: str | None, job: int | None, output: Path | None) -> None:
    if format == "full" and (job or (not output and sys.stdout.isatty())):
        raise BenchyardError("a full export is of a project or of all, and goes into a file")
    # Nothing is written until all of it is there.
    with backend() as yard, tempfile.TemporaryFile() as whole:
        if format == "full":
            yard.export_fully(whole, project)
        else:
            yard.export(whole, ExportQuery.read({"format": format, "project": project, "job": job}))
        whole.seek(0)
        _write(whole, output)


def report(job: int, output: Path) -> None:
    with backend() as yard:
        page = io.BytesIO(yard.report(job).encode())
    if output == Path("-"):
        _write(page, None)
    else:
        _write(page, output)
        print(output)


def _write(content: IO[bytes], output: Path | None) -> None:
    try:
        with output.open("wb") if output else sys.stdout.buffer as file:
            shutil.copyfileobj(content, file)
    except BrokenPipeError:
        return
    except OSError as error:
        raise BenchyardError(f"cannot write to {output}: {error.strerror}") from None
