"""The files in deploy/, by their own tools, and their commands outside containers."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import httpx2
import kubernetes_validate
import pytest
import typer.main
from ruamel.yaml import YAML

from benchyard import Client
from benchyard.cli.main import app
from benchyard.orchestrator.cluster.folder import VARIABLE as RAY_FOLDER
from benchyard.orchestrator.store import Store
from benchyard.settings import Settings
from tests import needs
from tests.operations.as_service import BENCHMARKS, SERVICE
from tests.processes import ROOT, eventually

DEPLOY = ROOT / "deploy"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text().replace("\\\n", " ")
IMAGE_VARIABLES = dict(
    x.split("=", 1) for x in shlex.split(re.search("^ENV (.*)", DOCKERFILE, re.M)[1])
)
LINTER = "dockerfile-utils@0.16.3"
TOKEN, POD = "the-token", "10.77.0.1"
# Left alone, Ray lowers the priority of all that its workers start.
IS_AS_DEPLOYED = f"test $(id -u) = {BENCHMARKS} && test $(nice) = {os.nice(0)}"
WHO_AM_I = {
    "benchmarks": [{"name": "user", "command": ["sh", "-c", IS_AS_DEPLOYED]}],
    "measure": {"rounds": 1, "samples": 1},
}


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout


def check_names(words, variables):
    """A misspelt variable would be ignored without a word."""
    known = {f"BENCHYARD_{name.upper()}" for name in Settings.model_fields}
    assert {x for x in variables if x.startswith("BENCHYARD_")} <= known
    command = typer.main.get_command(app).commands[words[1]]
    command.make_context(words[1], [x for x in words[2:] if x != "$OPTIONS"])


def unit(name):
    return re.findall(r"^(\w+)=(.*)", (DEPLOY / "systemd" / name).read_text(), re.M)


@pytest.fixture(scope="module")
def compose():
    program = needs.program("docker-compose", "docker-compose")
    secrets = {"BENCHYARD_TOKEN": TOKEN, "POSTGRES_PASSWORD": "the-password"}
    command = (program, "--file", DEPLOY / "compose.yaml", "--profile", "gpu", "config")
    return YAML(typ="safe").load(output(*command, env=os.environ | secrets))["services"]


def test_the_dockerfile_passes_its_linter(pytestconfig):
    folder = pytestconfig.cache.mkdir(LINTER)
    if not (linter := folder / "node_modules/.bin/dockerfile-utils").exists():
        options = ["--no-save", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder]
        output(needs.program("npm", "npm"), "install", *options, LINTER)
    assert output(linter, "lint", DEPLOY / "Dockerfile") == ""
    check_names(json.loads(re.search("^CMD (.*)", DOCKERFILE, re.M)[1]), IMAGE_VARIABLES)


def test_the_units_are_sound_and_the_backups_command_works(machine):
    root, units = machine.folder / "root", machine.folder / "units"
    shutil.copytree(DEPLOY / "systemd", units)
    for path in units.glob("*.service"):
        path.write_text(path.read_text().replace("/opt/benchyard", sys.prefix))
    verify = [needs.program("systemd-analyze", "systemd"), "verify", *units.glob("benchyard*")]
    done = subprocess.run(verify, capture_output=True, text=True, check=True)
    # It only warns of a setting that it does not know.
    assert "benchyard" not in done.stderr
    for name in ("benchyard.service", "benchyard-worker.service"):
        variables = [y.partition("=")[0] for x, y in unit(name) if x == "Environment"]
        check_names(dict(unit(name))["ExecStart"].split(), variables)

    if os.geteuid():
        pytest.skip("needs root, to make folders for other users")
    (root / "etc").mkdir(parents=True)
    for tool, *options in (["sysusers"], ["tmpfiles", "--create"]):
        output(f"systemd-{tool}", f"--root={root}", *options, units / f"{tool}.conf")
    Store(f"sqlite:///{machine.data}/benchyard.db").close()
    backups = root / "var/backups/benchyard"
    (backups / "benchyard-old.backup").touch()
    os.utime(backups / "benchyard-old.backup", (0, 0))
    for key, line in unit("benchyard-backup.service"):
        if key == "ExecStart":
            here = line.replace("/opt/benchyard", sys.prefix).replace(" /var/", f" {root}/var/")
            output(*here.split(), env=machine.variables)
    assert [x.stat().st_size > 0 for x in backups.iterdir()] == [True]


@pytest.fixture(scope="module")
def objects():
    # Without a network, as kubectl may look for a cluster.
    command = ("unshare", "--map-root-user", "--net", needs.program("kubectl", "kubernetes-client"))
    text = output(*command, "kustomize", DEPLOY / "kubernetes")
    return {x["kind"]: x for x in YAML(typ="safe").load_all(text)}


def test_kubernetes_objects_and_pods_fit_their_schemas(objects):
    ray = objects["RayCluster"]["spec"]
    pods = [x["template"] for x in (ray["headGroupSpec"], *ray["workerGroupSpecs"])]
    templates = [
        {"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "ray"}, "template": x}
        for x in pods
    ]
    for each in (*(x for x in objects.values() if x["kind"] != "RayCluster"), *templates):
        kubernetes_validate.validate(each, "1.33", strict=True)
    containers = [
        container_of(x)
        for x in (objects["Deployment"]["spec"], ray["headGroupSpec"], *ray["workerGroupSpecs"])
    ]
    assert {x["image"] for x in containers} == {"registry.example.com/benchyard:latest"}
    check_names(containers[0]["args"], [x["name"] for y in containers for x in y["env"]])


def container_of(group):
    return group["template"]["spec"]["containers"][0]


class Image:
    """As in a container: a user with no capabilities, the image's variables and its entrypoint."""

    def __init__(self, machine, database):
        self.machine, self.database, self._started = machine, database, []
        Path(database.partition("host=")[2]).chmod(0o755)
        (programs := machine.folder / "bin").mkdir()
        shutil.copy(DEPLOY / "entrypoint", programs / "benchyard-entrypoint")
        setpriv = Path(shutil.copy(shutil.which("setpriv"), programs / "benchyard-setpriv"))
        os.chown(setpriv, 0, SERVICE)
        setpriv.chmod(0o750)
        granted = re.search(r"setcap (\S+)", DOCKERFILE)[1]
        output(needs.program("setcap", "libcap2-bin", "/usr/sbin"), granted, setpriv)
        content, name = re.search(r"echo '(.*)' > /var/lib/benchyard/(\S+)", DOCKERFILE).groups()
        (machine.data / name).write_text(content)
        machine.program, machine.capabilities = "env", "-all"
        machine.variables["PATH"] += f":{programs}:{sys.prefix}/bin"
        self._here = dict(machine.variables)

    def start(self, name, words, variables, entrypoint=None):
        """Gives a function that searches its output."""
        data = {"BENCHYARD_DATA": f"{self.machine.data}/{name}"}
        self.machine.variables = IMAGE_VARIABLES | self._here | data | variables
        entrypoint = entrypoint or json.loads(re.search("^ENTRYPOINT (.*)", DOCKERFILE, re.M)[1])
        with (log := self.machine.folder / f"{name}.log").open("w") as file:
            process = self.machine.start(*entrypoint, *words, stdout=file, stderr=file)
        self._started.append((process, log))
        return lambda pattern: eventually(
            lambda: self._all_run() and re.search(pattern, log.read_text()), 120
        )

    def _all_run(self):
        for process, log in self._started:
            assert process.poll() is None, log.read_text()
        return True

    def stop(self):
        """Gives all that they have said."""
        for process, _ in reversed(self._started):
            process.terminate()
            assert process.wait(60) == 0
        return "".join(log.read_text() for _, log in self._started)


@pytest.fixture
def image(deployed, new_postgres_database):
    return Image(deployed, new_postgres_database())


def test_composes_fleet_runs_a_job_as_the_separate_user(compose, image):
    service, worker = compose["service"], compose["worker"]
    for each in (service, worker, compose["gpu-worker"]):
        check_names(each["command"], each["environment"])
    here = {"BENCHYARD_DB": image.database, "BENCHYARD_NODE_ADDRESS": ""}
    on_loopback = [x.replace("0.0.0.0", "127.0.0.1") for x in service["command"]]
    url = image.start("service", [*on_loopback, "--port=0"], service["environment"] | here)(
        r"is at (\S+),"
    )[1]
    joining = [x.replace("http://service:8642", url) for x in worker["command"]]
    said = image.start("worker", joining, worker["environment"])
    with Client(url, TOKEN) as client:
        eventually(lambda: said("") and client.devices(), 120)
        (result,) = client.results(client.wait(client.submit(WHO_AM_I), 120))
    assert (result.status, result.device.node) == ("ok", "worker"), result.error

    # Ray's folders hold pickles that the nodes load, and Ray itself opens its own to every user.
    environments = (x.info["environ"] for x in image.machine.processes())
    folders = {Path(x[RAY_FOLDER]) for x in environments if RAY_FOLDER in x}
    assert [x.stat().st_mode & 0o777 for x in folders] == [0o700] * 2
    headers = {"Authorization": f"Bearer {TOKEN}"}
    metrics = httpx2.get(f"{url}/metrics", headers=headers, trust_env=False).text
    assert 'benchyard_results{status="ok"} 1.0' in metrics
    log = image.stop()
    assert all(json.loads(line)["message"] for line in log.splitlines())
    assert TOKEN not in log


@pytest.fixture
def own_network(deployed, image):
    """It has one address beside loopback, and leads nowhere."""
    script = f"ip link set lo up && ip address add {POD} dev lo && echo && exec cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "--net", "sh", "-c", script], **pipes) as holder:
        assert holder.stdout.readline()
        deployed.entering = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        entered = deployed.run("readlink", "/proc/self/ns/net").stdout.strip()
        assert entered == str(Path(f"/proc/{holder.pid}/ns/net").readlink())
        assert entered != str(Path("/proc/self/ns/net").readlink())
        yield


def test_kubernetes_pods_run_a_job_as_the_separate_user(objects, image, own_network):
    secret = {
        "BENCHYARD_DB": image.database,
        "BENCHYARD_TOKEN": TOKEN,
        "BENCHYARD_RAY_TOKEN": "ray",
    }

    def start(name, group, *role):
        """As the kubelet does, and with a `role` as KubeRay does."""
        container, known = (
            container_of(group),
            secret | {"status.podIP": POD, "spec.nodeName": name},
        )
        variables = dict(secret) if "envFrom" in container else {}
        for each in container["env"]:
            source = next(iter(each.get("valueFrom", {"": {}}).values()))
            value = each.get("value") or known[source.get("key") or source["fieldPath"]]
            variables[each["name"]] = value.replace("benchyard-head-svc", POD)
        options = [f"--{x}={y}" for x, y in group.get("rayStartParams", {}).items()]
        generated = " ".join(["ray start --block", *role, *options])
        variables["KUBERAY_GEN_RAY_START_CMD"] = generated.replace(
            "/var/lib/benchyard", str(image.machine.data)
        )
        return image.start(name, container["args"], variables, container.get("command"))

    ray = objects["RayCluster"]["spec"]
    start("head", ray["headGroupSpec"], "--head")("Ray runtime started")
    start("cpu", ray["workerGroupSpecs"][0], f"--address={POD}:6379", "--num-cpus=1")
    start("service", objects["Deployment"]["spec"])("Ready")
    image.machine.variables |= {
        "BENCHYARD_URL": "http://127.0.0.1:8642",
        "BENCHYARD_BENCHMARK_USER": "",
    }
    eventually(lambda: image.machine.json("benchyard", "devices")["items"])
    (result,) = image.machine.json("benchyard", "run", json.dumps(WHO_AM_I))["results"]
    assert result["device"]["node"] == "cpu"
