"""Checking a parsed document against a pydantic model, with messages for the person who wrote it."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, Self, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from symbolon_registry.support.errors import InvalidFileError, Problem, did_you_mean
from symbolon_registry.support.text import decode, hide_passwords, line_of_key, parse_toml

Model = TypeVar("Model", bound=BaseModel)


class StrictModel(BaseModel):
    """A document in which an unknown key is an error."""

    model_config = ConfigDict(strict=True, frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def from_toml(cls, content: bytes, file: str) -> Self:
        """Parse and check a whole file. Each problem is reported with its line."""
        text = decode(content, file)
        return checked(cls, parse_toml(text, file), file, toml=text)


class OpenModel(BaseModel):
    """A document that later releases may add members to. They are kept, and written back."""

    model_config = ConfigDict(strict=True, frozen=True, extra="allow", defer_build=True)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)


def checked(model: type[Model], data: Any, file: str, *, toml: str = "", under: Sequence[str] = ()) -> Model:
    """Validate `data` as a `model`, or raise an error that lists every problem.

    Give the `toml` text that it came from to get line numbers, and the table that it lies `under`.
    """
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = []
        faults = error.errors(include_url=False)[:100]
        # A mistyped key is also a missing one. The typo is the cause, so it is named first.
        for fault in sorted(faults, key=lambda each: each["type"] != "extra_forbidden"):
            path = [*under, *(part for part in fault["loc"] if part != "[key]")]
            problems.append(Problem(_describe(model, fault, path), file, line_of_key(toml, path)))
        raise InvalidFileError(problems) from None


def _describe(model: type[BaseModel], fault: ErrorDetails, path: Sequence[str | int]) -> str:
    name = ".".join(map(str, path))
    if fault["type"] == "extra_forbidden":
        suggestion = did_you_mean(str(path[-1]), _fields_at(model, fault["loc"][:-1]))
        return f"unknown key `{name}`" + (f"; {suggestion}" if suggestion else "")
    if fault["type"] == "missing":
        annotation = _fields_at(model, fault["loc"][:-1]).get(str(path[-1]))
        values = get_args(annotation) if get_origin(annotation) is Literal else ()
        choices = " or ".join(map(repr, values))
        return f"`{name}` is missing" + (f"; give {choices}" if choices else "")
    subject = f"`{name}`" if name else "the document"
    if fault["type"] == "value_error":
        return f"{subject}: {fault['msg'].removeprefix('Value error, ')}"
    found = hide_passwords(repr(fault["input"]))[:60]
    if fault["type"] in ("model_type", "dict_type"):
        return f"{subject} should be a table of keys, not {found}"
    return f"{subject} {fault['msg'].partition(' ')[2]}, not {found}"


def _fields_at(model: type[BaseModel], path: Sequence[str | int]) -> dict[str, Any]:
    """Return the annotations of the innermost model along `path`, by the keys that a file gives them."""
    fields = {field.alias or name: field.annotation for name, field in model.model_fields.items()}
    for position, part in enumerate(path):
        for inner in _types_in(fields.get(str(part))):
            if not get_origin(inner) and isinstance(inner, type) and issubclass(inner, BaseModel):
                return _fields_at(inner, path[position + 1 :])
    return fields


def _types_in(annotation: Any) -> Iterator[Any]:
    """Yield an annotation and those inside it, such as `Entry` for `dict[str, Entry] | None`."""
    yield annotation
    for argument in get_args(annotation):
        yield from _types_in(argument)
