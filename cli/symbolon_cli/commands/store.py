"""Commands that look after this machine's store."""

from pathlib import Path

import click

from symbolon_cli.console import Answer
from symbolon_cli.frame import PATH, App, command, group
from symbolon_cli.text import Line, bad, count, faint, good, notice, table
from symbolon_registry import ops

_DAYS = click.FloatRange(0)
_DAYS.name = "number of days"


def _name_of(archive: "ops.store.StoredArchive") -> str:
    return archive.alias or faint("(an offer)" if archive.offer else "(an ancestor)")


@command("store list", name="list")
def list_archives(app: App) -> "Answer[ops.store.StoreContents]":
    """List the archives in the store."""
    result = ops.store.list_archives(app.session.resolver.store)
    rows = ((_name_of(each), each.digest, f"{each.size:,}") for each in result.archives)
    lines = list(table(rows, header=("contract", "digest", "bytes"))) or ["The store is empty"]
    return Answer(result, lines, essential=True)


@command("store path")
def path(app: App) -> "Answer[ops.store.StorePath]":
    """Print the store's folder."""
    result = ops.store.path(app.session.resolver.store)
    return Answer(result, [str(result.path)], essential=True)


@command("store verify --repair")
@click.option("--repair", is_flag=True, help="Fetch damaged archives again.")
def verify(app: App, repair: bool) -> "Answer[ops.store.StoreCheck]":
    """Re-hash everything in the store."""
    result = ops.store.verify(app.session.project, app.session.admission, repair=repair)
    lines: list[Line] = [
        [good("Repaired") if each.repaired else bad("Damaged"), f" {each.digest}: {each.message}"]
        for each in result.damage
    ]
    return Answer(result, [*lines, f"Verified {count(result.archives, 'archive')}"], result.error)


@command("store gc --dry-run", "store gc --older-than 30")
@click.option("--dry-run", is_flag=True, help="List what would go, and remove nothing.")
@click.option("--older-than", metavar="DAYS", type=_DAYS, default=0, help="Keep what was used since.")
def gc(app: App, dry_run: bool, older_than: float) -> "Answer[ops.store.GcResult]":
    """Remove archives and environments that no project pins and that can be fetched again."""
    result = ops.store.gc(app.session.project, app.session.packages, days=older_than, dry_run=dry_run)
    verb = notice("Would remove") if dry_run else good("Removed")
    summary = [verb, f" {count(len(result.removed), 'archive')}, {count(result.bytes, 'byte')}"]
    rows = ((bad("-"), _name_of(each), faint(each.digest.short)) for each in result.removed)
    lines = [*table(rows, indent=" "), summary]
    if environments := result.environments:
        lines += ([" ", bad("-"), f" {', '.join(each.packages) or 'no packages'}"] for each in environments)
        size = sum(each.size for each in environments)
        lines.append([verb, f" {count(len(environments), 'environment')}, {count(size, 'byte')}"])
    return Answer(result, lines)


store = group("store", "Inspect, verify and clean the local store.", list_archives, path, verify, gc)


@command("backup create home.backup", "backup create home.backup --with-secrets", name="create")
@click.argument("file", type=PATH)
@click.option("--with-secrets", is_flag=True, help="Also put in the signing key and the credentials.")
def create_backup(app: App, file: Path, with_secrets: bool) -> "Answer[ops.backup.Backup]":
    """Write all that cannot be fetched again to one file."""
    result = ops.backup.create(app.session.home, app.session.resolver, file, with_secrets=with_secrets)
    return Answer(result, [[good("Wrote"), _contents(result)]])


@command("backup verify home.backup", name="verify")
@click.argument("file", type=PATH)
def verify_backup(app: App, file: Path) -> "Answer[ops.backup.Backup]":
    """Re-hash everything in a backup, and change nothing."""
    result = ops.backup.verify(file)
    return Answer(result, [[good("Verified"), _contents(result)]])


@command("backup restore home.backup")
@click.argument("file", type=PATH)
def restore(app: App, file: Path) -> "Answer[ops.backup.Restored]":
    """Verify a backup, and add what is missing. Nothing is overwritten."""
    result = ops.backup.restore(app.session.home, app.console, file)
    lines: list[Line] = [[notice("Kept"), f" {each}, which differs"] for each in result.conflicts]
    lines.append([good("Restored"), f" {count(result.restored, 'file')}; {result.unchanged:,} already here"])
    return Answer(result, lines, result.error)


def _contents(backup: "ops.backup.Backup") -> str:
    return f" {backup.path}: {count(sum(backup.files.values()), 'file')}, {count(backup.size, 'byte')}"


backup = group(
    "backup", "Save and restore what cannot be fetched again.", create_backup, verify_backup, restore
)
