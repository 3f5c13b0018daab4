"""Commands that share implementations through an index."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from symbolon_cli.console import Answer
from symbolon_cli.frame import NAME, PATH, REF, App, allow_secret, command, to_index
from symbolon_cli.reports import test_lines
from symbolon_cli.text import Line, bad, count, faint, good, notice, strong, table
from symbolon_registry import ops
from symbolon_registry.artifacts.names import Alias, ContractId, Ref
from symbolon_registry.support.hints import as_command

if TYPE_CHECKING:
    from symbolon_registry.offers.judging import JudgedOffer, Testimony

_MOST_UNKNOWN, _MOST_LINES, _LONGEST_LINE = 5, 5, 160


@command("offer dates --as ann/dates", "offer dates --as ann/dates --index team")
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--as", "name", metavar="NAMESPACE/NAME", type=NAME, required=True, help="The offer's name.")
@to_index
@allow_secret
def offer(
    app: App, folder: Path, name: Alias | ContractId, index: str | None, allowed_secrets: tuple[Path, ...]
) -> "Answer[ops.offer.OfferResult]":
    """Test an implementation folder, and publish it for others to use."""
    if isinstance(name, Alias):
        raise click.UsageError(f"the index gives an offer its number; say --as {name.id}")
    session = app.session
    result = ops.offer.offer(
        session.project, session.admission, session.engine, folder, name, index, allowed_secrets
    )
    lines = [strong(f"{result.alias}: {folder}"), *test_lines(result.checks)]
    if result.offer:
        verb = good("Offered") if result.status == "published" else "Already offered as"
        lines.append([verb, f" {result.offer} for {result.alias} at {result.index}"])
        size = count(len(result.files), "file")
        lines.append(faint(f"  {result.implementation.short}, {size}, signed by {result.key[:20]}"))
    return Answer(result, lines, result.error)


@command("impls core/date-parse@1", "impls core/date-parse@1 --policy policy.toml")
@click.argument("ref", type=REF)
@click.option("--policy", metavar="FILE", type=PATH, help="Judge by this policy; by default the project's.")
@click.option("--index", metavar="INDEX", help="Ask only this index: a name, URL or path.")
def impls(app: App, ref: Ref, policy: Path | None, index: str | None) -> "Answer[ops.impls.ImplsResult]":
    """List the implementations that are offered for a contract."""
    result = ops.impls.impls(app.session.project, ref, policy, index)
    return Answer(result, _impls_lines(result), essential=True)


def _impls_lines(result: "ops.impls.ImplsResult") -> Iterator[Line]:
    if not result.offers:
        yield f"No offer was found for {result.alias}"
        yield faint(f"{as_command('offer', 'DIR', '--as', 'NAME')} makes one")
    for each in result.offers:
        yield [strong(each.offer), f" at {each.index}  ", faint(each.digest.short)]
        yield from table(((faint(label), value) for label, value in _facts(each) if value), indent="  ")
        yield from (["  ", notice("note: "), note] for note in each.notes)
    if result.offers and not result.policy:
        yield faint("There is no policy, so every key is unknown; --policy FILE says whom you trust")


def _facts(offer: "JudgedOffer") -> Iterator[tuple[str, str | None]]:
    yield "yanked", offer.yanked and bad(offer.yanked)
    yield "language", offer.language
    yield "licence", offer.license
    yield "packages", ", ".join(offer.packages) or "none"
    yield "generator", offer.generator
    yield from _testimony_rows(offer.attestations)
    if offer.verdict:
        style = {"FACT": good, "UNKNOWN": notice}.get(offer.verdict, bad)
        yield "verdict", style(f"{offer.verdict}: {offer.reason}")


def _testimony_rows(testimonies: "list[Testimony]") -> Iterator[tuple[str, str]]:
    """Show each key's latest pass and latest failure: of every trusted key, and of a few unknown ones."""
    by_time = sorted(testimonies, key=lambda each: (each.counted, each.finished))
    latest = {(each.key, each.passed): each for each in by_time}.values()
    unknown = sorted((each for each in latest if not each.trusted), key=lambda each: each.passed)
    for each in [*(each for each in latest if each.trusted), *unknown[:_MOST_UNKNOWN]]:
        who = f"{each.key[:20]} ({'trusted' if each.trusted else 'unknown'})"
        ignored = f"; not counted, as {each.reason}" if each.trusted and not each.counted else ""
        scope = " (the spec alone)" if each.passed and not each.compared else ""
        yield "passed" if each.passed else "failed", f"{each.finished[:10]}{scope}, says {who}{ignored}"
        first_failure = next(iter(each.failures.values()), "")
        yield from (("", f"  {line[:_LONGEST_LINE]}") for line in first_failure.splitlines()[:_MOST_LINES])
    if more := unknown[_MOST_UNKNOWN:]:
        failed = sum(not each.passed for each in more)
        yield "", faint(f"and {len(more):,} more by unknown keys, {failed:,} of them failures")
