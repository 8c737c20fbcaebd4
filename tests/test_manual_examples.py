"""The examples in the README and the manual, run from their Markdown."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
import typer.main

from benchyard.cli.main import app
from tests import needs
from tests.machine import QUICK
from tests.processes import ROOT
from tests.receiver import receiver
from tests.repository import Repository

# A file's paragraph starts with its name.
BLOCK = re.compile(r"(?:^`(\S+\.(?:py|yaml))`.*\n\n)?^```(\w+)\n((?s:.*?))```", re.MULTILINE)
SORT = """
    import benchyard

    @benchyard.benchmark(implementations=["python", "numpy"])
    def sort(implementation):
        return lambda: sorted([2, 1])
    """


@pytest.fixture
def repository(machine):
    made = Repository(machine.folder / "project")
    made.git("config", "user.name", "Test")
    made.git("config", "user.email", "test@localhost")
    made.git("config", "commit.gpgsign", "false")
    machine.cwd = made.path
    return made


def lines_of(text):
    return text.replace("\\\n", "").splitlines()


def follow(page, machine, swaps=(), but="^$", usual_status=0):
    """Gives what it printed. `swaps` put in this machine's addresses; `but` leaves lines out."""
    text, printed = (ROOT / page).read_text(), ""
    machine.add_command_to_path()
    for old, new in dict(swaps).items():
        assert old in text
        text = text.replace(old, new)
    for name, language, block in BLOCK.findall(text):
        if name:
            Repository(machine.cwd, under_git=False).write({name: block})
        elif language == "python":
            printed += run(machine, sys.executable, "-c", block)
        elif language == "sh":
            lines = (x for x in lines_of(block) if not re.search(but, x))
            script = "\n".join(checked(line, usual_status) for line in lines)
            printed += run(machine, "sh", "-exc", script)
    return printed


def checked(line, usual_status):
    """One round will do, unless the line claims a verdict."""
    command, _, comment = line.partition("  # ")
    claimed = comment.partition("exits with ")[2]
    if re.match("benchyard (run|compare) ", command) and not claimed:
        command += " " + shlex.join(QUICK)
    return f'status=0; {command} || status=$?; [ "$status" = {claimed or usual_status} ]'


def run(machine, *command):
    done = subprocess.run(
        command,
        cwd=machine.cwd,
        env=machine.variables,
        capture_output=True,
        text=True,
        timeout=400,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_readme_and_the_page_on_writing(machine, repository):
    # A new user's first commands run in new interpreters.
    machine.forked_command = None
    printed = follow("README.md", machine, but="^make ") + follow("docs/writing.md", machine)
    assert re.findall("is finished: (.*)", printed) == ["2 ok."] * 3


def test_the_guide(machine, repository):
    """Its slowdown is tenfold or more, so the verdict holds under any load."""
    printed = follow("docs/guide.md", machine, {"job:\n": "job:\n  measure: {rounds: 1}\n"})
    assert "slower" in (repository.path / "report.md").read_text()
    assert printed.count("Series ") == 2
    assert "unique_words" in (repository.path / "benchyard-job-1.html").read_text()


def test_the_pages_that_go_with_a_service(machine, repository):
    curl = f"{needs.program('curl', 'curl')} --fail --silent --noproxy '*' "
    repository.commit({"benchmarks/sort.py": SORT})
    service = machine.serve("--devices", "cpu")
    machine.variables |= {"URL": service.url, "TOKEN": service.token}

    # One pair is inconclusive.
    assert follow("docs/comparing.md", machine, usual_status=4).count("1 inconclusive") == 3

    swaps = {
        "~/.local/share/benchyard": str(machine.data),
        "http://127.0.0.1:8642": service.url,
        "curl ": curl,
        '"sparse_xent"}]': '"sparse_xent"}], "measure": {"rounds": 1}',
    }
    assert "sparse_xent ok" in follow("docs/api.md", machine, swaps)

    samples = ROOT / "tests/formats/files"
    shutil.copytree(samples / "asv", repository.path / ".asv/results")
    shutil.copy(samples / "go.txt", repository.path / "out.txt")
    (upload,) = (
        x[2] for x in BLOCK.findall((ROOT / "docs/uploads.md").read_text()) if x[1] == "json"
    )
    repository.write({"results.json": upload})
    follow("docs/uploads.md", machine, {"curl ": curl})
    assert {"kernels", "scipy", "go"} <= {x.name for x in service.client.projects()}

    swaps = {"https://example.org/kernels.git": str(repository.path)}
    with receiver() as slack:
        repository.write({"slack-url.txt": f"http://{slack.address}"})
        # A bisection has tests of its own, and takes long.
        follow("docs/schedules.md", machine, swaps, but="bisect")
    assert [x["event"] for x in slack.messages] == ["test"]

    assert "POST /api/v1/tokens" in follow("docs/access.md", machine)


def test_every_command_in_the_manual_parses():
    """Also those that need a card, a fleet or a past."""
    pages = [*ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]
    blocks = (x[2] for page in pages for x in BLOCK.findall(page.read_text()) if x[1] == "sh")
    lines = [x for block in blocks for x in lines_of(block)]
    commands = re.findall(r"(?:^|; |\.\.\. )benchyard ([^;<#\n]+)", "\n".join(lines), re.MULTILINE)
    assert len(commands) > 40
    for text in commands:
        command, words = typer.main.get_command(app), shlex.split(re.sub(r"\$\(.*?\)", "x", text))
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        command.make_context("benchyard", words)
