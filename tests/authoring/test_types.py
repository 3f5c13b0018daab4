"""The generated types are held to mypy and tsc: every example must fit them, and a wrong value must not."""

import json
import subprocess
import sys

import pytest

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.contract.examples import read_examples
from tests.support import BUNDLED, SCHEMA, with_models, write_contract

AWKWARD = r'''
import enum
from typing import Any, Literal, NamedTuple
from pydantic import BaseModel, ConfigDict, Field, RootModel

HOSTILE = 'type: ignore\n*/ } """ \\\n@ts-expect-error\rmypy: ignore-errors\u2028raise SystemExit(9)\x00'


class TypedDict(enum.Enum):
    A = "a'\"|\U0001f600"
    B = 1.5


class Tree(RootModel):
    root: list["Tree"] | int


class Span(NamedTuple):
    start: int
    end: int = 0


class Tally(BaseModel):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, int]
    title: str
    parts: list["Tally"] = []


class Input(BaseModel):
    model_config = ConfigDict(json_schema_extra={"description": HOSTILE})
    text: str = Field(description=HOSTILE)
    children: list["Input"] = []
    source: TypedDict | None = Field(default=None, alias="from")
    pair: tuple[int, str] = (1, "*/")
    table: dict[str, list[Literal["Input", 2] | None]] = {}
    anything: Any = Field(default=None, alias="#text")
    tree: Tree | None = None
    span: Span | None = None
    tally: Tally | None = None


class Output(BaseModel):
    words: int
    nested: Input | None = None
    str: bool = False
    leaves: Tree | None = None
    list: Span | None = None
    after: Span | None = None
'''
AWKWARD_EXAMPLE = {
    "input": {
        "text": "",
        "children": [{"text": "", "from": "a'\"|\U0001f600"}],
        "table": {"a": ["Input", 2]},
        "tree": [[1], 2],
        "span": [1],
        "tally": {"title": "", "parts": [{"title": "", "b": 2}], "a": 1},
    },
    "output": {"words": 1, "nested": {"text": "", "pair": [1, "a"]}, "str": True},
}


@pytest.fixture
def modules(symbolon):
    """Yields the types of each contract, with the values that must fit them."""
    files = with_models(AWKWARD) | {"examples.jsonl": json.dumps(AWKWARD_EXAMPLE)}
    folders = [write_contract(symbolon.cwd, files=files), *sorted(BUNDLED.glob("*/*/versions/*"))]

    def generate(language):
        for folder in folders:
            examples = read_examples(Archive.from_folder(folder).files.get)
            values = [("Input", each.input) for each in examples]
            values += [("Output", each.output) for each in examples if not each.raises]
            yield symbolon("types", folder, "--language", language).stdout, values

    return generate


@pytest.mark.slow
def test_mypy_takes_every_example_and_no_wrong_value(modules, tmp_path):
    for number, (source, values) in enumerate(modules("python")):
        uses = "".join(f"v{at}: {name} = {value!r}\n" for at, (name, value) in enumerate(values))
        wrong = "wrong: Input = {}  # type: ignore[typeddict-item]\n"
        (tmp_path / f"m{number}.py").write_text(source + uses + wrong, "utf-8")
        exec(source, {})
    command = [sys.executable, "-m", "mypy", "--strict", *tmp_path.glob("m*.py")]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.slow
def test_tsc_takes_every_example_and_no_wrong_value(modules, tmp_path, program):
    for number, (source, values) in enumerate(modules("typescript")):
        uses = "".join(
            f"const v{at}: {name} = {json.dumps(value)};\n" for at, (name, value) in enumerate(values)
        )
        wrong = "// @ts-expect-error\nconst wrong: Input = {};\n"
        (tmp_path / f"m{number}.ts").write_text(source + uses + wrong, "utf-8")
    command = [program("tsc"), "--strict", "--noEmit", "--lib", "es5", *tmp_path.glob("m*.ts")]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("python", "Input: TypeAlias = InputMembers | dict[str, int | str]"),
        ("typescript", "type Input = InputMembers & { [key: string]: number | string };"),
    ],
)
def test_extra_members_keep_their_type(symbolon, language, expected):
    extras = '    model_config = {"extra": "allow"}\n    __pydantic_extra__: dict[str, int]\n    text: str'
    folder = write_contract(symbolon.cwd, files=with_models(SCHEMA.replace("    text: str", extras)))
    assert expected in symbolon("types", folder, "--language", language).stdout


def test_no_contract_code_runs_and_descriptions_are_comments(symbolon):
    files = with_models(AWKWARD) | {"schema.py": "raise SystemExit"}
    source = symbolon.result("types", write_contract(symbolon.cwd, files=files), "--language", "python")[
        "source"
    ]
    assert "    #: mypy: ignore-errors\n" in source
    assert "class Output(TypedDict):\n    words: int\n" in source
