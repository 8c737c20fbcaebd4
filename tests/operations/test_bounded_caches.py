import os
from dataclasses import replace

from benchyard.workers.sources import git
from tests.machine import QUICK
from tests.repository import Repository


def test_mirrors_that_are_out_of_use_are_evicted_and_come_back(site, tmp_path):
    site, urls = replace(site, cache_bytes=1), []
    for name in ("old", "recent", "new"):
        commit = Repository(tmp_path / name).commit({"file": name})
        urls.append(f"file://{tmp_path}/{name}")
    old, recent = (git.up_to_date(url, ["main"], site).path for url in urls[:2])
    os.utime(old.with_suffix(".lock"), (0, 0))
    assert git.up_to_date(urls[2], ["main"], site).commit_of("main") == commit
    assert (old.exists(), recent.exists()) == (False, True)
    assert git.up_to_date(urls[0], ["main"], site).commit_of("main")


def test_compiled_files_and_uvs_downloads_are_bounded(machine):
    (cache := machine.data / "cache").unlink()
    files = [cache / x / "a/file" for x in ("halide", "hexagon", "pocl", "bytecode", "halide/new")]
    for age, file in enumerate(files):
        file.parent.mkdir(parents=True)
        file.write_bytes(os.urandom(4096))
        os.utime(file, None if file is files[-1] else (age, age))
    (cache / "trimmed").touch()
    os.utime(cache / "trimmed", (0, 0))
    code = Repository(machine.folder / "code")
    code.commit({"requirements.txt": "", "job.yaml": "benchmarks: [{name: it, command: ['true']}]"})
    setup = 'head -c 200000 /dev/urandom > "$(dirname "$(dirname "$PWD")")/uv/download"'
    machine.variables["BENCHYARD_CACHE_BYTES"] = str(10 * 2 * 4096)
    machine.json("run", "job.yaml", "--isolated", "--setup", setup, *QUICK, cwd=code.path)
    assert [file.exists() for file in files] == [False, False, False, True, True]
    assert [x.name for x in cache.glob("builds/uv*")] == ["uv.lock"]
