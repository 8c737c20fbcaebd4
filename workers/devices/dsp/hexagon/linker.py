"""Object files to the guest's executable, and to images that it can map. All are cached."""

from __future__ import annotations

import functools
import hashlib
import importlib
import re
import subprocess
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from benchyard.definition import skip
from benchyard.errors import Refused
from benchyard.workers.devices.compilation import build_once
from benchyard.workers.devices.dsp.hexagon.protocol import ARCHITECTURE, PAGE_BYTES

COMPILE_WITH = f"clang --target=hexagon -mv{ARCHITECTURE} -mhvx -G0 -O2 -c"
_HEXAGON_OBJECT = re.compile(rb"\x7fELF\x01\x01.{10}\x01\x00\xa4\x00|!<arch>\n", re.DOTALL)

# An image is mapped as it is. Its first word is its function's address. Data has pages of its own,
# since a write to a page of code makes QEMU translate that code again. `.end` puts that data
# into the file even if it is all zeros.
_SCRIPT = """
ENTRY({function})
SECTIONS {{
    . = {address};
    .text : {{ LONG({function}) *(.text .text.* .plt) }}
    .rodata : {{ *(.rodata .rodata.*) }}
    .got : {{ *(.got .got.plt) }}
    .init_array : {{ KEEP(*(.init_array* .ctors*)) }}
    ASSERT(SIZEOF(.init_array) == 0, "the DSP runs no static constructors")
    .data ALIGN({page}) : {{ *(.data .data.* .sdata* .sbss* .bss .bss.* COMMON) }}
    .end : {{ LONG(0) }}
    /DISCARD/ : {{ *(.fini_array* .eh_frame*) }}
}}
"""


class Linker:
    def __init__(self, program: str, cache: Path) -> None:
        self._program, self._folder = program, cache / "hexagon"

    def server(self) -> Path:
        path = self._path("server", _own_digest())
        build_once(path, lambda partial: self._link(partial, self._own_object("server")))
        return path

    def image(
        self, objects: Sequence[Path], function: str, address: int, after: Sequence[Path] = ()
    ) -> Path:
        """The support library replaces what the objects in `after` define."""
        if not re.fullmatch(r"[A-Za-z_]\w*", function, re.ASCII):
            raise Refused(f"{function!r} is not the name of a C function")
        script = _SCRIPT.format(function=f'"{function}"', address=address, page=PAGE_BYTES)

        def link(partial: str) -> None:
            with tempfile.NamedTemporaryFile("w", suffix=".ld") as file:
                print(script, file=file, flush=True)
                inputs = *objects, self._own_object("support"), *after
                self._link(partial, "--oformat=binary", f"--script={file.name}", *inputs)

        path = self._path("image", _own_digest(), script.encode(), *map(_read, (*objects, *after)))
        build_once(path, link)
        return path

    def _own_object(self, name: str) -> Path:
        def emit(partial: str) -> None:
            program = importlib.import_module(f"{__package__}.{name}").build()
            Path(partial).write_bytes(program.object_code())

        path = self._path(f"{name}.o", _own_digest())
        build_once(path, emit)
        return path

    def _link(self, output: str, *arguments: str | Path) -> None:
        command = [self._program, "-static", "--gc-sections", "--threads=1", "-o", output]
        done = subprocess.run(
            [*command, *arguments], capture_output=True, text=True, errors="replace", check=False
        )
        if done.returncode:
            raise Refused(
                f"the kernel does not link for the DSP, which has no C library, no maths library "
                f"and no small-data section (`{COMPILE_WITH}`):\n{done.stderr.strip()[:2000]}"
            )

    def _path(self, name: str, *contents: bytes) -> Path:
        digest = hashlib.sha256(b"".join(hashlib.sha256(each).digest() for each in contents))
        return self._folder / f"{digest.hexdigest()[:32]}.{name}"


def _read(path: Path) -> bytes:
    contents = path.read_bytes()
    if not _HEXAGON_OBJECT.match(contents):
        raise Refused(f"{path} is not a Hexagon object file or archive; use `{COMPILE_WITH}`")
    return contents


@functools.cache
def _own_digest() -> bytes:
    """Of this package and its compiler, as either may change what the support library costs."""
    if not find_spec("llvmlite"):
        skip("dsp:hexagon needs llvmlite in the benchmark's environment")
    import llvmlite

    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(sources + llvmlite.__version__.encode()).digest()
