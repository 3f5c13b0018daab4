"""Writes `Input` and `Output` for Python 3.11: typed dicts, since contracts exchange plain JSON values."""

import builtins
import json
import keyword
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from symbolon_registry.authoring.types.definitions import Definition, TypeSyntax, definitions_of
from symbolon_registry.contract.schema_tree import SchemaNode
from symbolon_registry.contract.schemas import type_of

_IMPORTED = ("Any", "Literal", "NotRequired", "TypeAlias", "TypedDict")
_SCALARS = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "null": "None",
    "any": "Any",
}


def _literal(value: Any) -> str:
    """`Literal` takes no float, list or dict, so those are widened to their type."""
    if isinstance(value, str | int):
        return f"Literal[{value!a}]"
    return _SCALARS.get(type_of(value), "Any")


_SYNTAX = TypeSyntax(
    scalars=_SCALARS,
    literal=_literal,
    array="list[{}]".format,
    tuple=lambda items, required: f"list[{' | '.join(dict.fromkeys(items))}]",  # JSON has only lists.
    map="dict[str, {}]".format,
    open_object="{} | {}".format,  # A typed dict has `extra_items` only from Python 3.15 on.
    reserved={*_IMPORTED, *vars(builtins)},
)


def python_types(schemas: Mapping[str, SchemaNode], heading: str) -> str:
    definitions = definitions_of(schemas, _SYNTAX)
    undefined, blocks = {each.name for each in definitions}, []
    for definition in definitions:
        blocks.append("\n".join(_lines(definition, undefined)))
        # An alias in quotes is only a string at run time, so its uses need quotes too.
        if not _names_any(definition.alias or "", undefined):
            undefined.remove(definition.name)
    code = "\n\n\n".join(blocks)
    uncommented = re.sub(r"(?m)^ *#.*", "", code)
    used = [name for name in _IMPORTED if _names_any(uncommented, [name])]
    return f"# {heading}\n\nfrom typing import {', '.join(used)}\n\n\n{code}\n"


def _names_any(code: str, names: Collection[str]) -> bool:
    return any(word in names for word in re.findall(r"\w+", code))


def _lines(definition: Definition, undefined: Collection[str]) -> Iterator[str]:
    def annotation(text: str) -> str:
        return json.dumps(text) if _names_any(text, undefined) else text

    # After `#:`, no tool takes a description for an instruction such as `type: ignore`.
    yield from (f"#: {line}".rstrip() for line in definition.comment)
    if definition.alias:
        yield f"{definition.name}: TypeAlias = {annotation(definition.alias)}"
        return
    as_class = all(_can_be_attribute(member.name) for member in definition.members)
    yield (
        f"class {definition.name}(TypedDict):"
        if as_class
        else f'{definition.name} = TypedDict("{definition.name}", {{'
    )
    for member in definition.members:
        yield from (f"    #: {line}".rstrip() for line in member.comment)
        spelled = annotation(member.type) if member.required else f"NotRequired[{annotation(member.type)}]"
        yield f"    {member.name}: {spelled}" if as_class else f"    {member.name!a}: {spelled},"
    if not as_class:
        yield "})"


def _can_be_attribute(name: str) -> bool:
    """In a class, a name that starts with two underscores would be changed."""
    return name.isascii() and name.isidentifier() and not (keyword.iskeyword(name) or name.startswith("__"))
