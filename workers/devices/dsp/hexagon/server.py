"""The guest's own program: the loop that serves calls, and its counters.

QEMU's counters have 32 bits, which a kernel can use up in seconds. So a timer interrupts each call,
and every *tick* adds what has been counted since the last one to a 64-bit total.
"""

from __future__ import annotations

from signal import ITIMER_PROF

from benchyard.workers.devices.dsp.hexagon import protocol
from benchyard.workers.devices.dsp.hexagon.routines import LONG, RETURN, Program, Routine, Value

_COUNTERS = {"packets": 20, "hvx_instructions": 22}
"""QEMU's control registers, in the order of a reply."""
_READ_CONTROL = 0x6A00C000  # r0 = c0, with the register from bit 16
_REQUESTS, _REPLIES = 0, 1


def build() -> Program:
    program = Program()
    for name, size in {
        "greeting": protocol.GREETING.size,
        "request": protocol.REQUEST.size,
        "mailbox": protocol.MAILBOX_BYTES,
        "reply": protocol.REPLY.size,
        "last_counts": 4 * len(_COUNTERS),
        "timer_on": 16,
        "timer_off": 16,
    }.items():
        program.data(name, [0] * (size // 4))
    for name, register in _COUNTERS.items():
        program.encoded(f"read_{name}", [_READ_CONTROL | register << 16, RETURN])
    program.encoded("nothing", [RETURN])
    program.routine("version").give(protocol.ARCHITECTURE)
    _tick(program.routine("tick"))
    _serve(program.routine("_start"))
    return program


def _tick(code: Routine) -> None:
    """It must compare nothing: QEMU 7.2 does not restore the predicates after a signal."""
    reply = code.address_of("reply")
    code.memory(reply + 4).value += 1
    for index, name in enumerate(_COUNTERS):
        now = code.call(f"read_{name}")
        last = code.memory(code.address_of("last_counts") + 4 * index)
        code.memory(reply + 8 * (index + 1), LONG).value += (now - last.value).convert("zext", LONG)
        last.value = now
    code.give()


def _serve(code: Routine) -> None:
    greeting, request, reply = map(code.address_of, ("greeting", "request", "reply"))
    for index, name in enumerate(protocol.EXPORTS):
        code.memory(greeting + 4 * index).value = code.address_of(name)
    code.call("sys_write", _REPLIES, greeting, protocol.GREETING.size)

    def has_request() -> Value:
        size = protocol.REQUEST.size
        return code.call("sys_read", _REQUESTS, request, size).equals(size)

    with code.repeat_while(has_request):
        function, microseconds, payload_bytes, *arguments = (
            code.memory(request + offset).value for offset in range(0, protocol.REQUEST.size, 4)
        )
        code.call("sys_read", _REQUESTS, code.address_of("mailbox"), payload_bytes)
        # A struct itimerval: the interval and then the first wait, as seconds and microseconds.
        for offset in (4, 12):
            code.memory(code.address_of("timer_on") + offset).value = microseconds

        code.call("tick")
        for offset in range(0, protocol.REPLY.size, 4):
            code.memory(reply + offset).value = 0
        code.call("sys_setitimer", ITIMER_PROF, code.address_of("timer_on"), 0)
        code.memory(reply).value = code.call(function, *arguments)
        code.call("sys_setitimer", ITIMER_PROF, code.address_of("timer_off"), 0)
        code.call("tick")
        code.call("sys_write", _REPLIES, reply, protocol.REPLY.size)
    code.give(code.call("sys_exit_group", 0))
