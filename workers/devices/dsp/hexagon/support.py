"""The library that every kernel is linked with: what compilers and Halide's runtime call."""

from __future__ import annotations

import mmap
import signal

from benchyard.workers.devices.dsp.hexagon import arithmetic, double_arithmetic
from benchyard.workers.devices.dsp.hexagon.protocol import VECTOR_BYTES
from benchyard.workers.devices.dsp.hexagon.routines import (
    BYTE,
    LONG,
    RETURN,
    WORD,
    Program,
    Routine,
    Value,
)

_MESSAGES = 2
_ERRORS_FROM = -4095
"""A system call's failure is a small negative number."""

_STORE_PAIR = 0xA7DEE000  # memd(r30 + #-2048) = r1:0, with the pair from bit 8
_LOAD_PAIR = 0x97DEE000  # r1:0 = memd(r30 + #-2048), with the offset from bit 5
_DEALLOCATE_FRAME = 0x901EC01E
_COPY_LINK_TO_R28 = 0x707FC01C  # r28 = r31
_JUMP_TO_R28 = 0x529CC000


def build() -> Program:
    program = Program()
    arithmetic.define(program)
    double_arithmetic.define(program)
    _copying(program)
    _heap(program)
    _messages(program)
    _register_spills(program)
    for name in ("qurt_hvx_lock", "qurt_hvx_unlock", "getenv", "atoi"):
        program.routine(name).give(0)
    return program


def _copying(program: Program) -> None:
    for name in ("memcpy", "__hexagon_memcpy_likely_aligned_min32bytes_mult8bytes"):
        _fill(program.routine(name, WORD, WORD, WORD), copies=True)
    _fill(program.routine("memset", WORD, WORD, WORD), copies=False)

    code = program.routine("memmove", WORD, WORD, WORD)
    target, source, size = code.arguments
    with code.when(target - source >= size):
        code.give(code.call("memcpy", target, source, size))
    left = code.variable(size)
    with code.repeat_while(lambda: left.value.differs(0)):
        left.value -= 1
        code.memory(target + left.value, BYTE).value = code.memory(source + left.value, BYTE).value
    code.give(target)


def _fill(code: Routine, copies: bool) -> None:
    """Eight bytes at a step where the addresses allow it, and then the rest."""
    target, source, size = code.arguments
    repeated = (source & 0xFF).convert("zext", LONG) * 0x0101010101010101
    done = code.variable(0)

    def advance(step: int, until: Value) -> None:
        holds = LONG if step == 8 else BYTE
        with code.repeat_while(lambda: done.value < until):
            code.memory(target + done.value, holds).value = (
                code.memory(source + done.value, holds).value
                if copies
                else repeated.convert("trunc", holds)
            )
            done.value += step

    with code.when(((target | source if copies else target) & 7).equals(0)):
        advance(8, size & -8)
    advance(1, size)
    code.give(target)


def _heap(program: Program) -> None:
    """Each block is a mapping of its own, so its cost never depends on earlier calls."""
    for name in ("malloc", "HAP_request_VTCM", "halide_malloc"):
        code = program.routine(name, *[WORD] * (1 + name.startswith("halide")))
        wanted = code.arguments[-1]
        # One vector before it holds its size. Halide may read one vector past it.
        size = wanted + 2 * VECTOR_BYTES
        access, flags = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
        with code.when(size < wanted):
            code.give(0)
        block = code.call("sys_mmap2", 0, size, access, flags, -1, 0)
        with code.when(block >= _ERRORS_FROM):
            code.give(0)
        code.memory(block).value = size
        code.give(block + VECTOR_BYTES)
    for name in ("free", "HAP_release_VTCM", "halide_free"):
        code = program.routine(name, *[WORD] * (1 + name.startswith("halide")))
        with code.when(code.arguments[-1].differs(0)):
            block = code.arguments[-1] - VECTOR_BYTES
            code.call("sys_munmap", block, code.memory(block).value)
        code.give()


def _messages(program: Program) -> None:
    code = program.routine("strlen", WORD)
    (text,), length = code.arguments, code.variable(0)
    with code.repeat_while(lambda: code.memory(text + length.value, BYTE).value.differs(0)):
        length.value += 1
    code.give(length.value)

    for name in ("halide_print", "halide_error"):
        code = program.routine(name, WORD, WORD)
        _, text = code.arguments
        code.give(code.call("sys_write", _MESSAGES, text, code.call("strlen", text)))

    code = program.routine("abort")
    code.give(code.call("sys_kill", code.call("sys_getpid"), signal.SIGABRT))


def _register_spills(program: Program) -> None:
    """Below -O3, LLVM saves and restores r16 upwards by calling these."""
    for last in range(17, 28, 2):
        # The pairs lie below the frame pointer, and an offset counts in steps of eight bytes.
        slots = {first: 255 - (first - 16) // 2 for first in range(16, last, 2)}
        saves = [_STORE_PAIR | first << 8 | slot for first, slot in slots.items()]
        loads = [_LOAD_PAIR | slot << 5 | first for first, slot in slots.items()]
        program.encoded(f"__save_r16_through_r{last}", [*saves, RETURN])
        program.encoded(
            f"__restore_r16_through_r{last}_and_deallocframe", [*loads, _DEALLOCATE_FRAME, RETURN]
        )
        program.encoded(
            f"__restore_r16_through_r{last}_and_deallocframe_before_tailcall",
            [*loads, _COPY_LINK_TO_R28, _DEALLOCATE_FRAME, _JUMP_TO_R28],
        )
