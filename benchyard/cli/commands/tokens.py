"""The commands for tokens."""

from typing import Annotated

import typer
from typer import Option

from benchyard.cli.options import Json, Repeated, text_option

commands = typer.Typer(description="List tokens, make or revoke one, or see what they did.")


@commands.callback(invoke_without_command=True)
def all_tokens(context: typer.Context, json: Json = False) -> None:
    if not context.invoked_subcommand:
        list_tokens(json)


@commands.command("list")
def list_tokens(json: Json = False) -> None:
    """List the tokens."""
    from benchyard.cli import tokens

    tokens.list_tokens(None, json)


@commands.command()
def create(
    name: str,
    scope: Annotated[list[str], text_option("SCOPE", "read, write, run, worker or admin.")],
    project: Annotated[Repeated, text_option("NAME", "Limit it to these.")] = None,
    expires: Annotated[str | None, text_option("TIME", "A date, such as 90d, or never.")] = None,
    json: Json = False,
) -> None:
    """Make a token, and print it this once."""
    from benchyard.cli import tokens

    tokens.create(name, scope, project, expires, json)


@commands.command()
def revoke(name: str, json: Json = False) -> None:
    """End a token, and its browsers' sessions."""
    from benchyard.cli import tokens

    tokens.list_tokens(name, json)


@commands.command()
def audit(
    name: Annotated[str | None, typer.Argument(description="Only this token's.")] = None,
    limit: Annotated[int, Option(ge=1, le=10_000, description="How many to list.")] = 50,
    json: Json = False,
) -> None:
    """List who ran or changed what."""
    from benchyard.cli import tokens

    tokens.audit(name, limit, json)
