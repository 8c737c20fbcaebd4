"""`benchyard compare` and `run --against`."""

import json
from xml.etree import ElementTree

import pytest

from tests.machine import QUICK
from tests.repository import SPIN, Repository, by_name

BENCHMARKS = """
    import itertools, benchyard, settings
    from work import spin

    @benchyard.benchmark
    def steady():
        return lambda: spin(0.0003)

    @benchyard.benchmark
    def regressed():
        return lambda: spin(0.0003 * settings.FACTOR)

    @benchyard.benchmark
    def improved():
        return lambda: spin(0.0003 / settings.FACTOR)

    @benchyard.benchmark
    def one_call_in_ten():
        calls = itertools.count(1)
        return lambda: spin(0.001 * (1 if next(calls) % 10 else settings.FACTOR**4))

    @benchyard.benchmark
    def NAME():
        return int

    @benchyard.benchmark(params={"tag": ["a|`b` <i>@c"]})
    def redefined(tag):
        return lambda: spin(0.0003) or "NAME"
    """
TINY = """
    import benchyard, settings

    @benchyard.benchmark
    def value():
        return benchyard.Work(lambda: settings.VALUE, check=lambda x: x >= 0, info={"value": settings.VALUE})
    """


def values(document):
    return [(x["side"], x["info"].get("value")) for x in document["results"]]


def test_a_gate_from_end_to_end(machine, repository):
    base = repository.commit(
        {
            "work.py": SPIN,
            "settings.py": "FACTOR = 1",
            "bench.py": BENCHMARKS.replace("NAME", "old"),
        }
    )
    repository.write({"settings.py": "FACTOR = 2", "bench.py": BENCHMARKS.replace("NAME", "new")})
    before = repository.state()
    reports = ("--markdown", machine.folder / "pr.md", "--junit", machine.folder / "junit.xml")
    ran = machine.json(
        "compare",
        "main",
        ".",
        "bench.py",
        "--measure",
        "threshold=0.2",
        "--measure",
        "max_seconds=3",
        *reports,
        status=1,
    )
    assert repository.state() == before

    comparison = ran["comparison"]
    items = by_name(comparison)
    assert {name: item["verdict"] for name, item in items.items()} == {
        "regressed": "slower",
        "one_call_in_ten": "slower",
        "improved": "faster",
        "steady": "same",
        "redefined": "same",
        "new": "added",
        "old": "removed",
    }
    assert (comparison["verdict"], comparison["items"][0]["verdict"]) == ("slower", "slower")
    assert items["regressed"]["low"] <= items["regressed"]["ratio"] == pytest.approx(2, rel=0.1)
    assert "the mean rose" in items["one_call_in_ten"]["reason"]
    assert [name for name, item in items.items() if item["definition_changed"]] == ["redefined"]
    assert [(comparison[x]["commit"], comparison[x]["dirty"]) for x in ("base", "head")] == [
        (base, False),
        (base, True),
    ]
    assert ran["job"]["priority"] > 0

    markdown = (machine.folder / "pr.md").read_text()
    assert "| **slower** | `regressed` |" in markdown
    assert "`` tag=a\\|`b` <i>@c ``" in markdown
    suite = ElementTree.parse(machine.folder / "junit.xml").find("testsuite")
    assert [suite.get(x) for x in ("tests", "failures", "errors", "skipped")] == [
        "7",
        "2",
        "0",
        "1",
    ]
    table = machine.run("jobs", ran["job"]["id"]).stdout
    assert all(x in table for x in ("2 slower", "with uncommitted work", "own definition differs"))


def test_the_merge_base_and_what_each_ending_exits_with(machine, repository):
    repository.commit({"settings.py": "VALUE = 1", "bench.py": TINY})
    repository.git("checkout", "-b", "feature")
    repository.commit({"settings.py": "VALUE = 2"})
    repository.git("checkout", "main")
    repository.commit({"settings.py": "VALUE = -1"})
    repository.git("checkout", "feature")

    one_pair = machine.json("compare", "main...HEAD", "bench.py", *QUICK, status=4)
    assert values(one_pair) == [("base", 1), ("head", 2)]
    assert one_pair["comparison"]["head"]["branch"] == "feature"
    assert (
        machine.run(
            "compare", "main...HEAD", "bench.py", *QUICK, "--fail-on", "inconclusive"
        ).returncode
        == 3
    )

    wrong = machine.json("compare", "feature", "main", "bench.py", *QUICK, status=3)
    assert [x["status"] for x in wrong["results"]] == ["ok", "wrong"]
    assert wrong["comparison"]["verdict"] == "wrong"

    absent = machine.json("compare", "mian", "HEAD", "bench.py", *QUICK, status=3)
    assert (
        "the revision 'mian' does not exist" in by_name(absent["comparison"])["bench.py"]["reason"]
    )
    assert {x["verdict"] for x in absent["comparison"]["items"]} == {"failed"}
    assert absent["job"]["counts"]["ok"] == 1


def test_a_shallow_clone_is_told_the_cure(machine, repository):
    repository.commit({"settings.py": "VALUE = 1", "bench.py": TINY})
    repository.commit()
    machine.cwd = machine.folder / "shallow"
    repository.git("clone", "--depth=1", f"file://{repository.path}", machine.cwd)
    done = machine.run("compare", "HEAD~1", "HEAD", "bench.py", *QUICK)
    assert done.returncode == 3
    assert "git fetch --unshallow" in done.stdout
    assert machine.json("run", "bench.py", "--revision", "HEAD", *QUICK)["job"]["counts"]["ok"] == 1


def test_a_partial_clone_gets_its_old_files_or_fails(machine, repository):
    """Git checks out what it has without a word, and the base would seem to have no benchmarks."""
    repository.commit({"settings.py": "VALUE = 1", "bench.py": TINY + "# old"})
    repository.commit({"settings.py": "VALUE = 2", "bench.py": TINY})
    repository.git("config", "uploadpack.allowFilter", "true")
    machine.cwd = machine.folder / "partial"
    repository.git("clone", "--filter=blob:none", f"file://{repository.path}", machine.cwd)
    clone, compare = Repository(machine.cwd, under_git=False), ("compare", "HEAD~1", "HEAD")
    before = clone.state()
    ran = machine.json(*compare, "bench.py", *QUICK, status=4)
    assert (values(ran), clone.state()) == ([("base", 1), ("head", 2)], before)

    clone.git("remote", "remove", "origin")
    ran = machine.json(*compare, "bench.py", "--env", "BUILT=again", *QUICK, status=3)
    assert "bench.py" in ran["results"][0]["error"]


def test_changes_that_nothing_compiles_are_pointed_out_and_in_a_package_refused(
    machine, repository
):
    repository.commit({"settings.py": "VALUE = 1", "bench.py": TINY, "a.c": "", "same.c": ""})
    repository.commit({"a.c": "int a;"})
    repository.write({"new/b.cu": ""})
    compare = ("compare", "HEAD~1", ".", "bench.py", "--dry-run")
    assert "nothing builds the changes in a.c, new/b.cu, so" in machine.run(*compare).stderr
    repository.write({"setup.py": ""})
    refused = machine.run(*compare)
    assert (refused.returncode, "give --isolated" in refused.stderr) == (2, True)
    for cure in (["--setup", "make"], ["--isolated"]):
        assert machine.run(*compare, *cure).stderr == ""


def test_git_says_why_it_takes_a_folder_for_no_repository(machine, repository):
    repository.commit({"bench.py": TINY})
    repository.write({".git/config": "[broken"})
    done = machine.run("compare", "HEAD", ".", "bench.py")
    assert (done.returncode, "bad config line" in done.stderr) == (2, True)


def test_a_revision_is_never_an_option_to_git(machine, repository):
    repository.commit({"settings.py": "VALUE = 1", "bench.py": TINY})
    done = machine.run("compare", "--", f"--output={machine.folder}/written", "HEAD", "bench.py")
    assert (done.returncode, "must not start with '-'" in done.stderr) == (2, True)
    hidden = machine.run("compare", f"HEAD...--output={machine.folder}/written", "bench.py", *QUICK)
    assert hidden.returncode in (2, 3)
    assert not (machine.folder / "written").exists()


@pytest.mark.parametrize("how", ["editable", "copied"])
def test_a_side_never_runs_an_installed_copy_of_the_project(machine, repository, how):
    """That would make every comparison `same`."""
    script = "import settings, sys; open(sys.argv[1], 'a').write(str(settings.VALUE))"
    repository.commit({"python/settings.py": "VALUE = 1", "bench.py": TINY, "script.py": script})
    repository.commit({"python/settings.py": "VALUE = 2"})
    installed = Repository(machine.folder / "installed", under_git=False)
    installed.write(
        {
            "settings.py": "VALUE = 9",
            "compiled.py": "",
            "other_name-1.dist-info/METADATA": "Name: other-name",
            "other_name-1.dist-info/RECORD": "settings.py,,\ncompiled.py,,",
            "other_name-1.dist-info/direct_url.json": json.dumps({"url": repository.path.as_uri()}),
        }
    )
    machine.variables["PYTHONPATH"] = str(
        installed.path if how == "copied" else repository.path / "python"
    )
    record, before = machine.folder / "record", repository.state()
    entries = [
        {"file": "bench.py"},
        {"name": "script", "command": ["python", f"{repository.path}/script.py", str(record)]},
        {"name": "compiled", "command": ["python", "-c", "import compiled"]},
    ]
    ran = machine.json(
        "compare", "HEAD~1", "HEAD", json.dumps({"benchmarks": entries}), *QUICK, status=3
    )
    assert values(ran)[:2] == [("base", 1), ("head", 2)]
    assert set(record.read_text()) == {"1", "2"}
    assert ("is not in the revision" in ran["results"][-1]["error"]) == (how == "copied")
    assert repository.state() == before


def test_a_side_that_reaches_into_the_working_tree_fails(machine, repository):
    repository.write({"real.py": "VALUE = 1", "bench.py": TINY})
    (repository.path / "settings.py").symlink_to(repository.path / "real.py")
    repository.commit()
    refused = machine.json("compare", "HEAD", "HEAD", "bench.py", *QUICK, status=3)
    assert "not from the revision being measured" in refused["results"][0]["error"]


def test_neither_an_old_toolchain_nor_a_hidden_edit_stands_in(machine, repository):
    repository.commit({"offset": "0", "bench.py": TINY})
    options = (
        "bench.py",
        "--setup",
        'echo "VALUE = $CFLAGS + $(cat offset)" > settings.py',
        *QUICK,
    )
    machine.variables["CFLAGS"] = "1"
    assert values(machine.json("run", *options)) == [(None, 1)]
    machine.variables["CFLAGS"] = "2"
    repository.git("update-index", "--assume-unchanged", "offset")
    repository.write({"offset": "10"})
    assert values(machine.json("compare", "HEAD", ".", *options, status=4)) == [
        ("base", 2),
        ("head", 12),
    ]


def test_an_unset_variable_does_not_turn_the_gate_off(machine):
    for revisions in (["", "."], ["main", ""], ["...HEAD"]):
        assert machine.run("compare", *revisions, "noop").returncode == 2


def test_a_rare_slow_call_is_seen_in_long_calls_and_at_long_intervals(machine, repository):
    benchmark = """
        import itertools, time, benchyard, settings

        @benchyard.benchmark(cases=[{"seconds": 0.04, "every": 10}, {"seconds": 0.001, "every": 25}])
        def rare(seconds, every):
            calls = itertools.count(1)
            return lambda: time.sleep(seconds * (1 if next(calls) % every else 1 + settings.VALUE * every))
        """
    repository.commit({"settings.py": "VALUE = 0", "bench.py": benchmark})
    repository.write({"settings.py": "VALUE = 1"})
    ran = machine.json("compare", "HEAD", ".", "bench.py", "--measure", "max_seconds=5", status=1)
    assert [item["verdict"] for item in ran["comparison"]["items"]] == ["slower", "slower"]


def test_implementations_are_paired_against_one(machine):
    Repository(machine.folder, under_git=False).write(
        {
            "work.py": SPIN,
            "bench.py": """
                import benchyard
                from work import spin

                @benchyard.benchmark(implementations=["quick", "library", "broken"])
                def kernel(implementation):
                    seconds = {"library": 0.0009, "quick": 0.0003, "broken": 0}[implementation]
                    return benchyard.Work(lambda: spin(seconds) or seconds > 0, expect=lambda: True)
                """,
        }
    )
    ran = machine.json(
        "run", "bench.py", "--against", "library", "--measure", "max_seconds=2", status=3
    )
    items = by_name(ran["comparison"], "implementation")
    assert {x: (y["verdict"], y["against"]) for x, y in items.items()} == {
        "quick": ("faster", "library"),
        "broken": ("wrong", "library"),
    }
    assert items["quick"]["ratio"] == pytest.approx(1 / 3, rel=0.1)


def test_the_dsp_model_is_never_called_the_same(machine, repository):
    repository.commit()
    ran = machine.json("compare", "HEAD", "HEAD", "memory_add", "--device", "dsp:model", status=4)
    assert "cannot see a change in code" in ran["comparison"]["items"][0]["reason"]
