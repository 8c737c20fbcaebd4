"""Machines made of namespaces: each has its own address, disk and core locks.

They hang on one bridge, with no route to anywhere else. All of it lives inside one `unshare`.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests import needs
from tests.machine import COMMAND
from tests.processes import ROOT, eventually

ISOLATED = [
    *("unshare", "--map-root-user", "--net", "--mount"),
    *("--pid", "--fork", "--kill-child", "--mount-proc"),
]
BRIDGE_ADDRESS = "10.77.0.1"
TOKEN = "for the test"
PLUGIN = str(Path(__file__).with_name("plugin"))


def isolated(module, *arguments):
    """The command that runs one of these modules in there. The shell reaps orphans, as init."""
    python = [sys.executable, "-m", f"tests.cluster.{module}", *map(str, arguments)]
    return [*ISOLATED, "sh", "-c", 'cd "$0" && "$@"; exit $?', str(ROOT), *python]


def run(*command):
    subprocess.run([*map(str, command)], check=True, stdout=subprocess.DEVNULL, timeout=60)


def make_bridge():
    assert list(psutil.net_if_addrs()) in ([], ["lo"]), "this must run in a namespace of its own"
    run("ip", "link", "set", "lo", "up")
    run("ip", "link", "add", "name", "bridge", "up", "type", "bridge")
    run("ip", "address", "add", f"{BRIDGE_ADDRESS}/24", "dev", "bridge")


class Box:
    """Its disk is at /mnt. Its own /sys makes its core locks its own."""

    def __init__(self, name, number, logs):
        self.name, self.address, self.log = name, f"10.77.0.{number}", logs / f"{name}.log"
        self.ticks, self._link = logs / f"{name}.ticks", f"veth{number}"
        self.ticks.touch()
        self.log.touch()
        mounts = "mount -t sysfs sysfs /sys && mount -t tmpfs -o size=192m tmpfs /mnt"
        self._holder = subprocess.Popen(
            ["unshare", "--net", "--mount", "sh", "-c", f"{mounts} && echo && exec sleep infinity"],
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline()
        self._enter = ["nsenter", f"--target={self._holder.pid}", "--net", "--mount"]
        self.disk = Path(f"/proc/{self._holder.pid}/root/mnt")
        peer = ("peer", "name", "eth0", "netns", self._holder.pid)
        run(
            "ip", "link", "add", "name", self._link, "up", "master", "bridge", "type", "veth", *peer
        )
        up = f"ip link set lo up; ip link set eth0 up; ip address add {self.address}/24 dev eth0"
        run(*self._enter, "sh", "-ec", up)
        self.variables = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": f"{PLUGIN}:{ROOT}",
            "HOME": "/mnt",
            "TMPDIR": "/mnt",
            "LC_TICKS": str(self.ticks),
            "BENCHYARD_DATA": "/mnt/data",
            "BENCHYARD_TOKEN": TOKEN,
            "BENCHYARD_NODE_NAME": name,
            "BENCHYARD_DEVICES": "cpu",
        }
        self.command, self.process = None, None

    def start(self, *command, **variables):
        """Without a command: the last one again."""
        self.command = command or self.command
        self.variables |= variables
        with self.log.open("a") as log:
            self.process = self.spawn(*self.command, stdout=log, stderr=log)

    def spawn(self, *command, **options):
        return subprocess.Popen([*self._enter, *map(str, command)], env=self.variables, **options)

    def serve(self, **variables):
        address = ("--host", self.address, "--node-address", self.address)
        self.start(COMMAND, "serve", *address, **variables)

    @property
    def url(self):
        return f"http://{self.address}:8642"

    def wait_to_say(self, text, seconds=120):
        eventually(lambda: text in self.log.read_text() or self.process.poll(), seconds)
        assert text in self.log.read_text(), self.log.read_text()

    def processes(self, name=""):
        found, own = [], Path(f"/proc/{self._holder.pid}/ns/net").readlink()
        for each in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                is_here = Path(f"/proc/{each.pid}/ns/net").readlink() == own
                if is_here and each.pid != self._holder.pid and each.name().startswith(name):
                    found.append(each)
        return found

    def signal_all(self, number):
        # Twice, for those that were being born.
        for _ in range(2):
            for each in self.processes():
                with suppress(psutil.NoSuchProcess):
                    each.send_signal(number)

    def cut_off(self):
        """Its packets vanish, with no error to either side."""
        run("ip", "link", "set", self._link, "nomaster")

    def reconnect(self):
        run("ip", "link", "set", self._link, "master", "bridge")

    def fill_disk(self):
        with suppress(OSError), (self.disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(2**20))

    def free_disk(self):
        (self.disk / "filler").unlink()


class PostgresBox(Box):
    def __init__(self, number, logs):
        super().__init__("postgres", number, logs)
        debian = os.pathsep.join(map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))))
        programs = Path(needs.program("initdb", "postgresql", debian)).parent
        # It refuses to run as root.
        as_user = ("unshare", "--map-user=1000", "--map-group=1000")
        options = ("--username=test", "--auth=trust", "--encoding=UTF8", "--no-locale")
        self.start(*as_user, programs / "initdb", "-D", "/mnt/db", *options, "--wal-segsize=4")
        assert self.process.wait() == 0, self.log.read_text()
        with (self.disk / "db/pg_hba.conf").open("a") as rules:
            print("host all all 10.77.0.0/24 trust", file=rules)
        settings = {
            "listen_addresses": self.address,
            "unix_socket_directories": "",
            "min_wal_size": "16MB",
            "max_wal_size": "32MB",
            # Other kinds would outlive a killed server.
            "dynamic_shared_memory_type": "mmap",
        }
        self.start(
            *(*as_user, "unshare", "--ipc", "--map-current-user"),
            *(programs / "postgres", "-D", "/mnt/db"),
            *(f"--{name}={value}" for name, value in settings.items()),
        )
        self.database = f"postgresql://test@{self.address}/postgres"
        self.wait_to_say("ready to accept connections")

    def kill(self):
        self.signal_all(signal.SIGSTOP)
        self.signal_all(signal.SIGKILL)
