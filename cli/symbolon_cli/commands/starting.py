"""`init`, which starts a contract from a template, from a table of cases, or from code that exists."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from symbolon_cli.console import Answer
from symbolon_cli.frame import NAME, PATH, App, command
from symbolon_cli.text import Line, count, faint, good, notice, table
from symbolon_registry import ops
from symbolon_registry.artifacts.names import Alias, ContractId
from symbolon_registry.support.errors import UsageError
from symbolon_registry.support.hints import as_command

_MOST_SKIPPED_SHOWN = 20

# The options that go only with each source.
_OPTIONS_OF = {
    "--from": ("call", "python", "allow_read", "command"),
    "--examples": ("input", "output", "error", "note", "any_of"),
}


def _with_examples(flag: str, metavar: str, meaning: str, **details: Any) -> Callable[[Any], Any]:
    return click.option(flag, metavar=metavar, help=f"With --examples: {meaning}", **details)


@command(
    "init acme/shout",
    "init acme/greet --driver cli",
    "init acme/frames --document",
    "init acme/frames --from docs/frames.md",
    "init acme/slugify --from src/slug.py:slugify -- pytest tests/test_slug.py",
    "init acme/patch --examples cases.json --input doc,patch --output expected --error error",
)
@click.argument("name", metavar="ID", type=NAME)
@click.argument("command", metavar="[-- COMMAND...]", nargs=-1)
@click.option(
    "--driver", type=click.Choice(["function", "cli"]), default="function", help="What implements it."
)
@click.option("--document", is_flag=True, help="Start a Markdown document, which needs no code.")
@click.option("--from", "source", metavar="IMPL|FILE.md", help="Make it of this function, class or Markdown.")
@click.option("--call", metavar="HOW", help="With --from: `keywords`, `steps`, or members by position.")
@click.option("--python", metavar="PYTHON", help="With --from: the code's interpreter or environment.")
@click.option(
    "--allow-read", metavar="PATH", type=PATH, multiple=True, help="With --from: let the code read this too."
)
@click.option(
    "--examples", metavar="FILE", type=PATH, help="Make it of these cases: JSON, JSON Lines or CSV."
)
@_with_examples("--input", "A,B", "the members or columns of the input.")
@_with_examples("--output", "C", "those of the output.")
@_with_examples("--error", "D", "the one that marks a refusal.")
@_with_examples("--note", "E", "the one that describes a case.")
@_with_examples("--any-of", "[F]", "the output, or F, lists the right answers.", is_flag=False, flag_value="")
def init(
    app: App,
    name: Alias | ContractId,
    driver: str,
    document: bool,
    source: str | None,
    examples: Path | None,
    **given: Any,
) -> "Answer[ops.draft.Draft | ops.adopt.TableAdoption | ops.adopt.CodeAdoption]":
    """Start a contract from a template, a table, Python code or Markdown.

    With --from, COMMAND runs unconfined, and the calls that it makes of IMPL become the examples.
    """
    if document or (source is not None and ops.adopt_markdown.names_markdown(source)):
        _require_one_source(
            {"--document" if document else "Markdown": True, "--examples": examples}, driver, given
        )
        return _document(name, source)
    _require_one_source({"--from": source, "--examples": examples}, driver, given)
    if source is not None:
        return _from_code(app, name, source, given)
    if examples is not None:
        return _from_table(app, name, examples, given)
    draft = ops.draft.init(name, driver, Path())
    advice = f"Edit it, then run {as_command('schema', draft.path)} and {as_command('validate', draft.path)}"
    return Answer(draft, [[good("Created"), f" {draft.alias} in {draft.path}"], faint(advice)])


def _require_one_source(sources: dict[str, object], driver: str, given: dict[str, Any]) -> None:
    chosen = [flag for flag, value in sources.items() if value is not None]
    if len(both := [*chosen, *(["--driver cli"] if driver == "cli" else [])]) > 1:
        raise UsageError(f"{both[0]} does not go with {both[1]}", hint="give one of them")
    for flag, names in _OPTIONS_OF.items():
        for name in (name for name in names if flag not in chosen and given[name] not in (None, ())):
            stray = f"COMMAND (`{given[name][0]}`)" if name == "command" else f"--{name.replace('_', '-')}"
            raise UsageError(
                f"{stray} goes only with {flag} {'IMPL' if flag == '--from' else 'FILE'}",
                hint="see `symbolon init --help`",
            )


def _document(name: Alias | ContractId, source: str | None) -> "Answer[ops.draft.Draft]":
    if source is None:
        draft, task = ops.draft.init(name, "document", Path()), "Edit index.md"
    else:
        draft = ops.adopt_markdown.from_markdown(name, Path(source), Path())
        task = "Check the licence and the authors in symbolon-document.toml"
    advice = f"{task}, then run {as_command('validate', draft.path)}"
    return Answer(draft, [[good("Created"), f" {draft.alias} in {draft.path}"], faint(advice)])


def _from_table(
    app: App, name: Alias | ContractId, file: Path, given: dict[str, Any]
) -> "Answer[ops.adopt.TableAdoption]":
    columns = ops.adopt.columns_of(*(given[each] for each in _OPTIONS_OF["--examples"]))
    made = ops.adopt.from_table(app.session.engine, app.session.verdicts, name, file, columns, Path())
    several = f", and {count(made.any_of, 'case')} with several right answers" if made.any_of else ""
    lines = [*_created(made, [["examples", f"{made.examples:,}{several}"]])]
    if made.skipped:
        lines += [[notice("Skipped"), f" {count(len(made.skipped), 'row')}"], *_skipped(made)]
    trying = as_command("test", made.path, "IMPL", "--call", "keywords")
    advice = f"Describe it in symbolon.toml, and try your code with {trying}"
    return Answer(made, [*lines, faint(advice)])


def _from_code(
    app: App, name: Alias | ContractId, implementation: str, given: dict[str, Any]
) -> "Answer[ops.adopt.CodeAdoption]":
    from symbolon_registry.engine.grants import Access
    from symbolon_registry.engine.implementation import Calling

    access = Access(python=given["python"], allow_read=given["allow_read"])
    source = ops.adopt.CodeSource(implementation, Calling.parse(given["call"]), access, given["command"])
    session = app.session
    made = ops.adopt.from_code(
        session.project, session.packages, session.engine, session.verdicts, name, source, Path()
    )
    origins = {"recorded": made.examples - made.generated, "generated": made.generated}
    reference = [*made.copied, *(f"{package}=={version}" for package, version in made.packages.items())]
    rows = [
        ["examples", ", ".join(f"{number} {origin}" for origin, number in origins.items() if number)],
        ["reference", ", ".join(reference) or "the standard library"],
    ]
    lines = [*_created(made, rows)]
    if made.skipped:
        lines += [[notice("Skipped"), " some calls"], *_skipped(made)]
    lines += [[good("Passed"), f" {implementation} keeps {made.alias}"]]
    lines += [faint("Next:"), *(f"  {step}" for step in made.next)]
    lines += [faint("To pin it, once you have checked the licence and the authors in symbolon.toml:")]
    return Answer(made, [*lines, *(f"  {step}" for step in made.to_pin)])


def _created(made: "ops.adopt.Adoption", rows: list[list[str]]) -> Iterator[Line]:
    yield [good("Created"), f" {made.alias} in {made.path}"]
    yield from table([["input", made.input], ["output", made.output], *rows], indent="  ")


def _skipped(made: "ops.adopt.Adoption") -> Iterator[Line]:
    yield from (f"  {each.place}: {each.reason}" for each in made.skipped[:_MOST_SKIPPED_SHOWN])
    if (more := len(made.skipped) - _MOST_SKIPPED_SHOWN) > 0:
        yield faint(f"  and {more:,} more; --json lists them all")
