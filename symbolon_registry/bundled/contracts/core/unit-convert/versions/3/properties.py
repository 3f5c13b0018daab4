"""Laws that any right table of units obeys, and the definitions that tie the table down."""

from itertools import product
from math import isclose

from hypothesis import given
from hypothesis import strategies as st
from schema import Input

LENGTHS = ["m", "km", "cm", "mm", "in", "ft", "mi"]
MASSES = ["kg", "g", "lb", "oz"]
ABSOLUTE_ZERO = {"K": 0, "C": -273.15, "F": -459.67}
DEGREE = {"K": 1, "C": 1, "F": 5 / 9}
QUANTITIES = [LENGTHS, MASSES, list(ABSOLUTE_ZERO)]
DEFINITIONS = [
    ("km", 1000, "m"),
    ("cm", 0.01, "m"),
    ("mm", 0.001, "m"),
    ("in", 0.0254, "m"),
    ("ft", 12, "in"),
    ("mi", 5280, "ft"),
    ("g", 0.001, "kg"),
    ("lb", 0.45359237, "kg"),
    ("lb", 16, "oz"),
]
MIXED = [pair for one, other in product(QUANTITIES, repeat=2) if one != other for pair in product(one, other)]

amounts = st.integers(-(10**9), 10**9).map(lambda thousandths: thousandths / 1000)
degrees = st.integers(1, 10**6).map(lambda hundredths: hundredths / 100)


def in_scope(request):
    """Rule 4 allows more than a relative tolerance does: near a scale's zero, and where floats underflow."""
    value, source, target = request["value"], request["from_unit"], request["to_unit"]
    if source not in DEGREE or target not in DEGREE:
        return value == 0 or abs(value) > 1e-290
    kelvin = (value - ABSOLUTE_ZERO[source]) * DEGREE[source]
    return kelvin < 0 or abs(kelvin / DEGREE[target] + ABSOLUTE_ZERO[target]) >= 1


def convert(impl, value, from_unit, to_unit):
    """The converted value, or None if the implementation refuses."""
    request = Input(value=value, from_unit=from_unit, to_unit=to_unit)
    try:
        return impl(request).value
    except ValueError:
        return None


def near(actual, expected, margin=0):
    return actual is not None and isclose(actual, expected, rel_tol=1e-8, abs_tol=margin)


@given(value=amounts, definition=st.sampled_from(DEFINITIONS))
def test_each_unit_is_as_defined(impl, value, definition):
    unit, factor, other = definition
    assert near(convert(impl, value, unit, other), value * factor)


@given(value=amounts, units=st.sampled_from([*product(LENGTHS, LENGTHS), *product(MASSES, MASSES)]))
def test_converting_back_gives_the_same_amount(impl, value, units):
    there = convert(impl, value, *units)
    assert there is not None and near(convert(impl, there, *reversed(units)), value)


@given(kelvin=degrees, units=st.sampled_from(list(product(ABSOLUTE_ZERO, repeat=2))))
def test_the_three_scales_agree(impl, kelvin, units):
    reading = {"K": kelvin, "C": kelvin - 273.15, "F": kelvin * 9 / 5 - 459.67}
    assert near(convert(impl, reading[units[0]], *units), reading[units[1]], margin=1e-8)


@given(below=degrees, units=st.sampled_from(list(product(ABSOLUTE_ZERO, repeat=2))))
def test_nothing_is_colder_than_absolute_zero(impl, below, units):
    assert convert(impl, ABSOLUTE_ZERO[units[0]] - below, *units) is None


@given(value=degrees, units=st.sampled_from(MIXED))
def test_quantities_do_not_mix(impl, value, units):
    assert convert(impl, value, *units) is None


def test_a_symbol_is_known_only_as_it_is_spelled(impl):
    known = [unit for units in QUANTITIES for unit in units]
    for unit in known:
        near_misses = [unit.swapcase(), unit.title(), f" {unit}", f"{unit} ", f"{unit}\n", f"{unit}s", f"{unit}."]
        for other in (each for each in [*near_misses, f"\xb0{unit}", unit[1:]] if each not in known):
            assert convert(impl, 1, other, unit) is None
            assert convert(impl, 1, unit, other) is None


def test_no_other_unit_is_known(impl):
    for other in "dm nm um yd nmi meter inch mg t st gram R celsius \u212a constructor __proto__".split():
        for unit in ("m", "kg", "K", other):
            assert convert(impl, 1, other, unit) is None
            assert convert(impl, 1, unit, other) is None


def test_amounts_of_any_size_and_sign_keep_their_precision(impl):
    for value, (unit, factor, other) in product((1.23456789e-90, -1e-9, 1e21, -1e100), DEFINITIONS):
        assert near(convert(impl, value, unit, other), value * factor)
        assert near(convert(impl, value, other, unit), value / factor)
    for value in (1e6, 1e100):
        assert near(convert(impl, value, "C", "F"), value * 9 / 5 + 32)


def test_the_limit_is_absolute_zero_in_every_pair_of_scales(impl):
    for (unit, zero), (other, other_zero) in product(ABSOLUTE_ZERO.items(), repeat=2):
        assert near(convert(impl, zero, unit, other), other_zero, margin=1e-8)
        assert convert(impl, zero - 1e-8, unit, other) is None
