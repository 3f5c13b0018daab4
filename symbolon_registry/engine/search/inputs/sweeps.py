"""Lists every smallest edit of a JSON value, where chance would miss a few of them."""

import re
from collections.abc import Iterator
from typing import Any

from symbolon_registry.engine.search.inputs.characters import look_alikes
from symbolon_registry.engine.search.inputs.scalars import TOKEN

_LONGEST_TEXT = 80
_NUMBER = re.compile("(?<![0-9])[1-9][0-9]*")
_ENDS = (" ", "\n", "\r", "\xa0", "\ufeff", "0", "a", "-", ".")


def single_edits(value: Any) -> Iterator[Any]:
    """Drop, double or mistake one item or the start of one token, add to an end, or move a number by one."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from (value | {name: edited} for edited in single_edits(item))
    elif isinstance(value, list):
        for at, item in enumerate(value[:_LONGEST_TEXT]):
            before, after = value[:at], value[at + 1 :]
            yield from (
                before + after,
                [*before, item, item, *after],
                before + after[:1] + [item] + after[1:],
            )
            yield from ([*before, edited, *after] for edited in single_edits(item))
    elif isinstance(value, str):
        yield from _text_edits(value)
    elif isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        yield from (value + 1, value - 1, -value, 0)


def with_long_numbers(value: Any) -> Any:
    """Make each number within a text, other than 0, too long for a float or a machine word to tell apart."""
    if isinstance(value, dict):
        return {name: with_long_numbers(item) for name, item in value.items()}
    if isinstance(value, list):
        return [with_long_numbers(item) for item in value]
    if isinstance(value, str):
        return _NUMBER.sub(lambda number: "1" + number[0].zfill(20), value)
    return value


def _text_edits(text: str) -> Iterator[str]:
    yield ""
    for end in _ENDS:
        yield from (end + text, text + end)
    for token in TOKEN.finditer(text[:_LONGEST_TEXT]):
        at, character = token.start(), text[token.start()]
        others = ["", character * 2, *look_alikes(character)[:2]]
        if character.isdigit():
            others += [f"0{character}", "_"]
        elif not character.isalpha():
            others += ["a", f"{character} "]
        yield from (text[:at] + other + text[at + 1 :] for other in others)
