"""Commands for the Python packages that a contract or an implementation imports."""

from pathlib import Path

import click

from symbolon_cli.console import Answer
from symbolon_cli.frame import PATH, App, command
from symbolon_cli.text import bad, faint, good, table
from symbolon_registry import ops


@command(
    "require contracts/acme/shout/versions/1 numpy 'python-dateutil>=2.9'",
    "require contracts/acme/shout/versions/1 --upgrade",
)
@click.argument("folder", metavar="DIR", type=PATH)
@click.argument("names", metavar="[PACKAGE...]", nargs=-1)
@click.option("--remove", is_flag=True, help="Take these packages out.")
@click.option("--upgrade", is_flag=True, help="Move these packages, or else all, to their newest versions.")
def require(
    app: App, folder: Path, names: tuple[str, ...], remove: bool, upgrade: bool
) -> "Answer[ops.require.RequireResult]":
    """Pin the packages that a contract or an implementation imports."""
    if remove and (upgrade or not names):
        raise click.UsageError("--remove takes the packages to remove, and does not go with --upgrade")
    result = ops.require.require(app.session.packages, folder, names, remove=remove, upgrade=upgrade)
    rows = [*((bad("-"), pin) for pin in result.removed), *((good("+"), pin) for pin in result.added)]
    verb = good("Wrote" if result.requires else "Removed") if result.changed else faint("Unchanged")
    return Answer(result, [*table(rows, indent=" "), [verb, f" {result.path}"]])
