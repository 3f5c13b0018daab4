"""Writes `Input` and `Output` for TypeScript."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from symbolon_registry.authoring.types.definitions import Definition, TypeSyntax, definitions_of
from symbolon_registry.contract.schema_tree import SchemaNode

_SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}


def _tuple(items: Sequence[str], required: int) -> str:
    optional = (f"({item})?" for item in items[required:])
    return f"[{', '.join([*items[:required], *optional])}]"


_SYNTAX = TypeSyntax(
    scalars=_SCALARS | {"any": "unknown"},
    literal=json.dumps,
    array=lambda item: f"({item})[]" if " | " in item else f"{item}[]",
    tuple=_tuple,
    map="{{ [key: string]: {} }}".format,
    open_object="{} & {}".format,
    reserved=(),  # Its keywords are in lowercase, and a definition's name never is.
)


def typescript_types(schemas: Mapping[str, SchemaNode], heading: str) -> str:
    blocks = ("\n".join(_lines(definition)) for definition in definitions_of(schemas, _SYNTAX))
    return "\n\n".join([f"// {heading}", *blocks]) + "\n"


def _lines(definition: Definition) -> Iterator[str]:
    yield from _comment(definition.comment, "")
    if definition.alias:
        yield f"export type {definition.name} = {definition.alias};"
        return
    yield f"export interface {definition.name} {{"
    for member in definition.members:
        yield from _comment(member.comment, "  ")
        name = (
            member.name if re.fullmatch(r"[A-Za-z_]\w*", member.name, re.ASCII) else json.dumps(member.name)
        )
        yield f"  {name}{'' if member.required else '?'}: {member.type};"
    yield "}"


def _comment(lines: Sequence[str], indent: str) -> list[str]:
    """A description can neither end the comment nor hold a directive such as `@ts-ignore`."""
    safe = [line.replace("*/", "*\\/").replace("@", "\\@") for line in lines]
    if len(safe) < 2:
        return [f"{indent}/** {line} */" for line in safe]
    return [f"{indent}/**", *(f"{indent} * {line}".rstrip() for line in safe), f"{indent} */"]
