"""Python code called as it is: the conversions by themselves, and then through the command line."""

import ast
import json
import sys
from collections import OrderedDict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cache, wraps
from itertools import count
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypedDict
from uuid import UUID

import pytest
from pydantic import BaseModel, HttpUrl

from symbolon_registry.engine.calls.meanings import marked, respelled
from symbolon_registry.engine.hosts import calling
from symbolon_registry.engine.hosts.calling import CallingError, Target, adapt, from_json, to_json
from tests.support import REFERENCE, with_models, write_contract, write_files


class Colour(Enum):
    RED = "red"


@dataclass
class Line:
    price: "Decimal"
    due: date | None = None


class Point(NamedTuple):
    x: Decimal
    y: int


class Bill(BaseModel):
    total: Decimal


class Link(BaseModel):
    url: HttpUrl


class Stamped(TypedDict):
    on: date


ID = "12345678-1234-5678-1234-56781234abcd"
BOTH_WAYS = [
    (Decimal, Decimal("1.50"), "1.50"),
    (bytes, b"\xff\0", "/wA="),
    (Colour, Colour.RED, "red"),
    (datetime, datetime(2030, 1, 2, tzinfo=UTC), "2030-01-02T00:00:00+00:00"),
    (time, time(1, 2), "01:02:00"),
    (timedelta, -timedelta(days=1, seconds=10.5), "-P1DT10.5S"),
    (timedelta, timedelta(), "PT0S"),
    (UUID, UUID(ID), ID),
    (Path, Path("a/b"), "a/b"),
    (list[Line], [Line(Decimal(2), date(2030, 1, 2))], [{"price": "2", "due": "2030-01-02"}]),
    (Point, Point(Decimal(1), 2), {"x": "1", "y": 2}),
    (Bill, Bill(total=Decimal(3)), {"total": "3"}),
    (Link, Link(url="http://a.example/"), {"url": "http://a.example/"}),
    (Stamped, {"on": date(2030, 1, 2)}, {"on": "2030-01-02"}),
    (tuple[int, date], (1, date(2030, 1, 2)), [1, "2030-01-02"]),
    (tuple[Decimal, ...], (Decimal(1), Decimal(2)), ["1", "2"]),
    (frozenset[int], frozenset({10, 9}), [9, 10]),
    (dict[int, Colour], {1: Colour.RED}, {"1": "red"}),
    (Sequence[Annotated[Decimal, "x"] | None], [Decimal(1), None], ["1", None]),
    (date | str, "2030-01-02", "2030-01-02"),
    (date | UUID, UUID(ID), ID),
    (Any, {"a": [1]}, {"a": [1]}),
]


@pytest.mark.parametrize(("annotation", "value", "spelled"), BOTH_WAYS)
def test_a_value_becomes_json_and_is_built_again(annotation, value, spelled):
    assert to_json(value) == spelled
    built = from_json(spelled, annotation)
    assert (built, type(built)) == (value, type(value))


@pytest.mark.parametrize("annotation", [Decimal, bytes, date, UUID, Colour, timedelta])
def test_text_that_spells_no_argument_is_a_refusal(annotation):
    with pytest.raises(ValueError):  # noqa: PT011
        from_json("no such!", annotation)


@pytest.mark.parametrize("value", [object(), {(1, 2): 3}, {1: 1, "1": 2}, count()])
def test_a_result_that_is_no_data_is_no_refusal(value):
    with pytest.raises(CallingError):
        to_json(value)


def test_the_module_stands_alone_under_python_3_8():
    files = Path(calling.__file__).parent.glob("*.py")
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text(), feature_version=(3, 8)))]
    modules = [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    assert set(modules) <= {*sys.stdlib_module_names, "annotationlib"}


@pytest.mark.parametrize(
    ("value", "text", "is_same"),
    [
        (Decimal(3), "3.00", True),
        (Decimal("0.1"), 0.1, True),
        (Decimal(1), True, False),
        (Decimal(3), "3.01", False),
        (Decimal(3), " 3", False),
        ("3", "3.00", False),
        (datetime(2030, 1, 2, tzinfo=UTC), "2030-01-02T00:00:00Z", True),
        (datetime(2030, 1, 2), "2030-01-02T00:00:00Z", False),
        (datetime(2030, 1, 2), "2030-01-02", False),
        ("2030-01-02T00:00:00+00:00", "2030-01-02T00:00:00Z", False),
        (timedelta(minutes=90), "PT1H30M", True),
        (UUID(ID), ID.upper(), True),
        ({Decimal(1), Decimal(2)}, ["2.0", "1.0"], True),
        ({1, 2}, [1, 1], False),
        ((1, 2), [2, 1], False),
        (Point(Decimal(1), 2), ["1.0", 2], True),
    ],
)
def test_only_what_was_an_object_equals_another_spelling(value, text, is_same):
    meanings = []
    output = marked(to_json([value], meanings), meanings)
    assert (json.dumps(respelled(output, [text])) == json.dumps([text])) == is_same


@pytest.mark.parametrize(
    ("parameters", "is_chosen"),
    [
        ("text, locale", True),
        ("*, text", True),
        ("text: str, size=1", True),
        ("text: 'list[str] | None'", True),
        ("text, size=1", False),
        ("text: dict", False),
        ("text: Any", False),
        ("text: 'Unknown'", False),
        ("text: Stamped | None", False),
        ("data: str", False),
    ],
)
def test_keywords_are_chosen_only_where_the_whole_input_cannot_be_meant(parameters, is_chosen):
    names = dict(globals())
    exec(f"def function({parameters}): pass", names)
    assert Target(names["function"]).takes_keywords(["text", "locale"]) == is_chosen


def test_a_decorator_that_passes_all_on_leaves_the_choice_to_the_function():
    assert Target(cache(lambda text, locale: 0)).takes_keywords(["text", "locale"])
    assert not Target(cache(lambda text, db: 0)).takes_keywords(["text", "locale"])


def test_an_annotation_for_a_type_checker_only_spoils_no_other():
    names, unknown = dict(globals()), "Unknown" if sys.version_info >= (3, 14) else "'Unknown'"
    exec(f"def function(price: Decimal, other: {unknown}): return repr(price)", names)
    assert adapt(names["function"])({"price": "1", "other": 2}) == "Decimal('1')"


def test_members_reach_every_kind_of_parameter():
    def function(a: Decimal, /, b=2, *rest: date, c, **others):
        return repr((a, b, rest, c, others))

    given = {"a": "1", "rest": ["2030-01-02"], "c": 3, "others": {"d": 4}}
    assert adapt(function)(given) == "(Decimal('1'), 2, (datetime.date(2030, 1, 2),), 3, {'d': 4})"
    assert adapt(round, "x,digits", "near")({"x": 1.26}) == {"near": 1}
    with pytest.raises(CallingError, match="missing a required argument: 'c'"):
        adapt(function)({"a": 1})


def test_steps_are_played_on_a_new_instance():
    steps = [{"call": "append", "args": {"item": 1}}, {"call": "maxlen"}, {"call": "pop"}, {"call": "pop"}]
    results = [{"value": None}, {"value": 2}, {"value": 1}, {"raises": "IndexError"}]
    assert adapt(deque, "steps")({"new": {"maxlen": 2}, "steps": steps}) == {"results": results}
    with pytest.raises(CallingError, match="no method `put`"):
        adapt(OrderedDict, "steps")({"steps": [{"call": "put"}]})


@pytest.mark.parametrize("parameters", ["k, v", "v, key", "value, k", "k, v, size=0, **options"])
def test_a_steps_arguments_go_by_name_and_the_others_in_order(parameters):
    key, value = "key" if "key" in parameters else "k", "value" if "value" in parameters else "v"
    names = {}
    exec(f"class Cache:\n    def put(self, {parameters}): return [{key}, {value}]", names)
    steps = [{"call": "put", "args": {"key": "a", "value": 1}}]
    assert adapt(names["Cache"], "steps")({"steps": steps}) == {"results": [{"value": ["a", 1]}]}


COUNT = """\
def count(text, separator=None):
    if not text.split():
        raise ValueError("no words")
    return len(text.split(separator))
"""
METHOD = (
    "class Counter:\n    async def count(self, text: str):\n        return count(text)\nshared = Counter()\n"
)


@pytest.fixture
def folder(symbolon):
    write_files(symbolon.cwd, {"words.py": COUNT + METHOD, "whole.py": f"async {REFERENCE}"})
    return write_contract(symbolon.cwd)


@pytest.mark.parametrize(
    ("words", "call"),
    [
        (["words.py:count", "--call", "keywords"], "keywords"),
        (["words:count", "--call", "text"], "text"),
        (["words:Counter.count"], "keywords"),
        (["words:shared.count"], "keywords"),
        (["whole.py"], None),
    ],
)
def test_ordinary_code_passes_with_no_adapter(symbolon, folder, words, call):
    result = symbolon.result("test", folder, *words)
    assert (result["call"], result["differences"]) == (call, [])


@pytest.mark.parametrize(
    "ending",
    [
        "class Open(dict): __getattr__ = dict.get\ndef main(data): return Open(run(data))",
        "class Plain:\n    def f(data): return run(data)\nmain = Plain.f",
        "@__import__('functools').wraps(lambda text, other: 0)\ndef main(data): return run(data)",
        "def inner(data, db): return run(data)\n"
        "main = __import__('functools').wraps(inner)(lambda *given: inner(*given, 'db'))",
        "import uuid\ndef main(data, size=uuid.OURS): return __import__('uuid').OURS and run(data)",
    ],
)
def test_an_unusual_function_of_the_whole_input_still_gets_it(symbolon, folder, ending):
    write_files(symbolon.cwd, {"odd.py": REFERENCE + ending, "uuid.py": "OURS = 1"})
    assert symbolon.result("test", folder, "odd:main", "--no-compare")["call"] is None


def test_a_failure_says_which_call_to_try_only_if_that_may_be_its_cause(symbolon, folder):
    assert "--call keywords" in symbolon.error("test", folder, "words:count")["hint"]
    write_files(symbolon.cwd, {"wrong.py": "def run(text): return {'words': len(text['text'])}"})
    assert "--call" not in symbolon.error("test", folder, "wrong.py")["hint"]
    assert (
        symbolon.error("test", folder, "words:count", "--call", "txt", status=2)["hint"]
        == "did you mean `text`?"
    )
    assert "neither" in symbolon.error("test", folder, "cat -u", "--call", "text", status=2)["message"]


def test_an_exception_counts_as_another_when_asked(symbolon, folder):
    write_files(symbolon.cwd, {"other.py": REFERENCE.replace("ValueError", "KeyError")})
    failed = symbolon.result("test", folder, "other.py", "--raises", "OSError=ValueError", status=1)
    assert "--raises OSError=ValueError" in failed["checks"][2]["repeat"]
    symbolon("test", folder, "other.py", "--raises", "LookupError=ValueError")


@pytest.mark.parametrize(
    ("raised", "typed", "status"),
    [
        ("csv.Error", "csv.Error", 0),
        ("csv.Error", "shutil.Error", 1),
        ("asyncio.QueueFull", "asyncio.QueueFull", 0),
    ],
)
def test_an_exception_is_named_as_its_package_offers_it(symbolon, folder, raised, typed, status):
    source = f"import {raised.partition('.')[0]}\n{REFERENCE.replace('ValueError', raised)}"
    write_files(symbolon.cwd, {"other.py": source})
    symbolon("test", folder, "other.py", "--raises", f"{typed}=ValueError", "-k", "no words", status=status)


PARSING = {
    **with_models(
        "from typing import Any\nfrom pydantic import BaseModel\n"
        "class Input(BaseModel):\n    s: str\nclass Output(BaseModel):\n    value: Any\n"
    ),
    "examples.jsonl": '{"input": {"s": "{\\"value\\": 1}"}, "output": {"value": {"value": 1}}}\n'
    '{"input": {"s": "1"}, "output": {"value": 1}}\n',
    "properties.py": "def test_it(impl):\n    assert impl({'s': '{\"value\": 2}'}).value == {'value': 2}\n",
    "reference/impl.py": "import json\ndef run(data): return {'value': json.loads(data['s'])}",
}


def test_a_bare_object_may_have_a_key_named_like_the_outputs_member(symbolon):
    folder = write_contract(symbolon.cwd, files=PARSING)
    assert "Passed" in symbolon("test", folder, "json:loads", "--call", "s", "--no-compare").stdout


PRICED = {
    **with_models(
        "from pydantic import BaseModel\n"
        "class Input(BaseModel):\n    cents: int\n"
        "class Output(BaseModel):\n    price: str\n    share: float\n    at: str\n"
    ),
    "examples.jsonl": '{"input": {"cents": 300}, "output": {"price": "3.00", "share": 0.5,'
    ' "at": "2030-01-02T00:00:00Z"}}\n'
    '{"input": {"cents": 10}, "output": {"price": "0.10", "share": 0.5, "at": "2030-01-02T00:00:00Z"}}\n',
    "properties.py": "def test_it(impl):\n    out = impl({'cents': 100})\n"
    "    assert (out.price, out.share, out.at) == ('1.00', 0.5, '2030-01-02T00:00:00Z')\n",
    "reference/impl.py": "def run(data):\n    whole, part = divmod(abs(data['cents']), 100)\n"
    "    return {'price': f'{whole}.{part:02}', 'share': 0.5, 'at': '2030-01-02T00:00:00Z'}\n",
}
PRICING = """\
import dataclasses, datetime, decimal
decimal.getcontext().prec = 999
Price = dataclasses.make_dataclass("Price", ["price", "share", "at"])
AT = datetime.datetime(2030, 1, 2, tzinfo=datetime.timezone.utc)
def objects(cents: decimal.Decimal): return Price(abs(cents) / 100, decimal.Decimal("0.50"), AT)
def texts(cents: decimal.Decimal): return Price(str(abs(cents) / 100), 0.5, AT)
def whole(data): return objects(decimal.Decimal(data["cents"]))
"""


@pytest.mark.parametrize("changes", [{}, {"reference/impl.py": None}])
def test_meaning_holds_in_examples_properties_and_the_comparison(symbolon, changes):
    folder = write_contract(symbolon.cwd, files=PRICED | changes)
    write_files(symbolon.cwd, {"pricing.py": PRICING})
    result = symbolon.result("test", folder, "pricing:objects", "--strict")
    assert bool(result["compared"]) == (not changes)
    checks = symbolon.result("test", folder, "pricing:texts", status=1)["checks"]
    assert [check["status"] for check in checks] == ["failed"] * (3 if changes else 4)
    assert "not plain JSON" in symbolon("test", folder, "pricing:whole", status=1).stdout


@pytest.mark.shared_verdicts
def test_an_attestation_says_how_the_code_was_called_and_is_rerun_so(symbolon):
    symbolon.publish()
    write_files(symbolon.cwd, {"i/words.py": COUNT.replace("ValueError", "KeyError")})
    key = symbolon.result("keygen")["key_id"]
    symbolon(
        "impl-init", "i", "--contract", "acme/words@1", "--entrypoint", "words.py:count", "--call", "text"
    )
    symbolon("attest", "acme/words@1", "i", "--out", "a.json", "--raises", "KeyError=ValueError")
    rerun = ["a.json", "--trust", key, "--contract", "acme/words@1", "--impl", "i", "--rerun"]
    (verified,) = symbolon.result("verify", *rerun)["attestations"]
    assert (verified["called"], verified["reproduced"]) == ("--call text --raises KeyError=ValueError", True)


def test_a_parameter_that_a_decorator_renames_is_passed_by_position():
    decorated = wraps(lambda text, times=1: text * times)(lambda raw, **others: (raw, others))
    assert adapt(decorated)({"text": "a", "times": 2}) == ["a", {"times": 2}]
