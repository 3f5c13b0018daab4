from fractions import Fraction

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from symbolon_registry.contract.values import Mismatch, is_within, same

numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False)


@given(numbers, numbers, st.floats(0, 2))
@example(0, 0.25, 0.25)
@example(3, 4.0, 0.25)
@example(3, 4.0, 0.24999999999999997)
@example(10**400, 10**400 + 1, 1e-300)
def test_the_tolerance_is_exact(expected, actual, tolerance):
    right, given_ = Fraction(expected), Fraction(actual)
    scale = max(abs(right), abs(given_)) if right else 1
    assert is_within(Mismatch("", expected, actual), tolerance) == (
        abs(right - given_) <= Fraction(tolerance) * scale
    )


@pytest.mark.parametrize(
    ("expected", "actual", "tolerance", "is_same"),
    [
        (1704067200, 1704067201, 1e-9, False),
        (1704067200, 1704067201.0, 1e-9, False),
        (1704067200.0, 1704067201.0, 1e-9, False),
        (1704067200000.0, 1704067200001, 1e-9, False),
        (2**53 + 1, float(2**53), 1e-9, False),
        (100, 101, 0.1, False),
        (1704067200, 1704067200.0, 0, True),
        (3, 3.0000000000000004, 1e-9, True),
        (1e15, 1e15 + 1, 1e-9, True),
        (100.0, 101, 0.1, True),
    ],
)
def test_two_different_integers_differ_and_rounding_does_not(expected, actual, tolerance, is_same):
    assert same({"at": [expected]}, {"at": [actual]}, tolerance) == is_same
