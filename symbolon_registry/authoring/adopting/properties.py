"""Writes `properties.py` for a contract that was made from a table or from code."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from symbolon_registry.authoring.adopting.cases import Case
from symbolon_registry.authoring.adopting.source_text import Expression, call, laid_out, literal, prefixed
from symbolon_registry.contract import values
from symbolon_registry.contract.coverage import property_of
from symbolon_registry.contract.steps import CALL, STEPS

EQUALITY = "symbolon_values.py"
ALTERNATIVES = "fixtures/any-of.json"

_HEAD = '"""What must hold for every input. `impl` takes an `Input` or a dict, and returns an `Output`."""'
_RANGES = "# Small values, and some from the examples. Widen them as far as the code is meant to go."
_IMPORT_OF_EQUALITY = "from symbolon_values import USUAL_TOLERANCE, same"

# A line is imported if the source uses the text beside it.
_STANDARD_IMPORTS = {
    "import base64": "base64.b64encode(",
    "import datetime as dt": "(dt.date",
    "import json": "json.",
    "from contextlib import suppress": "with suppress(",
    "from copy import deepcopy": "deepcopy(",
    "from pathlib import Path": "Path(__file__)",
}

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
        assert any(same(answer, output, USUAL_TOLERANCE) for answer in case["any_of"]), case'''

_IN_SCOPE_OF_CLOCKED = '''\
def in_scope(data):
    """Return False for an input that the contract leaves open. Nothing is then asked about it."""
    # Some other results rest on the clock, and an example of one would not hold for long.
    return {condition}'''

_AGREE = '''\
def agree(impl, data):
    """Demand the reference's output, or a refusal where it refuses. Where it crashes, nothing is asked."""
    if not in_scope(data):
        return
    try:
        output = reference(deepcopy(data))
    except (MemoryError, SystemExit):
        return
    except Exception as error:
        if refusal_in(error, RAISED_IN_EXAMPLES):
            assert refuses(impl, data), "the reference refuses this input"
        return
    try:
        expected = Output.model_validate_json(json.dumps(output, allow_nan=False), strict=True)
    except (TypeError, ValueError):
        return
    expected, actual = (each.model_dump(mode="json", by_alias=True) for each in (expected, impl(data)))
    assert same(expected, actual, USUAL_TOLERANCE), f"the reference gives {expected}"


def refuses(impl, data):
    try:
        impl(data)
    except Exception as error:
        if is_sign_of_a_bug(error):
            raise
        return True
    return False'''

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
    parts = [_inputs(inputs), _IN_SCOPE, _TOTAL, differs, *([_ANY_OF] if has_alternatives else [])]
    imports = ["from hypothesis import given", *([_IMPORT_OF_EQUALITY] if has_alternatives else [])]
    return _module(imports, [*parts, _INVITATION])


@dataclass(frozen=True)
class Agreement:
    """A property that holds some code, or one function of a module, to the reference."""

    name: str
    inputs: Expression
    examples: Sequence[Any]
    """The inputs that it is always given."""
    closed: str | None = None
    """If only the `known` inputs are in scope: the function's name, or empty for all of the code."""
    known: Sequence[Any] = ()

    def source(self, inputs: Expression) -> str:
        examples = (laid_out(call("@example", prefixed("data=", literal(each)))) for each in self.examples)
        given = laid_out(call("@given", prefixed("data=", inputs)))
        return "\n".join([given, *examples, f"def {self.name}(impl, data):\n    agree(impl, data)"])


def reference_properties(agreements: Sequence[Agreement], raised: Sequence[str]) -> str:
    """`raised` names the exceptions that the examples show."""
    imports = [
        "from hypothesis import example, given",
        "from reference.impl import run as reference",
        "from schema import Output",
        "from symbolon_calling.refusals import is_sign_of_a_bug, refusal_in",
        _IMPORT_OF_EQUALITY,
    ]
    helpers = [f"RAISED_IN_EXAMPLES = {literal(list(raised))}", _AGREE]
    if agreements[0].name == property_of("agrees_with_the_reference"):
        parts = [
            _inputs(agreements[0].inputs),
            _in_scope(agreements),
            agreements[0].source("inputs"),
            _INVITATION,
        ]
        return _module(imports, [*parts, *helpers])
    return _module(
        imports,
        [_in_scope(agreements), *helpers, _RANGES, *(each.source(each.inputs) for each in agreements)],
    )


def files_imported_by(source: str) -> dict[str, bytes]:
    """Give generated properties their copy of the engine's equality, if they use it."""
    if _IMPORT_OF_EQUALITY not in source:
        return {}
    return {EQUALITY: Path(values.__file__).read_bytes().replace(b"\r\n", b"\n")}


def _in_scope(agreements: Sequence[Agreement]) -> str:
    if not (closed := [each for each in agreements if each.closed is not None]):
        return _IN_SCOPE
    timeless = laid_out(prefixed("TIMELESS = ", literal([value for each in closed for value in each.known])))
    condition = "data in TIMELESS"
    if names := [each.closed for each in closed if each.closed]:
        calls = f'step["{CALL}"].partition(".")[0] for step in data["{STEPS}"]'
        condition += f" or set({literal(names)}).isdisjoint({calls})"
    return f"{timeless}\n\n\n{_IN_SCOPE_OF_CLOCKED.format(condition=condition)}"


def _inputs(strategy: Expression) -> str:
    return f"{_RANGES}\n{laid_out(prefixed('inputs = ', strategy))}"


def _module(imports: Sequence[str], parts: Sequence[str]) -> str:
    body = "\n\n\n".join(parts)
    standard = "\n".join(line for line, use in _STANDARD_IMPORTS.items() if use in body)
    others = "\n".join([imports[0], "from hypothesis import strategies as st", *imports[1:]])
    return "\n\n".join([_HEAD, standard, others, body]) + "\n"
