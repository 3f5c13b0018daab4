"""Comparing JSON values as the format does: `2` is `2.0`, `1` is not `true`, and key order is free.

A contract that `init` writes gets a copy of this file, so that its properties judge as the engine does.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

USUAL_TOLERANCE = 1e-9
"""A manifest's `float_rel_tol`, unless it states another."""

_LARGEST_WHOLE_FLOAT = 2**43
"""Below this, a difference of 1 is over a thousand times what one rounding can make."""


class Mismatch(NamedTuple):
    path: str
    expected: Any
    actual: Any

    def described(self, whole: str) -> str:
        """`whole` is what to call the value, should it differ at the very top."""
        return f"`{self.path or whole}` is {show(self.actual):.80}, not {show(self.expected):.80}"


class _Absent:
    def __repr__(self) -> str:
        return "nothing"


ABSENT = _Absent()


def show(value: Any) -> str:
    """Spell a value as one line of JSON."""
    from symbolon_registry.support.visible import visible_json  # A copy shows nothing, and so stands alone.

    return repr(value) if value is ABSENT else visible_json(value)


def mismatches(expected: Any, actual: Any, path: str = "") -> Iterator[Mismatch]:
    """Yield each place at which the two values are not exactly equal."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key in expected | actual:
            below = f"{path}.{key}" if path else key
            yield from mismatches(expected.get(key, ABSENT), actual.get(key, ABSENT), below)
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for place, pair in enumerate(zip(expected, actual, strict=True)):
            yield from mismatches(*pair, f"{path}[{place}]")
    elif expected != actual or isinstance(expected, bool) != isinstance(actual, bool):
        yield Mismatch(path, expected, actual)


def same(expected: Any, actual: Any, tolerance: float = 0) -> bool:
    """The one equality, by which every answer is judged."""
    return not any(real_mismatches(expected, actual, tolerance))


def real_mismatches(expected: Any, actual: Any, tolerance: float) -> Iterator[Mismatch]:
    """Yield the mismatches that rounding cannot explain. It never explains two different integers."""
    for mismatch in mismatches(expected, actual):
        if not is_within(mismatch, tolerance) or _are_integers(mismatch, tolerance):
            yield mismatch


def _are_integers(mismatch: Mismatch, tolerance: float) -> bool:
    """Whether two numbers are whole because they count something, such as seconds, however they are spelled.

    A float may also be whole by chance: if it is huge, or if the author has allowed for a large error.
    """
    _, expected, actual = mismatch
    if expected != int(expected) or actual != int(actual):
        return False
    return isinstance(expected, int) or (
        abs(expected) < _LARGEST_WHOLE_FLOAT and tolerance <= USUAL_TOLERANCE
    )


def is_within(mismatch: Mismatch, tolerance: float) -> bool:
    """Whether two numbers are within `tolerance`, which is relative, or absolute where 0 is expected."""
    if not {type(mismatch.expected), type(mismatch.actual)} <= {int, float}:
        return False
    # As whole numbers over one denominator, which is exact at any size.
    ratios = [number.as_integer_ratio() for number in (mismatch.expected, mismatch.actual, tolerance)]
    one = max(denominator for _, denominator in ratios)  # Each is a power of two.
    expected, actual, allowed = (numerator * one // denominator for numerator, denominator in ratios)
    scale = max(abs(expected), abs(actual)) if expected else one
    return abs(expected - actual) * one <= allowed * scale


def fingerprint(value: Any) -> Any:
    """Make a hashable key that is equal for exactly those values that are the `same`."""
    if isinstance(value, dict):
        return frozenset((key, fingerprint(item)) for key, item in value.items())
    if isinstance(value, list):
        return ("array", *map(fingerprint, value))
    return ("boolean", value) if isinstance(value, bool) else value


def completed(value: Any, full: Any) -> Any:
    """Add to `value`, at every depth, the members that only `full` has. What `value` has is kept."""
    if isinstance(value, dict) and isinstance(full, dict):
        return full | {key: completed(item, full.get(key)) for key, item in value.items()}
    if isinstance(value, list) and isinstance(full, list) and len(value) == len(full):
        return [completed(*pair) for pair in zip(value, full, strict=True)]
    return value
