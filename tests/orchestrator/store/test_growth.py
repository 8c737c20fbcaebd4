"""Work on a few series or commits does not go through all the others."""

import re

import pytest
import sqlalchemy as sa

from tests.history.nights import Nights, timed


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_night_and_its_analysis_scan_neither_series_nor_jobs(client, store, yard):
    nights, statements = Nights(client), []
    nights.steady(3, a=1, b=1)
    with store.database.read() as connection:

        @sa.event.listens_for(connection.engine, "before_cursor_execute")
        def note(_connection, _cursor, statement, parameters, _context, is_many):
            if "SELECT" in statement and not is_many:
                statements.append((statement, parameters))

        nights.add(timed("a", 1), {"benchmark": "b", "status": "failed"})
        yard.analyst.catch_up("default")
        plans = [
            row.detail
            for statement, parameters in statements.copy()
            for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", parameters)
        ]
    assert any("ix_series_case_id" in x for x in plans)
    whole = re.compile(r"SCAN (series|jobs|results|measurements)\b|ix_series_project")
    assert list(filter(whole.search, plans)) == []


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_table_that_was_small_when_last_analysed_is_not_scanned(client, store):
    Nights(client).steady(1, a=1)
    with store.database.write() as connection:
        connection.exec_driver_sql("ANALYZE")
    with store.database.read() as connection:
        plan = connection.exec_driver_sql("EXPLAIN SELECT * FROM results WHERE id = 1").scalar()
    assert "Index Scan" in plan


def test_git_is_asked_only_about_commits_that_have_no_place(store):
    asked = []

    def places(names):
        asked.append(sorted(names))
        return {x: (1, 1.0) for x in names if x != "unknown"}

    for new in (["a", "unknown"], ["a", "b"], ["b"]):
        store.projects.place_commits("default", new, places)
    assert asked == [["a", "unknown"], ["b", "unknown"], ["unknown"]]
