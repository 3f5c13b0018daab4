"""`test`, `call`, `load`, fakes and a document's rows all get the same answers from the same code."""

import json

import pytest

from symbolon_registry import open_project
from symbolon_registry.artifacts.names import Alias
from symbolon_registry.testing import UnexpectedCall, fake
from tests.document.samples import MANIFEST
from tests.support import with_models, write_contract, write_files

pytestmark = pytest.mark.shared_verdicts

PLAIN_MODELS = """\
from pydantic import BaseModel, Field

MARKS = Field(default_factory=list)

class Input(BaseModel):
    text: str
    marks: list[str] = MARKS
    rate: float = 1

class Output(BaseModel):
    words: int
    seen: str = ""
"""
MODELS_WITH_CODE = (
    PLAIN_MODELS.replace("=list", "=lambda: []")
    + """
    @__import__("pydantic").field_validator("words")
    def _not_negative(cls, words):
        assert words >= 0
        return words
"""
)
RECURSIVE_MODELS = PLAIN_MODELS + '    parts: "list[Output]" = Field(default_factory=list, exclude=True)\n'
CODE = """\
import json, os

class Empty(ValueError):
    pass

def run(data):
    text = data["text"]
    if not text.strip():
        raise Empty("no words")
    if text == "#crash":
        os._exit(3)
    if text == "#echo":
        return {"words": 0, "seen": json.dumps(data)}
    return {"words": {"#set": {1}, "#text": "many", "#negative": -1}.get(text, len(text.split()))}
"""
NO_ANSWER = "no answer"


def echo(marks, rate):
    return {"words": 0, "seen": json.dumps({"text": "#echo", "marks": marks, "rate": rate})}


CASES = [
    ({"text": "a b"}, {"words": 2, "seen": ""}),
    ({"text": " "}, "ValueError"),
    ({"text": "#echo", "rate": 0.5}, echo([], 0.5)),
    ({"rate": 2, "unknown": 1, "marks": ["!"], "text": "#echo"}, echo(["!"], 2.0)),
    ({"text": "#crash"}, NO_ANSWER),
    ({"text": "#set"}, NO_ANSWER),
    ({"text": "#text"}, NO_ANSWER),
]


def by_test(symbolon, models, values):
    """Have each answer reported, as the failure of an example that expects something else."""
    lines = [json.dumps({"input": each, "output": {"words": 90 + at}}) for at, each in enumerate(values)]
    files = with_models(models) | {"examples.jsonl": "\n".join(lines)}
    folder = write_contract(symbolon.cwd / "other", files=files)
    checks = symbolon.result("test", folder, "impl.py", "-k", "examples", status=1)["checks"]
    answers = [check["problems"][0]["actual_json"] for check in checks]
    return [each.get("output", each.get("raises")) if each else NO_ANSWER for each in answers]


def by_call(symbolon, value):
    found = symbolon.json("call", "acme/words", json.dumps(value), status=None)
    if not found.get("result"):
        assert found["error"]["code"] == "implementation_failed"
        return NO_ANSWER
    return found["result"]["output"] or {"Empty": "ValueError"}[found["result"]["raised"]["type"]]


def by_python(function, value):
    try:
        return function(value)
    except ValueError:
        return "ValueError"
    except UnexpectedCall:
        return NO_ANSWER


@pytest.mark.parametrize(
    ("models", "negative"),
    [
        (PLAIN_MODELS, {"words": -1, "seen": ""}),
        (MODELS_WITH_CODE, NO_ANSWER),
        (RECURSIVE_MODELS, {"words": -1, "seen": ""}),
    ],
    ids=["plain models", "models with code", "recursive models"],
)
def test_each_way_of_calling_gets_the_same_answers(symbolon, monkeypatch, models, negative):
    values, answers = map(list, zip(*CASES, ({"text": "#negative"}, negative), strict=True))
    folder = write_contract(symbolon.cwd, files=with_models(models) | {"reference/impl.py": CODE})
    write_files(symbolon.cwd, {"impl.py": CODE})
    symbolon("add", "--editable", folder, "--impl", "impl.py")
    monkeypatch.chdir(symbolon.cwd)
    assert by_test(symbolon, models, values) == answers
    assert [by_call(symbolon, each) for each in values] == answers
    with open_project().load("acme/words") as loaded, fake("acme/words", answers="reference") as faked:
        assert [by_python(loaded, each) for each in values] == answers
        assert [by_python(faked, each) for each in values] == answers
    assert [by_python(fake("acme/words"), {"text": each}) for each in ("one  two", " ")] == answers[:2]


PRICES = """\
from decimal import Decimal

def price(item):
    if item == "none":
        raise KeyError(item)
    return {"tea": Decimal("3"), "set": object(), "late": 1704067201, "third": 0.1 + 0.2}[item]
"""
ROWS = [
    ("tea", "3.00", "passed"),
    ("tea", "3.01", "failed"),
    ("third", 0.3, "passed"),
    ("late", 1704067200, "failed"),
    ("set", "1", "failed"),
    ("none", None, "passed"),
]
PRICE_MODELS = """\
from pydantic import BaseModel, Field
from typing import Annotated

class Input(BaseModel):
    item: str

class Output(BaseModel):
    price: Annotated[str, Field(pattern="^[0-9]+([.][0-9]{2})?$")] | int | float
"""


def test_a_row_and_an_example_that_state_the_same_get_the_same_verdict(symbolon):
    rows = [
        f'| {item} {at} | `price("{item}")` | `{json.dumps(price) if price else "ValueError"}` |'
        for at, (item, price, _) in enumerate(ROWS)
    ]
    examples = [
        {"input": {"item": item}, **({"output": {"price": price}} if price else {"raises": "ValueError"})}
        for item, price, _ in ROWS
    ]
    files = with_models(PRICE_MODELS) | {"examples.jsonl": "\n".join(map(json.dumps, examples))}
    contract = write_contract(symbolon.cwd, files=files)
    head = "# prices\n\nPrices. Notation: wit.\n\n## Parts\n\n### price\n\nKind: query\n\n"
    signature = "```wit\nprice: func(item: string) -> string;\n```\n\nErrors: `ValueError` when unknown.\n\n"
    write_files(symbolon.cwd, {"prices.py": PRICES})
    statuses = []
    for row in rows:
        table = f"Examples:\n\n| Case | Input | Expected |\n|---|---|---|\n{row}\n\n## Fake\n\nReplays.\n"
        document = {
            "index.md": head + signature + table,
            "symbolon-document.toml": MANIFEST.format(alias=Alias("acme/prices@1")),
        }
        folder = write_files(symbolon.cwd / "document", document)
        (check,) = symbolon.result(
            "test", folder, "prices.py", "--raises", "KeyError=ValueError", status=None
        )["checks"]
        statuses.append(check["status"])
    as_it_is = ("prices.py:price", "--call", "item", "--raises", "KeyError=ValueError", "-k", "examples")
    checks = symbolon.result("test", contract, *as_it_is, status=1)["checks"]
    assert statuses == [each["status"] for each in checks] == [status for _, _, status in ROWS]


def test_a_result_that_passes_only_in_the_references_spelling_is_called_in_that_spelling(symbolon):
    files = with_models(
        PRICE_MODELS.replace("([.][0-9]{2})?", "[.][0-9]{2}").replace(" | int | float", "")
    ) | {
        "examples.jsonl": "".join(
            f'{{"input": {{"item": "{n}"}}, "output": {{"price": "{n}.00"}}}}\n' for n in "12"
        ),
        "properties.py": 'def test_one(impl):\n    assert impl({"item": "7"}).price == "7.00"\n',
        "reference/impl.py": 'def run(data):\n    return {"price": f"{int(data[\'item\'])}.00"}\n',
    }
    write_files(
        symbolon.cwd, {"prices.py": "from decimal import Decimal\ndef price(item): return Decimal(item)"}
    )
    symbolon(
        "add", "-e", write_contract(symbolon.cwd, files=files), "--impl", "prices.py:price", "--call", "item"
    )
    symbolon("build", "--no-compare")
    assert symbolon.result("call", "acme/words", '{"item": "3"}')["output"] == {"price": "3.00"}
