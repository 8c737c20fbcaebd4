"""Gzip, tar and zip, opened in memory and within the limit."""

import gzip
import io
import posixpath
import re
import tarfile
import zipfile
from collections.abc import Iterator, Mapping
from typing import IO

from benchyard import limits
from benchyard.errors import BenchyardError, InvalidInput, TooLarge

MOST_FILES = 100_000
_DEEPEST = 4
"""Enough for a gzipped file in a gzipped tar, sent in a tar."""
_LEFT_BY_DESKTOPS = {"__MACOSX", "Thumbs.db", "desktop.ini"}


def unpack(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Every file by its path. What an archive holds lies under the archive's own path."""
    _check_size(sum(map(len, files.values())))
    unpacker = _Unpacker()
    for path, content in files.items():
        if len(files) == 1 or not _hidden(path):
            unpacker.add(path and posixpath.normpath(path), content, 0)
    _check_size(sum(map(len, unpacker.files.values())))
    return unpacker.files


def _check_size(size: int) -> None:
    if size > limits.IMPORT_BYTES:
        raise TooLarge(
            f"an import holds at most {limits.IMPORT_BYTES // 2**20} MiB, also once unpacked"
        )


def _hidden(path: str) -> bool:
    """Only a file's own name counts, since results are often kept in `.benchmarks` or `.asv`."""
    parts = path.split("/")
    return parts[-1].startswith(".") or not {".git", *_LEFT_BY_DESKTOPS}.isdisjoint(parts)


class _Unpacker:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._inflated_bytes = 0
        self._entries = 0

    def add(self, path: str, content: bytes, depth: int) -> None:
        place = path or "file"
        if re.search("[\0\ud800-\udfff]", path):
            raise InvalidInput((ascii(path), "a file's name must be UTF-8, without NUL"))
        if content.startswith(b"\x1f\x8b\x08"):
            kind, members = "gzip", self._gzip(content)
        elif content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            kind, members = "zip", self._zip(content)
        elif content[257:263] in (b"ustar\0", b"ustar "):
            kind, members = "tar", self._tar(content)
        elif self.files.setdefault(path, content) != content:
            raise InvalidInput((place, "two files have this name"))
        else:
            return
        if depth > _DEEPEST:
            raise InvalidInput((place, "archives lie too deep inside each other"))
        try:
            for name, inner in members:
                inner_path = posixpath.normpath(f"{path}/{name}").lstrip("/") if name else path
                self.add(inner_path, inner, depth + 1)
        except BenchyardError:
            raise
        except Exception as error:  # These libraries raise a dozen kinds between them.
            raise InvalidInput((place, f"cannot unpack this {kind}: {error}")) from None

    def _gzip(self, content: bytes) -> Iterator[tuple[str, bytes]]:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as stream:
            yield "", self._inflate(stream)

    def _zip(self, content: bytes) -> Iterator[tuple[str, bytes]]:
        if not zipfile.is_zipfile(io.BytesIO(content)):
            raise ValueError("it is cut short")
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if "[Content_Types].xml" in archive.namelist():
                raise ValueError("it is a workbook or another Office file; save it as CSV")
            for member in archive.infolist():
                self._count_entry()
                name = member.filename.replace("\\", "/")
                if name.endswith("/") or _hidden(name):
                    continue
                # The library inflates the other methods without regard to a limit.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError(f"{name!r} is not compressed with deflate")
                with archive.open(member) as stream:
                    yield name, self._inflate(stream)

    def _tar(self, content: bytes) -> Iterator[tuple[str, bytes]]:
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
            for member in archive:
                self._count_entry()
                end = member.offset_data + member.size
                if member.size < 0 or end > len(content):
                    raise ValueError("it is cut short")
                if member.isdir() or _hidden(member.name):
                    continue
                if not member.isfile() or member.issparse():
                    raise ValueError(f"{member.name!r} is a link or another special file")
                yield member.name, content[member.offset_data : end]
            # The library takes a cut between two members for the end.
            if not content.startswith(bytes(2 * tarfile.BLOCKSIZE), archive.offset):
                raise ValueError("it is cut short or damaged")

    def _inflate(self, stream: IO[bytes] | gzip.GzipFile) -> bytes:
        content = stream.read(limits.IMPORT_BYTES - self._inflated_bytes + 1)
        self._inflated_bytes += len(content)
        _check_size(self._inflated_bytes)
        return content

    def _count_entry(self) -> None:
        self._entries += 1
        if self._entries > MOST_FILES:
            raise TooLarge(f"an import holds at most {MOST_FILES:,} files")
