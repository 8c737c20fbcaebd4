import pytest

from benchyard.cli.options import JobOptions
from benchyard.cli.request import draft_request
from benchyard.errors import BenchyardError
from benchyard.orchestrator.planning import plan_job
from tests.fleets import LAPTOP
from tests.processes import ROOT

CLEAN = (
    '{"devices": ["dsp"], "benchmarks": [{"name": "sparse_xent", "params": {"classes": [10000]}}]}'
)


def planned(path, **options):
    return plan_job(draft_request([str(path)], JobOptions(**options)).finished(), LAPTOP)


@pytest.fixture
def written(tmp_path):
    def written(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return written


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("job.json", "\ufeff" + CLEAN.replace("10000", "1e4").replace(", ", ",\r\n")),
        ("job.JSON", CLEAN.encode("utf-16")),
        (
            "job.yaml",
            "\ufeffdevices: DSP\r\nbenchmarks:\r\n"
            "- name: sparse_xent\r\n  params: {classes: 1e4}\r\n",
        ),
        ("job.yml", "devices: [dsp]\nbenchmarks: {name: sparse_xent, params: {classes: [10_000]}}"),
        (
            "job.toml",
            '\ufeffdevices = "dsp"\r\n[[benchmarks]]\r\n'
            'name = "sparse_xent"\r\nparams.classes = 1e4',
        ),
    ],
)
def test_a_file_as_people_type_it_is_the_same_job(written, name, content):
    assert planned(written(name, content)) == planned(written("clean.json", CLEAN))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("job.yaml", "name: a\nproject: b\nname: c", "line 3: .*duplicate key"),
        ("job.yaml", "benchmarks:\n\t- name: noop", "line 2"),
        ("job.yaml", "", "a job is a mapping"),
        ("job.yaml", "benchmarks: &a [*a]", "16 levels"),
        ("job.yaml", "benchmarks: !!python/name:os.system", "line 1"),
        ("job.yaml", "name: !!bool x", "not valid YAML"),
        ("job.yaml", "benchmark: []", "did you mean 'benchmarks'"),
        ("job.toml", "name = 'a'\nname = 'b'\n", "line 2"),
        ("job.json", '{\n"name": }', "line 2"),
        ("job.json", '{"name": "a",\n"x": {"name": "b"},\n"name": "c"}', "line 3: .*given twice"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_line(written, name, content, message):
    with pytest.raises(BenchyardError, match=f"{name}: .*{message}"):
        planned(written(name, content))


def test_a_commands_words_stay_as_they_were_typed(written):
    job = written("job.yaml", "benchmarks: {name: 👩‍🔬 a\u00a0b, command: [chmod, 0755, 8, no]}")
    assert planned(job).recipes[0].subject.command == ["chmod", "0755", "8", "no"]
    with pytest.raises(BenchyardError, match=r"command\[1\]: .*valid string"):
        planned(written("job.yaml", "benchmarks: {name: a, command: [run, 1.10]}"))


def test_options_win_over_the_file(written):
    path = written(
        "job.yaml",
        """
        benchmarks:
          - {name: sparse_xent, params: {batch: [1, 2]}, measure: {rounds: 9, samples: 2}}
          - {name: noop, devices: [gpu]}
        """,
    )
    plan = planned(path, device=["dsp"], param=["batch=5"], measure=["rounds=3"])
    assert [(x.device_class.kind, x.case.params["batch"]) for x in plan.trials] == [("dsp", 5)]
    assert [(x.measure.rounds, x.measure.samples) for x in plan.recipes] == [(3, 2)]


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.yaml")), ids=lambda path: path.name)
def test_every_example_plans(path):
    assert planned(path).trials
