"""A call through `load`, beside a bare JSON line to the same program. Each ratio should be under 3.

`python -m tests.benchmarks.load [CALLS [ROUNDS]]`

The bare side starts the very command that `load` starts, with plain pipes and no sandbox. For each call it
encodes the input, writes the line, reads the reply and decodes it. It checks nothing, and has no time limit.

The exception is a model with code of its own, such as a validator, which a second process must run.
"""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from unittest import mock

from symbolon_registry import open_project
from symbolon_registry.contract.schema_tree import parse_schema
from symbolon_registry.engine.calls.drivers.program import Program
from tests.benchmarks.calling import FILES
from tests.benchmarks.measuring import in_turn, run, scratch
from tests.support import BUNDLED, with_models, write_contract, write_files

LINES = """\
import json, sys
for line in sys.stdin:
    print(json.dumps({"output": {"words": len(json.loads(line)["text"].split())}}), flush=True)
"""
WORDS = {"text": "one two three"}
TABLE = {"text": "a,b,c\n" + "1,two,3.5\n" * 200}
ORDER = """\
from pydantic import BaseModel, Field

class Item(BaseModel):
    name: str
    count: int = 1

class Input(BaseModel):
    items: list[Item]
    tags: list[str] = []

class Output(BaseModel):
    total: int
"""
TOTAL = "def run(order): return {'total': sum(item['count'] for item in order['items'])}"
ORDER_FILES = with_models(ORDER) | {
    "examples.jsonl": """\
{"input": {"items": [{"name": "a", "count": 2}, {"name": "b"}]}, "output": {"total": 3}}
{"input": {"items": []}, "output": {"total": 0}}
""",
    "properties.py": """\
from hypothesis import given, strategies as st

@given(count=st.integers(0, 9))
def test_one_item(impl, count):
    assert impl({"items": [{"name": "a", "count": count}]}).total == count
""",
    "reference/impl.py": TOTAL,
}
TAGGED_FILES = ORDER_FILES | with_models(ORDER.replace("= []", "= Field(default_factory=lambda: [])"))
ITEMS = [{"name": f"item {number}", "count": 1} for number in range(200)]
NAMES = [{"name": item["name"]} for item in ITEMS]


def reference(name):
    return (BUNDLED / f"core/{name}/versions/2/reference/impl.py").read_text()


# The contract, its binding, an input, and whether the program greets before its first reply.
CASES = {
    "a Python function": ("acme/words@1", '"adapter.py"', WORDS, True),
    "a Python function, by keywords": (
        "acme/words@1",
        '{ impl = "words:count", call = "keywords" }',
        WORDS,
        True,
    ),
    "a JSON Lines command": ("acme/words@1", '"python lines.py"', WORDS, False),
    "a Node export": ("acme/words@1", '{ impl = "words.mjs:count", call = "keywords" }', WORDS, True),
    "a date": ("core/date-parse@2", '"dates.py"', {"text": "2024-03-04", "locale": "ISO"}, True),
    "a table of 200 rows, with defaults left out": ("core/csv-to-records@2", '"tables.py"', TABLE, True),
    "an input of 200 records": ("acme/order@1", '"total.py"', {"items": ITEMS, "tags": []}, True),
    "the same, with a default left out of each": (
        "acme/order@1",
        '"total.py"',
        {"items": NAMES, "tags": []},
        True,
    ),
    "one record, with a factory in the model": (
        "acme/tagged@1",
        '"total.py"',
        {"items": ITEMS[:1]},
        True,
    ),
    "200 records, with a factory in the model": (
        "acme/tagged@1",
        '"total.py"',
        {"items": ITEMS, "tags": []},
        True,
    ),
}


@contextmanager
def both_sides(folder, alias, greets):
    """Yield the loaded implementation, and a function that sends a bare line to another of its processes."""
    with mock.patch.object(Program, "launch", autospec=True, side_effect=Program.launch) as launch:
        loaded = open_project(folder).load(alias)
    program = launch.call_args_list[0].args[0]
    started = program.launch(folder, program.working_folder)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with loaded, subprocess.Popen(started.argv, env=started.env, cwd=started.cwd, **pipes) as process:
        write, flush, readline = process.stdin.write, process.stdin.flush, process.stdout.readline
        if greets:
            readline()

        def bare(value):
            write(json.dumps(value).encode() + b"\n")
            flush()
            return json.loads(readline())["output"]

        yield loaded, bare


def seconds_for_each(function, value, calls):
    def measure():
        started = time.perf_counter()
        for _ in range(calls):
            function(value)
        return (time.perf_counter() - started) / calls

    return measure


def main(calls=2000, rounds=9):
    with scratch() as folder:
        own = {
            "lines.py": LINES,
            "total.py": TOTAL,
            "dates.py": reference("date-parse"),
            "tables.py": reference("csv-to-records"),
        }
        project = open_project(write_files(folder, FILES | own))
        run("symbolon", "publish", write_contract(folder))
        run("symbolon", "publish", write_contract(folder, "acme/order@1", files=ORDER_FILES))
        run("symbolon", "publish", write_contract(folder, "acme/tagged@1", files=TAGGED_FILES))
        project.add("acme/words", "acme/order", "acme/tagged", "core/date-parse@2", "core/csv-to-records@2")
        file = folder / "symbolon-project.toml"
        start = file.read_text()
        for name, (alias, binding, value, greets) in CASES.items():
            file.write_text(f'{start}\n[implementations]\n"{alias}" = {binding}\n')
            with both_sides(folder, alias, greets) as (loaded, bare):
                whole = with_defaults_of(alias, value)
                assert (output := bare(whole)) == loaded(value) or [output] == [*loaded(value).values()]
                ours, theirs = in_turn(
                    rounds, seconds_for_each(loaded, value, calls), seconds_for_each(bare, whole, calls)
                )
            print(f"{name}: {ours * 1e6:.0f} µs against {theirs * 1e6:.0f} µs, ratio {ours / theirs:.2f}")


def with_defaults_of(alias, value):
    """The bare side is handed the input that the program needs, so filling it in costs only `load`."""
    schema = json.loads((open_project().find(alias).path / "schema/input.json").read_text())
    return parse_schema(schema).with_defaults(value)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
