"""Commands that configure and check indexes."""

import sys
from pathlib import Path

import click

from symbolon_cli.console import Answer
from symbolon_cli.frame import PATH, App, command, group
from symbolon_cli.text import Line, bad, count, faint, good, table
from symbolon_cli.views import history_lines, nearby
from symbolon_registry import ops
from symbolon_registry.artifacts.names import Alias, ContractId
from symbolon_registry.support.text import decode


@command("index add acme https://contracts.acme.example", "index add team ../index --namespace acme --user")
@click.argument("name")
@click.argument("url")
@click.option(
    "--namespace", "namespaces", metavar="NS", multiple=True, help="Resolve NS here; by default NAME."
)
@click.option("--user", is_flag=True, help="Write to your own config, even inside a project.")
@click.option(
    "--admin", "admins", metavar="KEY", multiple=True, help="Take only what KEY, or a key it allows, signs."
)
def add(
    app: App, name: str, url: str, namespaces: tuple[str, ...], user: bool, admins: tuple[str, ...]
) -> "Answer[ops.index.AddedIndex]":
    """Say at which index a namespace resolves."""
    result = ops.index.add(
        app.session.project, app.session.config, name, url, namespaces, user=user, admins=admins
    )
    line = [good("Added"), f" {name} to {nearby(result.file)}, for {', '.join(result.index.namespaces)}"]
    return Answer(result, [line])


@command("index list", name="list")
def list_indexes(app: App) -> "Answer[ops.index.IndexList]":
    """List the indexes, in order of precedence."""
    result = ops.index.list_indexes(app.session.indexes)
    rows = (
        (each.name, each.url, ", ".join(each.namespaces), faint(each.source), "yes" if each.log else "none")
        for each in result.indexes
    )
    return Answer(result, table(rows, header=("name", "url", "namespaces", "from", "log")), essential=True)


@command("index remove acme")
@click.argument("name")
def remove(app: App, name: str) -> "Answer[ops.index.RemovedIndex]":
    """Forget an index: the project's if it has one of that name."""
    result = ops.index.remove(app.session.project, app.session.config, name)
    return Answer(result, [[good("Removed"), f" {name} from {nearby(result.file)}"]])


@command(
    "index check local", "index check s3://bucket/prefix --repair", "index check acme --against seen.txt"
)
@click.argument("index")
@click.option(
    "--repair", is_flag=True, help="Finish a write, and rebuild what the log and the archives prove."
)
@click.option("--against", metavar="FILE", type=PATH, help="The log must extend the checkpoint in FILE.")
@click.option("--accept", is_flag=True, help="Go on with a log that has lost what this machine saw in it.")
def check(
    app: App, index: str, repair: bool, against: Path | None, accept: bool
) -> "Answer[ops.index_check.IndexCheck]":
    """Verify the log, releases, offers and evidence of an index."""
    result = ops.index_check.check(app.session.indexes, index, repair=repair, against=against, accept=accept)
    lines: list[Line] = [[good("Repaired"), f" {problem}"] for problem in result.repaired]
    lines += ([bad("Damaged"), f" {problem}"] for problem in result.problems)
    checked = count(result.releases, "release")
    if result.offers:
        checked += f", {count(result.offers, 'offer')} and {count(result.attestations, 'attestation')}"
    lines.append(f"Checked {checked} at {result.name}")
    if result.entries:
        lines.append(f"Replayed its log up to entry {result.entries - 1:,}")
    return Answer(result, lines, result.error)


@command("index log acme", "index log acme acme/shout@1", "index log acme --checkpoint > seen.txt")
@click.argument("index")
@click.argument("about", metavar="[ID]", required=False)
@click.option(
    "--checkpoint", is_flag=True, help="Print only the signed checkpoint, for `index check --against`."
)
def log(app: App, index: str, about: str | None, checkpoint: bool) -> "Answer[ops.history.IndexLog]":
    """Print who wrote what to an index, and when. ID is a contract or an offer."""
    name = None if about is None else Alias(about) if "@" in about else ContractId(about)
    result = ops.history.index_log(app.session.indexes, index, name, only_checkpoint=checkpoint)
    if result.checkpoint is None:
        return Answer(result, [f"{result.index} has no log yet; its next write gives it one"])
    lines = result.checkpoint.splitlines() if checkpoint else history_lines(result.entries)
    return Answer(result, lines, essential=True)


@command("index allow-key acme ann.pub", name="allow-key")
@click.argument("index")
@click.argument("key")
def allow_key(app: App, index: str, key: str) -> "Answer[ops.index_keys.KeyChange]":
    """As an administrator, let a key sign releases and offers. KEY is its id, or its .pub file."""
    result = ops.index_keys.change_key(app.session.indexes, app.session.home, index, "allow", key)
    return Answer(result, [[good("Allowed"), f" {result.key} at {result.index}"]])


@command("index revoke-key acme ann.pub", "index revoke-key acme ann.pub --compromised", name="revoke-key")
@click.argument("index")
@click.argument("key")
@click.option("--compromised", is_flag=True, help="What it signed before no longer counts either.")
def revoke_key(app: App, index: str, key: str, compromised: bool) -> "Answer[ops.index_keys.KeyChange]":
    """As an administrator, end a key for good. What it has signed so far still counts."""
    indexes, home = app.session.indexes, app.session.home
    result = ops.index_keys.change_key(indexes, home, index, "revoke", key, compromised=compromised)
    effect = "Nothing that it has signed counts" if compromised else "What it has signed so far still counts"
    return Answer(result, [[good("Revoked"), f" {result.key} at {result.index}"], faint(f"  {effect}")])


index = group(
    "index", "Configure and check indexes.", add, list_indexes, remove, check, log, allow_key, revoke_key
)


@command("login acme", "login oci://registry.acme.example/contracts < token.txt")
@click.argument("index")
def login(app: App, index: str) -> "Answer[ops.index.Login]":
    """Save a token for an index's URL.

    It is read from standard input. For basic authentication give user:password, and for a bucket
    access-key:secret.
    """
    result = ops.index.login(app.session.indexes, app.session.home, index, _read_token)
    return Answer(result, [[good("Saved"), f" a token for {result.url}"]])


def _read_token(url: str) -> str:
    if sys.stdin.isatty():
        return str(click.prompt(f"Token for {url}", hide_input=True, err=True))
    return decode(sys.stdin.buffer.read(1 << 16), "standard input")


@command("logout acme")
@click.argument("index")
def logout(app: App, index: str) -> "Answer[ops.index.Logout]":
    """Forget the token for an index's URL."""
    result = ops.index.logout(app.session.indexes, app.session.home, index)
    verb = [good("Removed"), " the"] if result.removed else ["There is no"]
    return Answer(result, [[*verb, f" token for {result.url}"]])
