"""The commands on stored results, with no service."""

import json
import random


def test_from_an_import_to_a_triaged_alert_and_back_out(machine):
    noise, folder = random.Random(1), machine.folder / "nights"
    folder.mkdir()
    for night in range(24):
        value = (10 if night < 16 else 13) * noise.uniform(0.99, 1.01)
        row = f"sort\x1b[2J,{value},c{night},2026-01-{night + 1:02}\n"
        (folder / f"{night}.csv").write_text(f"benchmark,time (ms),commit,date\n{row}")
    imported = machine.json("import", "nights", "--device-class", "rig")
    assert (imported["job"]["counts"]["ok"], len(imported["results"])) == (24, 24)
    assert "Stored before" in machine.run("import", "nights/3.csv", "--device-class", "rig").stdout
    refused = machine.run("import", "nights/3.csv", "none.json")
    assert (refused.returncode, "none.json" in refused.stderr) == (2, True)

    plot = machine.run("history", "sort").stdout
    assert ("^" in plot, "worse, step, c15..c16, alert 1" in plot, "\x1b" in plot) == (
        True,
        True,
        False,
    )
    shown = machine.run(
        "alerts", 1, "--state", "confirmed", "--mute", "known", "--until", "7d"
    ).stdout
    assert "State: confirmed, muted" in shown

    def upload(value):
        row = f"benchmark,time (ms),branch\nsort\x1b[2J,{value},pr\n"
        (machine.folder / "pr.csv").write_text(row)
        return machine.json("import", "pr.csv", "--device-class", "rig")["job"]["id"]

    base, head = upload(13), upload(16)
    assert (
        machine.json("compare", "--jobs", base, head, status=1)["comparison"]["verdict"] == "slower"
    )
    assert "slower" in machine.run("compare", "--jobs", head).stdout

    assert machine.run("export", "--format", "full", "-o", "all.db").returncode == 0
    lines = machine.run("export", "--format", "jsonl").stdout
    assert machine.run("projects", "default", "--delete").returncode == 0
    assert machine.run("history").returncode == 2
    assert machine.run("import", "all.db").returncode == 0
    again = machine.run("export", "--format", "jsonl").stdout
    assert [json.loads(x)["metrics"]["time"]["samples"] for x in again.splitlines()] == [
        json.loads(x)["metrics"]["time"]["samples"] for x in lines.splitlines()
    ]
    assert machine.json("alerts")["items"][0]["state"] == "confirmed"
