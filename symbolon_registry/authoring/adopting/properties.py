"""Writes `properties.py` for a contract that was made from a table or from code."""

from collections.abc import Sequence

from symbolon_registry.authoring.adopting.cases import Case
from symbolon_registry.authoring.adopting.source_text import Expression, call, laid_out, literal, prefixed

ALTERNATIVES = "fixtures/any-of.json"

_HEAD = '"""What must hold for every input. `impl` takes an `Input` or a dict, and returns an `Output`."""'

# A line is imported if the source uses the text beside it.
_STANDARD_IMPORTS = {
    "import base64": "base64.b64encode(",
    "import datetime as dt": "(dt.date",
    "import json": " json.",
    "import math": "math.isclose(",
    "from contextlib import suppress": "with suppress(",
    "from copy import deepcopy": "deepcopy(",
    "from pathlib import Path": "Path(__file__)",
}

_SAME = '''\
def same(expected, actual):
    """Compare JSON values as examples are compared: fractions within a tolerance, and all else exactly."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return expected.keys() == actual.keys() and all(same(expected[key], actual[key]) for key in expected)
    if isinstance(expected, list | tuple) and isinstance(actual, list | tuple):
        return len(expected) == len(actual) and all(map(same, expected, actual))
    if {type(expected), type(actual)} in ({float}, {int, float}):
        return math.isclose(expected, actual, rel_tol=1e-9, abs_tol=0 if expected else 1e-9)
    return expected == actual and isinstance(expected, bool) == isinstance(actual, bool)'''

_IN_SCOPE = '''\
def in_scope(data):
    """Return False for an input that the contract leaves open. Nothing is then asked about it."""
    return True'''

_TOTAL = '''\
@given(data=inputs)
def test_every_input_gets_an_output_or_a_refusal(impl, data):
    """A crash, or a result that is no `Output`, fails in spite of the `suppress`."""
    if in_scope(data):
        with suppress(Exception):
            impl(data)'''

_ANY_OF = f'''\
def test_a_case_with_several_right_answers_gets_one_of_them(impl):
    for case in json.loads((Path(__file__).parent / "{ALTERNATIVES}").read_text("utf-8")):
        output = impl(case["input"]).model_dump(mode="json", by_alias=True)
        assert any(same(answer, output) for answer in case["any_of"]), case'''

_AGREES = '''\
def test_agrees_with_the_reference(impl, data):
    expected = reference_outcome(data) if in_scope(data) else NO_ANSWER
    if expected is NO_ANSWER:
        return
    try:
        actual = impl(data).model_dump(by_alias=True)
    except Exception as error:
        if expected is REFUSAL and not isinstance(error, NameError | AttributeError):
            return
        raise
    assert expected is not REFUSAL, "the reference refuses this input"
    assert same(expected, actual), f"the reference gives {expected}"'''

_REFERENCE_OUTCOME = '''\
REFUSAL, NO_ANSWER = object(), object()
CRASHES = (ArithmeticError, AssertionError, AttributeError, LookupError, NameError, RuntimeError, TypeError)


def reference_outcome(data):
    """Return the reference's output or its REFUSAL. Where it crashes, nothing is asked."""
    try:
        output = reference(deepcopy(data))
    except (CallingError, ImportError, MemoryError, SystemExit):
        reject()
    except ValueError:
        return REFUSAL
    except Exception as error:
        return NO_ANSWER if isinstance(error, CRASHES) else REFUSAL
    try:
        text = json.dumps(output, allow_nan=False)
        return Output.model_validate_json(text, strict=True).model_dump(by_alias=True)
    except (TypeError, ValueError):
        reject()'''

_INVITATION = """\
# Real properties go here: what is true of every result, whoever wrote the code. For example:
#
# @given(data=inputs)
# def test_the_same_input_gives_the_same_output(impl, data):
#     try:
#         output = impl(data)
#     except Exception:
#         return
#     assert impl(data) == output"""


def table_properties(inputs: Expression, pair: Sequence[Case], *, has_alternatives: bool) -> str:
    """`pair` is two cases with different outputs, by which the properties reject the stubs."""
    first, second = (
        laid_out(prefixed(f"{name} = ", call("impl", literal(case.input))), "    ")
        for name, case in zip(("first", "second"), pair, strict=True)
    )
    differs = (
        f"def test_the_output_depends_on_the_input(impl):\n{first}\n{second}\n    assert first != second"
    )
    parts = [_TOTAL, differs, *([_ANY_OF, _SAME] if has_alternatives else [])]
    return _module(["from hypothesis import given"], inputs, [*parts, _INVITATION])


def reference_properties(inputs: Expression, pair: Sequence[Case]) -> str:
    """`pair` is two cases with different outputs, by which the property rejects the stubs."""
    examples = [laid_out(call("@example", prefixed("data=", literal(case.input)))) for case in pair]
    agrees = "\n".join(["@given(data=inputs)", *examples, _AGREES])
    imports = [
        "from hypothesis import example, given, reject",
        "from reference.impl import run as reference",
        "from schema import Output",
        "from symbolon_calling import CallingError",
    ]
    return _module(imports, inputs, [agrees, _INVITATION, _REFERENCE_OUTCOME, _SAME])


def _module(imports: Sequence[str], inputs: Expression, parts: Sequence[str]) -> str:
    comment = "# Small values, and some from the examples. Widen them as far as the code is meant to go."
    body = "\n\n\n".join([f"{comment}\n{laid_out(prefixed('inputs = ', inputs))}", _IN_SCOPE, *parts])
    standard = "\n".join(line for line, use in _STANDARD_IMPORTS.items() if use in body)
    others = "\n".join([imports[0], "from hypothesis import strategies as st", *imports[1:]])
    return "\n\n".join([_HEAD, standard, others, body]) + "\n"
