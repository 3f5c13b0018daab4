"""Lets a parsed `Output` compare by meaning, where code that was called with `--call` gave it."""

from typing import Any

from pydantic import BaseModel, RootModel

from symbolon_registry.engine.calls.meanings import MeantSet, MeantText


def with_meanings(parsed: Any, output: Any) -> Any:
    """Put the marked values back into a parsed `Output`, so that a property's `==` goes by their meaning."""
    if isinstance(parsed, RootModel):
        vars(parsed)["root"] = with_meanings(parsed.root, output)
    elif isinstance(parsed, BaseModel) and isinstance(output, dict):
        for name, field in type(parsed).model_fields.items():
            vars(parsed)[name] = with_meanings(
                vars(parsed)[name], output.get(field.serialization_alias or name)
            )
    elif type(parsed) is dict and isinstance(output, dict):
        return {key: with_meanings(item, output.get(key)) for key, item in parsed.items()}
    elif type(parsed) in (list, tuple) and isinstance(output, list) and len(parsed) == len(output):
        kind = MeantSet if isinstance(output, MeantSet) and isinstance(parsed, list) else type(parsed)
        return kind(map(with_meanings, parsed, output))
    elif type(parsed) is str and isinstance(output, MeantText) and parsed == str(output):
        return output
    return parsed
