"""Which addresses a process and its descendants try, whether they reach them or not."""

import ipaddress
import re

STRACE = [
    *("strace", "-f", "--seccomp-bpf", "-qq", "-s", "0", "-e", "signal=none"),
    *("-e", "trace=connect,bind,sendto,sendmsg,sendmmsg"),
]
_CALL = re.compile(r'(\w+)\(.*_port=htons\((\d+)\).*?inet_\w+\((?:AF_INET6, )?"([^"]+)"')


def address(text):
    found = ipaddress.ip_address(text)
    return getattr(found, "ipv4_mapped", None) or found


def strays(trace, *own):
    """Name lookups, and calls to anything but loopback and the `own` addresses."""
    calls = _CALL.findall(trace.read_text())
    assert {"bind", "connect"} <= {call for call, _, _ in calls}
    return [
        (call, port, text)
        for call, port, text in calls
        if port == "53" or not (address(text).is_loopback or str(address(text)) in own)
    ]
