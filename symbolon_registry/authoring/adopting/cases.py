"""A case is an input with its outcome. This module picks varied ones, and writes them as examples."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from symbolon_registry.contract.layout import EXAMPLES
from symbolon_registry.contract.values import same


@dataclass(frozen=True)
class Case:
    input: Any
    output: Any = None
    raises: str | None = None
    note: str | None = None
    seconds: float = field(default=0, compare=False)
    """How long the code took."""

    @property
    def size(self) -> int:
        return len(json.dumps([self.input, self.output]))


def spelling(value: Any) -> str:
    """Make the key by which inputs repeat. Unlike results, 5 and 5.0 differ: code can tell them apart."""
    return json.dumps(value, sort_keys=True)


def contrasting(cases: Sequence[Case]) -> tuple[Case, Case] | None:
    """Find two short cases with clearly different outputs. No contract is valid without such a pair."""
    answered = sorted((case for case in cases if not case.raises), key=lambda case: case.size)
    others = (case for case in answered[1:] if not same(answered[0].output, case.output, 1e-6))
    return (answered[0], second) if (second := next(others, None)) else None


def varied(cases: Sequence[Case], most: int) -> list[Case]:
    """Keep at most `most` cases, in their order. Each pick is the one whose traits were picked least."""
    traits = {at: _traits_of(case) for at, case in enumerate(cases)}
    sizes = [case.size for case in cases]
    picked: Counter[tuple[str, Any]] = Counter()
    pair = [cases.index(case) for case in contrasting(cases) or ()]

    def novelty(at: int) -> tuple[float, int]:
        """A new kind of refusal comes first. Of two cases that are equally new, the shorter does."""
        is_new_refusal = bool(cases[at].raises) and not picked["raises", cases[at].raises]
        rarity = sum(4.0 ** -picked[each] for each in traits[at])
        return (float("inf") if is_new_refusal else rarity), -sizes[at]

    kept: list[int] = []
    while traits and len(kept) < most:
        kept.append(pair.pop() if pair else max(traits, key=novelty))
        picked.update(traits.pop(kept[-1]))
    return [cases[at] for at in sorted(kept)]


def _traits_of(case: Case) -> list[tuple[str, Any]]:
    outcome = [("raises", case.raises)] if case.raises else _traits(case.output, "output")
    return list(dict.fromkeys([*_traits(case.input, "input"), *outcome]))


def _traits(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Yield what sets a value apart: at each place its kind, its rough size and its sorts of character."""
    if isinstance(value, dict | list | str):
        yield path, (type(value).__name__, len(value).bit_length())
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _traits(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _traits(item, f"{path}[]")
    elif isinstance(value, str):
        yield path, value[:20]
        yield from ((path, (unicodedata.category(each), each.isascii())) for each in sorted(set(value)))
    elif value is None or isinstance(value, bool):
        yield path, repr(value)
    else:
        yield path, (value < 0, value % 1 == 0, int(abs(value)).bit_length())


def example_files(cases: Sequence[Case]) -> dict[str, str]:
    """Write `examples.jsonl`, and a fixture for each object that it would take for a reference to one."""
    fixtures: dict[str, str] = {}

    def escaped(value: Any) -> Any:
        if isinstance(value, list):
            return [escaped(item) for item in value]
        if not isinstance(value, dict):
            return value
        if list(value) in (["$text"], ["$fixture"]):
            return {"$fixture": fixtures.setdefault(json_line(value), f"literal-{len(fixtures) + 1}.json")}
        return {key: escaped(item) for key, item in value.items()}

    lines = []
    for case in cases:
        outcome = {"raises": case.raises} if case.raises else {"output": escaped(case.output)}
        note = {"note": case.note} if case.note else {}
        lines.append(json_line({"input": escaped(case.input), **outcome, **note}))
    return {EXAMPLES: "".join(lines)} | {f"fixtures/{name}": text for text, name in fixtures.items()}


def json_line(value: Any) -> str:
    """Spell a value as a line of JSON, with whatever is invisible escaped."""
    text = json.dumps(value, ensure_ascii=False)
    if not text.isprintable():
        text = "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)
    return f"{text}\n"
