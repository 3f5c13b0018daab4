"""Writes `schema.py` for two types, as its author would have."""

import re
from collections import defaultdict
from collections.abc import Collection
from itertools import count

from pydantic import BaseModel

from symbolon_registry.authoring.adopting.source_text import identifier, literal
from symbolon_registry.contract.changed_arguments import CHANGED
from symbolon_registry.contract.schema_tree import IMPLIED, SchemaNode, parse_schema
from symbolon_registry.contract.schemas import Schema
from symbolon_registry.contract.values import ABSENT

_HEAD = '"""The interface. After a change here, run `symbolon schema DIR` on this folder."""'
_SCALARS = {"null": "None", "boolean": "bool", "integer": "int", "number": "float", "string": "str"}
_FORMATS = {
    "date": ("datetime", "date"),
    "date-time": ("datetime", "datetime"),
    "time": ("datetime", "time"),
    "duration": ("datetime", "timedelta"),
    "decimal": ("decimal", "Decimal"),
    "uuid": ("uuid", "UUID"),
}
_BASE64 = 'Base64 = Annotated[str, Field(json_schema_extra={"contentEncoding": "base64"})]'
_OPTIONAL = f'''\
_ABSENT = object()


def optional(implied=_ABSENT, **details):
    """A member that may be left out. Nothing is filled in: the implementation must take `implied` itself."""
    if implied is not _ABSENT:
        details["json_schema_extra"] = {{"{IMPLIED}": implied}}
    return Field(default_factory=lambda: _ABSENT, exclude_if=lambda value: value is _ABSENT, **details)'''

# A member of such a name would hide a type from the members below it, or a part of pydantic.
_RESERVED = {
    *dir(BaseModel),
    *_SCALARS.values(),
    *(name for _, name in _FORMATS.values()),
    *("list", "dict", "tuple", "optional", "Input", "Output", "Base64", "Annotated", "Literal"),
    *("BaseModel", "ConfigDict", "Field", "JsonValue", "Config"),
}


def write_models(inputs: Schema, outputs: Schema) -> str:
    """Return the source of `Input` and `Output`, which are records, and of the records within them."""
    roots = {"Input": parse_schema(inputs), "Output": parse_schema(outputs)}
    module = _ModelsModule({name for root in roots.values() for name in _member_names(root)})
    for name, root in roots.items():
        module.define(name, root)
    return module.source()


def summary(schema: Schema, *, with_defaults: bool = False) -> str:
    """Spell a record's members on one line, such as `text: str, width: int = 9`."""
    module, parts = _ModelsModule(()), []
    for name, member in parse_schema(schema).members.items():
        default = f" = {literal(member.implied)}" if with_defaults and member.implied is not ABSENT else ""
        if name != CHANGED:
            parts.append(f"{name}: {module.annotation(member, name)}{default}")
    return ", ".join(parts)


def _attribute_for(key: str) -> str:
    """Make a Python name of a member's, without the prefixes that pydantic keeps for itself."""
    return re.sub(r"^model_(?=dump|validate)", "", identifier(key))


def _member_names(node: SchemaNode) -> list[str]:
    """List the names of members at every depth."""
    others = [each for each in (node.other_items, node.other_members) if each.written]
    below = [*node.members.values(), *node.options, *node.leading_items, *others]
    return [*node.members, *(name for each in below for name in _member_names(each))]


class _ModelsModule:
    """Collects the imports, helpers and classes that annotations need."""

    def __init__(self, member_names: Collection[str]) -> None:
        self._taken = {*_RESERVED, *map(_attribute_for, member_names)}
        self._imports: dict[str, set[str]] = defaultdict(set)
        self._helpers: dict[str, None] = {}
        self._classes: list[str] = []
        self._names: dict[str, str] = {}

    def source(self) -> str:
        lines = {
            module: f"from {module} import {', '.join(sorted(names))}"
            for module, names in sorted(self._imports.items())
        }
        own = lines.pop("pydantic")
        head = "\n\n".join(filter(None, [_HEAD, "\n".join(lines.values()), own, *sorted(self._helpers)]))
        return "\n\n\n".join([head, *self._classes]) + "\n"

    def define(self, name: str, node: SchemaNode) -> None:
        lines, taken = [], set(_RESERVED)
        for key, member in node.members.items():
            taken.add(attribute := identifier(_attribute_for(key), taken))
            default = self._default(member, key in node.required, None if attribute == key else key)
            lines.append(f"    {attribute}: {self.annotation(member, key)}{default}")
        config = f'    model_config = {self._use("pydantic", "ConfigDict")}(extra="forbid")'
        body = "\n\n".join(filter(None, [config, "\n".join(lines)]))
        self._classes.append(f"class {name}({self._use('pydantic', 'BaseModel')}):\n{body}")

    def annotation(self, node: SchemaNode, key: str) -> str:
        """Spell a type. A record without a title is named after `key`, the member that holds it."""
        if node.options:
            return " | ".join(dict.fromkeys(self.annotation(option, key) for option in node.options))
        if node.enum:
            return f"{self._use('typing', 'Literal')}{literal(node.enum)}"
        if node.is_closed:
            return self._record(node, node.text("title") or key)
        if node.leading_items:
            return f"tuple[{', '.join(self.annotation(item, key) for item in node.leading_items)}]"
        match node.type, node.text("format"):
            case "array", _:
                return f"list[{self.annotation(node.other_items, f'{key} item')}]"
            case "object", _:
                return f"dict[str, {self.annotation(node.other_members, f'{key} value')}]"
            case _, "base64":
                self._use("typing", "Annotated")
                self._use("pydantic", "Field")
                self._helpers[_BASE64] = None
                return "Base64"
            case _, str(name) if name in _FORMATS:
                return self._use(*_FORMATS[name])
            case str(kind), _:
                return _SCALARS[kind]
        return self._use("pydantic", "JsonValue")

    def _record(self, node: SchemaNode, title: str) -> str:
        key = repr([node.text("title"), node.keywords["properties"], node.required])
        if key not in self._names:
            stem = "".join(word[:1].upper() + word[1:] for word in identifier(title).split("_"))
            names = (f"{stem}{number if number > 1 else ''}" for number in count(1))
            name = next(each for each in names if identifier(each, self._taken) == each)
            self._taken.add(name)
            self._names[key] = name
            self.define(name, node)
        return self._names[key]

    def _default(self, member: SchemaNode, is_required: bool, alias: str | None) -> str:
        """Spell what follows a member's annotation."""
        details = [] if alias is None else [f"alias={literal(alias)}"]
        if is_required:
            return f" = {self._use('pydantic', 'Field')}({details[0]})" if details else ""
        if member.default is ABSENT:
            self._use("pydantic", "Field")
            self._helpers[_OPTIONAL] = None
            implied = [] if member.implied is ABSENT else [f"implied={literal(member.implied)}"]
            return f" = optional({', '.join([*implied, *details])})"
        default = literal(member.default)
        return f" = {self._use('pydantic', 'Field')}({default}, {details[0]})" if details else f" = {default}"

    def _use(self, module: str, name: str) -> str:
        self._imports[module].add(name)
        return name
