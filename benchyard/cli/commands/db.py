"""`benchyard db`. It works on the database itself, and never through a service."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from benchyard.cli.options import Json
from benchyard.data_folder import DataFolder
from benchyard.errors import Conflict

commands = typer.Typer(
    no_args_is_help=True, description="Back up, restore or move the whole database."
)

_Replace = Annotated[bool, Option("--replace", description="Even if something is there already.")]


@commands.command()
def backup(file: Path, replace: _Replace = False, json: Json = False) -> None:
    """Write everything to one file, also while services run. In a folder it is named by date."""
    from datetime import UTC, datetime

    from benchyard.orchestrator.store import backups
    from benchyard.settings import load_settings

    if file.is_dir():
        file /= f"benchyard-{datetime.now(UTC):%Y%m%d-%H%M%S}.backup"
    if file.exists() and not (replace and file.is_file()):
        raise Conflict(f"{file} exists; choose another name, or give --replace for a plain file")
    rows = backups.back_up(load_settings().database_url, file)
    _show(rows, json, f"Backed up {{}} to {file}, which holds secrets.", file=file)


@commands.command()
def restore(file: Path, replace: _Replace = False, json: Json = False) -> None:
    """Make the database what a backup holds. No service may be running on it."""
    from benchyard.orchestrator.store import backups
    from benchyard.settings import load_settings

    settings = load_settings()
    (folder := DataFolder(settings.data)).prepare()
    with folder.held_by_service():
        rows, replaced = backups.restore(file, settings.database_url, replace)
    kept = f" The database from before is {replaced}." if replaced else ""
    _show(rows, json, f"Restored {{}}.{kept}", replaced=replaced)


@commands.command()
def move(
    url: Annotated[
        str, Argument(description="postgresql://user@host/name. PGPASSWORD is read too.")
    ],
    replace: _Replace = False,
    json: Json = False,
) -> None:
    """Copy the SQLite database into PostgreSQL. No service may be running on either."""
    from benchyard.orchestrator.store import backups
    from benchyard.settings import load_settings

    settings = load_settings()
    (folder := DataFolder(settings.data)).prepare()
    with folder.held_by_service():
        rows = backups.move(settings.database_url, url, replace)
    _show(rows, json, "Moved {}. Now set BENCHYARD_DB to that URL; the SQLite file is as it was.")


def _show(rows: dict[str, int], json: bool, sentence: str, **paths: Path | None) -> None:
    from benchyard.cli.output import harmless, print_json

    if json:
        print_json({"rows": rows} | paths)
    else:
        print(harmless(sentence.replace("{}", f"{sum(rows.values()):,} rows", 1)))
