"""Chooses which of a contract's checks to run."""

from collections.abc import Sequence

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.contract.coverage import Coverage
from symbolon_registry.contract.examples import read_examples
from symbolon_registry.engine.implementation import NoMatchError
from symbolon_registry.support.errors import did_you_mean


def select(archive: Archive, names: Sequence[str], keyword: str) -> list[str]:
    """Return the checks whose name or note holds `keyword`, in any case.

    A whole name, with or without the alias before it, selects that check alone. The name of one of a
    module's functions selects that function's checks.
    """
    alias = archive.identity.alias
    if exact := [name for name in names if keyword in (name, f"{alias} {name}")]:
        return exact
    coverage = Coverage.read(archive.files)
    if coverage and keyword in coverage.covered:
        own = set(coverage.checks(archive.files)[keyword])
        return [name for name in names if name in own]
    if coverage and keyword in coverage.left_out:
        raise NoMatchError(
            f"{alias} leaves `{keyword}` out: {coverage.left_out[keyword]:.300}", hint="name another"
        )
    notes = {example.name: example.note or "" for example in read_examples(archive.files.get)}
    if chosen := [name for name in names if keyword.lower() in f"{name} {notes.get(name, '')}".lower()]:
        return chosen
    raise NoMatchError(f"no check of {alias} matches `{keyword}`", hint=did_you_mean(keyword, names))
