"""Commands for running a server."""

from importlib.util import find_spec
from pathlib import Path

import click

from symbolon_cli.console import Answer
from symbolon_cli.frame import PATH, App, command, group
from symbolon_cli.text import faint, good, table
from symbolon_registry import ops
from symbolon_registry.support.errors import MissingExtraError


@command("serve ./index", "serve s3://bucket/contracts --host 0.0.0.0 --tokens tokens.json --private")
@click.argument("index")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 picks a free one."
)
@click.option("--tokens", metavar="FILE", type=PATH, help="Take writes from the holders of these tokens.")
@click.option("--private", is_flag=True, help="Ask for a token on every route but /health.")
@click.option("--allow-packages", is_flag=True, help="Fetch the packages that uploads pin, to vet them.")
def serve(
    app: App, index: str, host: str, port: int, tokens: Path | None, private: bool, allow_packages: bool
) -> Answer[None]:
    """Put a folder or S3 index on the network, with pages to browse."""
    app.console.json = False
    if private and not tokens:
        raise click.UsageError("--private needs --tokens")
    if not all(map(find_spec, ("starlette", "uvicorn", "jinja2"))):
        raise MissingExtraError("server", "`serve`")
    from symbolon_registry.server import run

    run.serve(
        app.session,
        index,
        (host, port),
        tokens,
        private=private,
        allow_packages=allow_packages,
        log=app.console.log,
    )
    return Answer(None)


_file = click.option("--tokens", metavar="FILE", type=PATH, required=True, help="The server's token file.")


@command("token create --tokens tokens.json --namespace acme --name ci --expires 90d")
@_file
@click.option("--namespace", "namespaces", metavar="NS", multiple=True, help="It may write here; `*` is all.")
@click.option(
    "--name", default="", help="Whose it is. The page of each release that it publishes shows this."
)
@click.option("--expires", metavar="WHEN", help="End it after a span such as 90d or 12h, or on a date.")
@click.option(
    "--quota", metavar="SIZE", help="How much it may store, such as 500MB or `none`; by default 1GiB."
)
def create(
    app: App, tokens: Path, namespaces: tuple[str, ...], name: str, expires: str | None, quota: str | None
) -> "Answer[ops.token.NewToken]":
    """Make a token. It is shown once; with no namespace it only reads."""
    result = ops.token.create(tokens, namespaces, name, expires, quota)
    rights = f"may write to {', '.join(result.namespaces)}" if namespaces else "may only read"
    until = f" until {result.expires}" if result.expires else ""
    app.console.log(f"Token {result.id} {rights}{until}. It is not shown again.")
    return Answer(result, [result.token], essential=True)


@command("token list --tokens tokens.json", name="list")
@_file
def list_tokens(app: App, tokens: Path) -> "Answer[ops.token.TokenList]":
    """List the tokens by their ids."""
    result = ops.token.list_tokens(tokens)
    rows = (
        (
            each.id,
            ", ".join(each.namespaces) or faint("(reads only)"),
            each.created,
            each.expires or "never",
            "none" if each.quota is None else f"{each.quota / 2**20:,.6g} MiB",
            each.name,
        )
        for each in result.tokens
    )
    lines = list(table(rows, header=("id", "namespaces", "created", "expires", "quota", "name"))) or [
        "There are no tokens"
    ]
    return Answer(result, lines, essential=True)


@command("token revoke 1a2b3c4d5e6f --tokens tokens.json")
@click.argument("name", metavar="ID")
@_file
def revoke(app: App, name: str, tokens: Path) -> "Answer[ops.token.ListedToken]":
    """End a token, named by its id or itself. Running servers see it at once."""
    revoked = ops.token.revoke(tokens, name)
    return Answer(revoked, [[good("Revoked"), f" {revoked.id}"]])


token = group("token", "Manage a server's tokens.", create, list_tokens, revoke)


@command("mcp", "mcp --allow-write --project ~/app")
@click.option("--allow-write", is_flag=True, help="Also offer init, fork and add.")
def mcp(app: App, allow_write: bool) -> Answer[None]:
    """Serve tools to a coding agent, over standard input and output."""
    app.console.json = False
    if not find_spec("mcp"):
        raise MissingExtraError("mcp", "`symbolon mcp`")
    from symbolon_registry.mcp import server

    server.serve(app.session, app.new_session, allow_write=allow_write)
    return Answer(None)
