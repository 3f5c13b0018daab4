"""What each command prints with `--json`, as its return annotation says, and a check of real output."""

import inspect
import json
from dataclasses import dataclass
from functools import cache
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

import click
import jsonschema_rs

from symbolon_cli.console import Answer
from symbolon_cli.root import root
from symbolon_registry.engine.grants import Access
from symbolon_registry.engine.implementation import Calling
from symbolon_registry.engine.purpose import Purpose
from symbolon_registry.engine.report import ImplementationReport
from symbolon_registry.project.sync import SyncResult
from symbolon_registry.support.errors import SymbolonError
from symbolon_registry.support.result_schemas import ResultSchemas

REGENERATE = "Then run `python -m tests.generated` and commit docs/reference/json.md."


@dataclass
class Envelope:
    schema_version: Literal["symbolon.cli/1"]
    """The format of the document."""
    command: str | None
    """The command that ran, such as `store gc`. None if the command line named none."""
    ok: bool
    """There is no `error`, and the exit status is 0."""
    warnings: list[str]
    """What would otherwise be shown as warnings."""
    result: Any
    """What the command did or found, as listed below. Left out if it stopped before it had an answer."""
    error: SymbolonError
    """Why the command failed, or why its answer is no. Left out on success."""


def command_named(name):
    command = root
    for word in name.split():
        command = command.get_command(click.Context(command), word)
    return command


def command_names(group=root):
    """Name each command that can be run, such as `add` and `store gc`."""
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from (f"{name} {member}" for member in command_names(command))
        else:
            yield name


def result_type(command):
    """The T of a command that returns `Answer[T]`. It is NoneType for one that has no result."""
    function = inspect.unwrap(command.callback)
    # The commands import these for type checkers only, so that `--help` stays quick.
    unloaded = {each.__name__: each for each in (Access, Calling, ImplementationReport, Purpose, SyncResult)}
    answer = get_type_hints(function, localns=unloaded).get("return")
    assert get_origin(answer) is Answer, (
        f'annotate `{command.name}` with -> "Answer[ops.MODULE.Result]", where Result is the dataclass that '
        f"its operation returns, with a docstring below each field. {REGENERATE}"
    )
    (result,) = get_args(answer)
    return result or NoneType


@cache
def _validator(name):
    schemas = ResultSchemas()
    document = schemas.of(Envelope)
    envelope = schemas.definitions["Envelope"]
    envelope["properties"]["result"] = schemas.of(result_type(command_named(name))) if name else False
    for definition in schemas.definitions.values():
        definition["required"] = list(definition["properties"])
    envelope["required"] = [member for member in envelope["properties"] if member not in ("result", "error")]
    return jsonschema_rs.validator_for(document | {"$defs": schemas.definitions})


def check_document(document):
    """Fail unless what a command printed has just the documented members, each of its documented type."""
    name = document["command"] if "result" in document else None
    # The validator cannot take a member whose name holds a lone surrogate.
    readable = json.loads(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
    faults = [f"{each.instance_path}: {each.message:.300}" for each in _validator(name).iter_errors(readable)]
    assert not faults, (
        f"`{document['command']} --json` differs from its result type: {faults}. Correct the value, or else "
        f"the field's annotation or the command's `Answer[...]`, which the manual is made from. {REGENERATE}"
    )
