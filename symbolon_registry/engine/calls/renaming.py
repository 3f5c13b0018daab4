"""Makes an implementation's exceptions count as others, for `--raises THEIRS=OURS`, in any language."""

import json
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

from symbolon_registry.contract.steps import Scenario, raising_results
from symbolon_registry.engine.calls.meanings import EXCEPTION
from symbolon_registry.engine.hosts.python_host import NULL_DEREFERENCE
from symbolon_registry.engine.protocol import Raised, Reply, Returned

Renames = Sequence[tuple[str, str]]
"""Pairs of an exception of the code's and the one that it counts as."""


def renamed(reply: Reply, input_json: str, renames: Renames) -> Reply:
    if isinstance(reply, Raised):
        return replace(reply, counts_as=_counted_as([reply.type, *reply.bases], renames))
    if isinstance(reply, Returned) and any(raising_results(reply.output)):
        return _with_steps_renamed(reply, renames) if Scenario.of(json.loads(input_json)) else reply
    return reply


def _with_steps_renamed(reply: Returned, renames: Renames) -> Returned:
    """Rename what each step raised. A host lists the bases too, in the meaning of the step's `raises`."""
    output, kinds = deepcopy(reply.output), {tuple(path): kind for path, kind in reply.meanings or ()}
    for path, result in raising_results(output):
        names = kinds[path].split()[1:] if path in kinds else [result["raises"]]
        if ours := _counted_as(names, renames):
            result["raises"], kinds[path] = ours[0], " ".join([EXCEPTION, *ours, *names])
    meanings = None if reply.meanings is None else [(list(path), kind) for path, kind in kinds.items()]
    return replace(reply, output=output, meanings=meanings)


def _counted_as(names: Sequence[str], renames: Renames) -> list[str]:
    """List the exceptions that one with these class names counts as.

    A null dereference is a bug that only shares its class with a refusal, so it is renamed only by that name.
    """
    names = [NULL_DEREFERENCE] if NULL_DEREFERENCE in names else names
    return [ours for name in names for theirs, ours in renames if _is_named(name, theirs)]


def _is_named(name: str, typed: str) -> bool:
    """Users know `yaml.error.YAMLError` as `yaml.YAMLError`, and `_csv.Error` as `csv.Error`."""
    first, *others = name.split(".")
    return typed == name or (bool(others) and typed == f"{first.lstrip('_')}.{others[-1]}")
