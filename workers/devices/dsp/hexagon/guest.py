"""The host's handle on the guest process: a queue of calls, and what each one cost."""

from __future__ import annotations

import os
import resource
import signal
import struct
import subprocess
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from benchyard.errors import Refused
from benchyard.workers.devices.dsp.device import DspError
from benchyard.workers.devices.dsp.hexagon import protocol
from benchyard.workers.runner.system_calls import memfd_create

TICK_MICROSECONDS = 50_000
"""Of processor time. To wrap between two ticks, QEMU would have to run 85 packets a nanosecond."""
_MOST_UNANSWERED = 64
"""Their replies fit into the smallest pipe, so the guest never waits for the host."""
_LIKELY_CAUSES = {
    signal.SIGSEGV: ": the kernel reached outside its buffers, or wrote to a read-only one",
    signal.SIGBUS: ": the kernel used an address that is not aligned for its type",
    signal.SIGILL: f": the kernel has an instruction that a V{protocol.ARCHITECTURE} lacks",
}


class Reply(NamedTuple):
    result: int
    packets: int
    """From the function's first packet to its return."""
    hvx_instructions: int


class Guest:
    def __init__(self, emulator: str, server: Path) -> None:
        self._messages = os.fdopen(memfd_create("messages"), "r+b", buffering=0)
        self._waiting: deque[Callable[[Reply], object] | None] = deque()
        # With no environment, since QEMU takes options from it.
        self._process = subprocess.Popen(
            [emulator, server],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._messages,
            bufsize=0,
            env={},
        )
        self.pid = self._process.pid
        # QEMU would leave a crashed guest's memory in the user's folder.
        resource.prlimit(self.pid, resource.RLIMIT_CORE, (0, 0))
        self.symbols = dict(zip(protocol.EXPORTS, self._receive(protocol.GREETING), strict=True))
        self.mailbox = self.symbols["mailbox"]
        self._call_packets = self._tick_packets = 0
        self._calibrate()

    def _calibrate(self) -> None:
        """Count what the server and a tick add to a call, so that both can be taken off."""
        # A struct sigaction: the handler, then no flags and no mask.
        action = struct.pack("<I28x", self.symbols["tick"])
        self.system_call("rt_sigaction", signal.SIGPROF, self.mailbox, 0, 8, payload=action)

        def packets(name: str, *arguments: int) -> int:
            return self.call(self.request(self.symbols[name], arguments, tick=0)).packets

        tick = packets("sys_kill", self.pid, signal.SIGPROF) - packets("sys_kill", self.pid, 0)
        if tick <= 0:
            raise DspError("this qemu-hexagon does not count packets")
        self._call_packets = packets("nothing") - 1
        self._tick_packets = tick

    @staticmethod
    def request(
        function: int, arguments: Sequence[int], payload: bytes = b"", tick: int | None = None
    ) -> bytes:
        if len(arguments) > protocol.ARGUMENT_WORDS or len(payload) > protocol.MAILBOX_BYTES:
            raise Refused(
                f"a call to the DSP takes {protocol.ARGUMENT_WORDS} words of arguments, or "
                f"{protocol.MAILBOX_BYTES} bytes that describe a pipeline's, and this has more"
            )
        words = [each % 2**32 for each in arguments]
        words += [0] * (protocol.ARGUMENT_WORDS - len(words))
        microseconds = TICK_MICROSECONDS if tick is None else tick
        return protocol.REQUEST.pack(function, microseconds, len(payload), *words) + payload

    def submit(self, request: bytes, on_reply: Callable[[Reply], object] | None = None) -> None:
        if len(self._waiting) >= _MOST_UNANSWERED:
            self.take_reply()
        assert self._process.stdin
        try:
            self._process.stdin.write(request)
        except BrokenPipeError:
            raise self._crash() from None
        self._waiting.append(on_reply)

    def take_reply(self) -> Reply:
        """Wait for the oldest call."""
        result, ticks, packets, hvx_instructions = self._receive(protocol.REPLY)
        # The server ends each call with a tick of its own, which is part of its cost.
        packets -= self._call_packets + (ticks - 1) * self._tick_packets
        reply = Reply(result, packets, hvx_instructions)
        if on_reply := self._waiting.popleft():
            on_reply(reply)
        return reply

    def call(self, request: bytes) -> Reply:
        self.submit(request)
        while len(self._waiting) > 1:
            self.take_reply()
        return self.take_reply()

    def system_call(self, name: str, *arguments: int, payload: bytes = b"") -> int:
        result = self.call(self.request(self.symbols[f"sys_{name}"], arguments, payload)).result
        if (error := 2**32 - result) < 4096:
            raise DspError(f"the DSP's {name} failed: {os.strerror(error)}")
        return result

    def take_messages(self) -> str:
        """What kernels and QEMU have printed. Call it while no kernel runs."""
        self._messages.seek(0)
        text = self._messages.readall().decode(errors="replace").strip()
        self._messages.seek(0)
        self._messages.truncate()
        return text

    def close(self) -> None:
        with self._process, self._messages:
            self._process.kill()
            if text := self.take_messages():
                print(text)

    def _receive(self, form: struct.Struct) -> tuple[int, ...]:
        assert self._process.stdout
        message = self._process.stdout.read(form.size)
        if len(message) < form.size:
            raise self._crash()
        return form.unpack(message)

    def _crash(self) -> DspError:
        status = self._process.wait()
        ending = f"exited with status {status}"
        if status < 0:
            cause = signal.Signals(-status)
            ending = f"was ended by {cause.name}{_LIKELY_CAUSES.get(cause, '')}"
        return DspError(f"the DSP {ending}\n{self.take_messages()[-2000:]}".strip())
