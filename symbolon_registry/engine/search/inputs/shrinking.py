"""Makes a JSON value as small and plain as it can be while it still shows something."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from symbolon_registry.contract.schema_tree import SchemaNode
from symbolon_registry.contract.steps import Scenario
from symbolon_registry.engine.search.inputs.neighbours import replace_in_texts, texts_in
from symbolon_registry.engine.search.inputs.scalars import TOKEN
from symbolon_registry.engine.search.inputs.scenarios import shorter_scenarios

Parts = TypeVar("Parts", str, list[Any])

_PLAINEST = str.maketrans("", "", "a1")
_LONGEST_TO_RESPELL = 80
_MOST_KNOWN_TRIED = 3


def complexity(value: Any) -> tuple[int, int, str]:
    """Orders values from the easiest to read. An escaped character counts for all that it takes to write."""
    text = json.dumps(value)
    beyond_latin = text.count("\\u") - text.count("\\u00")
    return len(text), len(text.translate(_PLAINEST)) + 4 * beyond_latin, text


def shrink(
    value: Any,
    schema: SchemaNode,
    shows: Callable[[Any], Any | None],
    attempts: int,
    known: Sequence[Any] = (),
) -> Any:
    """Return the simplest value found within `attempts` calls of `shows`.

    `shows` returns None for a value that will not do. Otherwise it returns the value, which it may complete.
    A member that does not matter is left as one of the `known` inputs has it, so that the others stand out.
    """
    settled = _known_members(value, shows, known)
    if not isinstance(value, dict) or len(settled) == len(value):  # Then no member stands out.
        return _simplest(value, schema, shows, attempts)

    def shows_with_those(candidate: Any) -> Any | None:
        is_near = all(candidate.get(name) == member for name, member in settled.items())
        return shows(candidate) if is_near else None

    value = _simplest(value | settled, schema, shows_with_those, attempts)
    # A member may have mattered only together with a part that is now gone.
    return value | later if len(later := _known_members(value, shows, known)) < len(value) else value


def _known_members(value: Any, shows: Callable[[Any], Any | None], known: Sequence[Any]) -> dict[str, Any]:
    """Find members that can take a usual value, all together, with `value` still showing what it does."""
    settled: dict[str, Any] = {}
    for name in value if isinstance(value, dict) and len(value) > 1 and not Scenario.of(value) else ():
        usual = Counter(json.dumps(each[name]) for each in known if name in each)
        texts = sorted(usual, key=lambda text: (-usual[text], len(text)))
        for member in map(json.loads, texts[:_MOST_KNOWN_TRIED]):
            if shows(value | settled | {name: member}) is not None:
                settled[name] = member
                break
    return settled


def _simplest(value: Any, schema: SchemaNode, shows: Callable[[Any], Any | None], attempts: int) -> Any:
    tried = set[str]()
    place, has_improved = 0, False
    while len(tried) < attempts:
        bar = complexity(value)
        # After a success, go on from the same place: the candidates before it have just failed.
        for number, candidate in enumerate(_candidates(value, schema)):
            if number < place or (rank := complexity(candidate))[:2] >= bar[:2] or rank[2] in tried:
                continue
            tried.add(rank[2])
            if (shown := shows(candidate)) is not None and complexity(shown) < bar:
                value, place, has_improved = shown, number, True
                break
            if len(tried) >= attempts:
                break
        else:
            if not has_improved:
                break
            place, has_improved = 0, False
    return value


def _candidates(value: Any, root: SchemaNode) -> Iterator[Any]:
    yield from shorter_scenarios(value)
    yield from _simpler(value)
    texts = texts_in(value)
    counts = Counter([*texts, *(token for text in texts for token in TOKEN.findall(text) if token != text)])
    for old in (old for old, count in counts.items() if len(old) > 1 or (old and count > 1)):
        yield from (replace_in_texts(value, old, new, root) for new in ("", "a", "1"))


def _simpler(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from ({key: item for key, item in value.items() if key != gone} for gone in value)
        for name, item in value.items():
            yield from (value | {name: simpler} for simpler in _simpler(item))
    elif isinstance(value, list):
        yield from _shorter(value)
        yield from (item for item in value if isinstance(item, list))
        for at, item in enumerate(value):
            yield from ([*value[:at], simpler, *value[at + 1 :]] for simpler in _simpler(item))
    elif isinstance(value, str):
        yield from _simpler_texts(value)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield from (0, 1, -1, abs(value), int(value), int(value) // 10, int(value) // 2)
        yield from (float(f"{value:.{digits}g}") for digits in (1, 2, 3, 6, 9) if isinstance(value, float))


def _simpler_texts(text: str) -> Iterator[str]:
    yield from _shorter(text)
    if len(text) > _LONGEST_TO_RESPELL:
        return
    tokens = TOKEN.findall(text)
    for width in (4, 3, 2, 1):
        yield from ("".join(tokens[:at] + tokens[at + width :]) for at in range(len(tokens) - width + 1))
    for at, character in enumerate(text):
        yield text[:at] + ("1" if character.isdigit() else "a") + text[at + 1 :]
        if character > "\xff":
            yield text[:at] + "\xe9" + text[at + 1 :]


def _shorter(parts: Parts) -> Iterator[Parts]:
    """Leave out everything, then each half, each quarter, and so on down to each single part."""
    width = len(parts)
    while width:
        yield from (parts[:at] + parts[at + width :] for at in range(0, len(parts), width))
        width //= 2
