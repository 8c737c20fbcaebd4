"""What the host and the guest agree on.

The guest does one thing: it reads a request, calls the function at the address given, and replies
with the result and the counters. The host has it make system calls to map memory and load code.
"""

from __future__ import annotations

import select
import struct

TRIPLE = "hexagon-unknown-elf"
ARCHITECTURE = 66
"""The newest that QEMU 7.2 runs."""
VECTOR_BYTES = 128
PAGE_BYTES = 64 * 1024

SYSTEM_CALLS = {
    "openat": 56,
    "close": 57,
    "read": 63,
    "write": 64,
    "exit_group": 94,
    "setitimer": 103,
    "kill": 129,
    "rt_sigaction": 134,
    "getpid": 172,
    "munmap": 215,
    "mmap2": 222,
}
"""Linux's generic numbers."""

EXPORTS = ("mailbox", "nothing", "version", "tick", *(f"sys_{name}" for name in SYSTEM_CALLS))
GREETING = struct.Struct(f"<{len(EXPORTS)}I")
"""Their addresses, which the guest sends as it starts."""

ARGUMENT_WORDS = 24
REQUEST = struct.Struct(f"<III{ARGUMENT_WORDS}I")
"""The function, the microseconds between ticks, the payload's bytes, and the arguments."""
MAILBOX_BYTES = select.PIPE_BUF - REQUEST.size
"""A request's payload is put in the mailbox. Together they cross a pipe in one piece."""

REPLY = struct.Struct("<IIQQ")
"""The result, the ticks, the packets and the HVX instructions."""
