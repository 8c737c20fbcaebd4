"""Check-outs, environments, assets and snapshots."""

import hashlib
import http.server
import json
import shlex
import subprocess
import sys
import threading
from functools import partial

import uv

from tests import needs
from tests.machine import QUICK
from tests.repository import Repository, by_name

READS = """
    import os, pathlib, sys, benchyard

    @benchyard.benchmark
    def reads():
        texts = {str(x): x.read_text() for x in sorted(pathlib.Path().rglob("*.txt"))}
        return benchyard.Work(int, info={"texts": texts, "prefix": sys.prefix})
    """


def texts(document):
    return [result["info"]["texts"] for result in document["results"]]


def job(**fields):
    return json.dumps(
        {"benchmarks": {"file": "bench.py"}, "measure": {"rounds": 1, "samples": 1}, **fields}
    )


def test_a_url_with_submodules_and_lfs_at_a_branch_that_moves(machine, repository):
    unusual = machine.folder / "gitconfig"
    unusual.write_text("[clone]\ndefaultRemoteName = upstream\n[safe]\nbareRepository = explicit")
    machine.variables["GIT_CONFIG_GLOBAL"] = str(unusual)
    needs.program("git-lfs", "git-lfs")
    inner, library = Repository(machine.folder / "inner"), Repository(machine.folder / "library")
    inner.commit({"inner.txt": "nested"})
    library.git("submodule", "add", "../inner", "inner")
    library.commit({"library.txt": "one"})
    repository.git("lfs", "install", "--local")
    repository.git("lfs", "track", "large.txt")
    repository.git("submodule", "add", "../library", "third party")
    first = repository.commit({"bench.py": READS, "large.txt": "weights"})
    assert "git-lfs" in repository.git("show", "HEAD:large.txt")

    expected = {
        "large.txt": "weights",
        "third party/library.txt": "one",
        "third party/inner/inner.txt": "nested",
    }
    remote = job(source={"git": f"file://{repository.path}", "revision": "main"})
    ran = machine.json("run", remote)
    assert (texts(ran), ran["results"][0]["revision"]["commit"]) == ([expected], first)

    second = repository.commit({"new.txt": "later"})
    revision = machine.json("run", remote)["results"][0]["revision"]
    assert (revision["commit"], revision["branch"], revision["dirty"]) == (second, "main", False)

    # From the working copy, with an uncommitted change inside a submodule.
    repository.git("submodule", "update", "--init", "--recursive")
    repository.write({"third party/library.txt": "two"})
    compared = machine.json("compare", first, ".", "bench.py", *QUICK, status=4)
    assert texts(compared) == [
        expected,
        expected | {"third party/library.txt": "two", "new.txt": "later"},
    ]


def test_a_build_happens_once_and_one_that_fails_is_a_result(machine, repository):
    repository.commit({"bench.py": READS})
    counter = machine.folder / "builds"
    source = {"setup": f'echo built >> {counter}; printf "$FLAVOUR" > made.txt'}
    before = repository.state()
    request = job(source=source, env={"FLAVOUR": "plain"})
    assert texts(machine.json("run", request)) == [{"made.txt": "plain"}]
    # The key of a build must not depend on the hash seed.
    assert texts(machine.json("run", request, forked=False)) == [{"made.txt": "plain"}]
    assert (counter.read_text(), repository.state()) == ("built\n", before)

    ran = machine.json(
        "run", "bench.py", "noop", "--setup", "echo planted error; false; true", *QUICK, status=3
    )
    results = by_name(ran)
    assert (results["noop"]["status"], results["bench.py"]["status"]) == ("ok", "failed")
    assert results["bench.py"]["error"].endswith("exited with status 1\nplanted error")
    (slow,) = machine.json(
        "run", job(source={"setup": "sleep 1000", "build_seconds": 1}), status=3
    )["results"]
    assert "source.build_seconds" in slow["error"]
    assert machine.processes() == []


def test_assets_are_verified_and_fetched_once(machine, repository):
    repository.commit({"bench.py": READS})
    (machine.folder / "served").mkdir()
    content = f"weights for {machine.folder}"
    (machine.folder / "served/model").write_text(content)
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=machine.folder / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        asset = {
            "url": f"http://me:hunter2@127.0.0.1:{server.server_port}/model?sig=hunter2",
            "sha256": hashlib.sha256(content.encode()).hexdigest(),
            "as": "data/model.txt",
        }
        try:
            assert texts(machine.json("run", job(assets=asset))) == [{"data/model.txt": content}]
            wrong = machine.json("run", job(assets=asset | {"sha256": "1" * 64}), status=3)
            assert "hunter2" not in json.dumps(machine.json("result", wrong["results"][0]["id"]))
        finally:
            server.shutdown()
    assert texts(machine.json("run", job(assets=[asset | {"as": "again.txt"}]))) == [
        {"again.txt": content}
    ]
    tampered = asset | {"url": "../served/model", "sha256": "0" * 64}
    assert (
        "its sha256 is"
        in machine.json("run", job(assets=tampered), status=3)["results"][0]["error"]
    )


def test_a_service_builds_the_projects_environment_and_takes_uncommitted_work(machine, repository):
    project = """
        [build-system]
        requires = ["hatchling"]
        build-backend = "hatchling.build"
        [project]
        name = "own-kernels"
        version = "1"
        dependencies = ["iniconfig==2.0.0", "benchyard"]
        """
    benchmark = READS.replace("import os,", "import iniconfig, own_kernels, os,").replace(
        '"prefix": sys.prefix', '"value": own_kernels.VALUE'
    )
    commit = repository.commit(
        {
            "pyproject.toml": project,
            "src/own_kernels/__init__.py": "VALUE = 1",
            "bench.py": benchmark,
            ".gitignore": "ignored.txt",
        }
    )
    service = machine.serve("--devices", "cpu")

    posted = service.client.submit(json.loads(job(source={"git": str(repository.path)})))
    assert posted.state == "planning"
    later = repository.commit()
    (result,) = service.client.results(service.client.wait(posted, 300))
    assert (result.status, result.error, result.revision.commit) == ("ok", None, commit)
    assert service.client.result(result).environment["libraries"]["iniconfig"] == "2.0.0"

    # As if the service were elsewhere, so that it cannot read the repository.
    machine.variables |= {"BENCHYARD_URL": service.url, "BENCHYARD_TOKEN": service.token}
    repository.write(
        {
            "src/own_kernels/__init__.py": "VALUE = 2",
            "new.txt": "new",
            "ignored.txt": "x",
            ".secret.txt": "x",
        }
    )
    before = repository.state()
    ran = machine.json("compare", "HEAD", ".", "bench.py", *QUICK, status=4)
    assert [(x["info"]["value"], x["info"]["texts"]) for x in ran["results"]] == [
        (1, {}),
        (2, {"new.txt": "new"}),
    ]
    assert [(x["revision"]["commit"], x["revision"]["dirty"]) for x in ran["results"]] == [
        (later, False),
        (later, True),
    ]
    assert str(repository.path) not in service.client.result(ran["results"][0]["id"]).reproduce
    assert repository.state() == before

    # Outside git nothing says what is private, so only the Python goes.
    machine.cwd = Repository(machine.folder / "loose", under_git=False).path
    (machine.cwd / "bench.py").write_text(
        benchmark.replace("iniconfig, own_kernels, ", "")
        .replace("own_kernels.VALUE", "0")
        .replace("\n    ", "\n")
    )
    (machine.cwd / "private.txt").write_text("x")
    assert texts(machine.json("run", "bench.py", *QUICK)) == [{}]


def test_a_lock_file_decides_the_versions(machine, repository):
    project = """
        [project]
        name = "locked"
        version = "1"
        [dependency-groups]
        bench = ["iniconfig>=2"]
        """
    repository.write({"pyproject.toml": project, "bench.py": "    import iniconfig" + READS})
    lock = [uv.find_uv_bin(), "lock", "--upgrade-package=iniconfig==2.0.0", "-p", sys.executable]
    subprocess.run(lock, cwd=repository.path, check=True)
    (result,) = machine.json("run", "bench.py", "--isolated", *QUICK)["results"]
    assert machine.json("result", result["id"])["environment"]["libraries"]["iniconfig"] == "2.0.0"


def test_a_repository_that_cannot_be_fetched_is_a_result_without_its_password(machine):
    with http.server.HTTPServer(
        ("127.0.0.1", 0), partial(http.server.SimpleHTTPRequestHandler, directory=machine.data)
    ) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            ran = machine.json(
                "run",
                job(source={"git": f"http://me:hunter2@127.0.0.1:{server.server_port}/none"}),
                status=3,
            )
        finally:
            server.shutdown()
    detail = machine.json("result", ran["results"][0]["id"])
    assert "not found" in detail["error"]
    assert "hunter2" not in json.dumps(detail)


def test_the_command_that_reproduces_keeps_what_matters_and_no_secret(machine, repository):
    repository.commit(
        {"bench.py": READS.replace("benchmark\n", "benchmark(measure={'cache': 'cold'})\n")}
    )
    options = ("--isolated", "--measure", "cache=warm", "--env", "HF_TOKEN=hunter2", *QUICK)
    (result,) = machine.json("run", "bench.py", *options)["results"]
    _, _, inline, flag = shlex.split(machine.json("result", result["id"])["reproduce"])
    assert (flag, "hunter2" in inline) == ("--isolated", False)
    (again,) = machine.json("run", inline, flag)["results"]
    assert again["metrics"]["time"]["series"] == result["metrics"]["time"]["series"]
