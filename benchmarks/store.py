"""The store through HTTP, with a million results in it and LNT beside it.

Filling takes minutes, so the filled databases are kept in a folder, and each run works on a copy.
Delete the folder when the tables change.
"""

import argparse
import json
import statistics
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import store_servers as servers
import store_work as work
from httpx2 import Client
from scoreboard import score
from service import seconds_for
from store_servers import Database

NIGHTS = 1000
# Benchyard's search for regressions also runs apart from ingest.
_UNANALYSED = "/api/db_default/v4/nts/runs?ignore_regressions=1"


def posting(http: Client, path: str, documents: Iterable[dict]) -> float:
    """Seconds for each, on average, so that the occasional checkpoint counts."""
    bodies = [json.dumps(document).encode() for document in documents]
    return seconds_for(lambda: [http.post(path, content=x) for x in bodies]) / len(bodies)


def getting(http: Client, path: str, repeats: int) -> float:
    return statistics.median(seconds_for(partial(http.get, path)) for _ in range(repeats))


def copy_of_filled(database: Database, machines: int) -> str:
    work.fill(database.url(name := f"filled_{NIGHTS}_{machines}"), NIGHTS, machines)
    database.copy(name, "ours")
    return database.url("ours")


def copy_of_lnt(database: Database, folder: Path) -> str:
    """It has one case for 998 nights and all 500 for two more, which can only make it faster."""
    with servers.lnt(database.url("filled_lnt"), folder / "filling") as http:
        machines = "/api/db_default/v4/nts/machines"
        is_begun = http.get(machines).json()["machines"]
        stored = len(http.get(f"{machines}/1").json()["runs"]) if is_begun else 0
        for night in range(stored, NIGHTS):
            cases = 1 if night < NIGHTS - 2 else work.CASES
            http.post(_UNANALYSED, json=work.lnt_report(night, cases))
    database.copy("filled_lnt", "theirs")
    return database.url("theirs")


def last_two_jobs(http: Client) -> list[int]:
    return [x["id"] for x in http.get("/jobs").json()["items"] if x["name"].endswith(" 0")][:2]


def targets(database: Database, machines: int, folder: Path) -> None:
    ours, theirs = {}, {}
    url, lnt_url = copy_of_filled(database, machines), copy_of_lnt(database, folder)
    ours["bytes"] = database.size("ours") / (NIGHTS * machines * work.CASES)
    with servers.benchyard(url, folder / "data") as (http, _, _):
        # Another series each time, or the database's cache might hold all of it.
        histories = [f"/series/{x['id']}/history" for x in http.get("/series").json()["items"]]
        head, base = last_two_jobs(http)
        compare = f"/compare?head={head}&base={base}"
        assert all(len(http.get(x).json()["items"]) == NIGHTS for x in histories[1::32])
        assert sum(bool(x["low"]) for x in http.get(compare).json()["items"]) == work.CASES
        ours["history"] = statistics.median(getting(http, x, 1) for x in histories[::32])
        ours["compare"] = getting(http, compare, 31)
        singles = [work.upload(NIGHTS + 40 + x, cases=1) for x in range(500)]
        ours["batch"] = posting(http, "/results", map(work.upload, range(NIGHTS, NIGHTS + 40)))
        ours["single"] = posting(http, "/results", singles)
        assert http.get("/jobs?limit=1").json()["items"][0]["id"] == NIGHTS * machines + 540
    with servers.lnt(lnt_url, folder / "lnt") as http:
        fields = http.get("/api/db_default/v4/nts/fields").json()["fields"]
        field = next(x["column_id"] for x in fields if x["column_name"] == "execution_time")
        history = f"/api/db_default/v4/nts/graph/1/1/{field}"
        compare = f"/db_default/v4/nts/{NIGHTS}/text_report?compare_to={NIGHTS - 1}"
        assert len(http.get(history).json()) == NIGHTS * work.SAMPLES
        assert f"To: {NIGHTS - 1}, " in http.get(compare).text
        theirs["history"], theirs["compare"] = getting(http, history, 9), getting(http, compare, 9)
        before, reports = database.size("theirs"), map(work.lnt_report, range(NIGHTS, NIGHTS + 4))
        theirs["batch"] = posting(http, _UNANALYSED, reports)
        theirs["bytes"] = (database.size("theirs") - before) / (4 * work.CASES)

    on = f"{type(database).__name__}, {machines // 2} million"

    def beside(what: str, key: str, shown: Callable[[float], str], target: float) -> None:
        note = f"{shown(ours[key])}; LNT {shown(theirs[key])}"
        score(f"{what}, times LNT; {on}", theirs[key] / ours[key], target, note=note)

    beside("Ingest in batches of 500", "batch", lambda x: f"{work.CASES / x:,.0f} a second", 15)
    score(f"Ingest, one in a request (a second); {on}", 1 / ours["single"], 300)
    beside("History of 1,000 points", "history", lambda x: f"{x * 1000:.1f} ms", 5)
    beside("Comparing two jobs of 500", "compare", lambda x: f"{x * 1000:.1f} ms", 5)
    beside("Results in a byte", "bytes", lambda x: f"{x:,.0f} bytes for one", 2)


def show(name: str, seconds: float) -> None:
    print(f"{name:60} {seconds:8.3f} s", flush=True)


def reading(database: Database, machines: int, folder: Path) -> None:
    with servers.benchyard(copy_of_filled(database, machines), folder / "data") as (http, _, _):
        for path in ("/alerts", "/series"):
            count = len(http.get(path).json()["items"])
            show(f"GET {path}, {count} of them", getting(http, path, 5))
        head = last_two_jobs(http)[0]
        show("A job of 500 against its history", getting(http, f"/compare?head={head}", 1))
        http.post("/results", json=work.upload(NIGHTS))
        show("GET /alerts, just after an upload of 500", getting(http, "/alerts", 1))
        show("Deleting a job of 500", seconds_for(lambda: http.delete(f"/jobs/{head}")))


def main() -> None:
    parts, databases = {x.__name__: x for x in (targets, reading)}, servers.KINDS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the filled databases")
    parser.add_argument("--millions", type=int, default=1)
    parser.add_argument("--databases", nargs="+", choices=databases, default=databases)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for name in options.databases:
        print(f"\n{name}, with {options.millions} million results", flush=True)
        database = databases[name](options.folder.resolve())
        with database.running():
            for part in options.parts:
                with tempfile.TemporaryDirectory() as folder:
                    parts[part](database, 2 * options.millions, Path(folder))
            database.drop("ours")


if __name__ == "__main__":
    main()
