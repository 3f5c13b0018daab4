"""Objects with state: classes in Python and JavaScript, held to the bundled core/lru-cache@1."""

import pytest

from symbolon_registry.contract.steps import with_steps
from symbolon_registry.support.errors import Problem
from tests.support import BUNDLED, write_files

CONTRACT = BUNDLED / "core/lru-cache/versions/1"
QUICK = ("--call", "steps", "--max-examples", "5")

PYTHON = """\
class Miss(KeyError): pass

class Cache:
    def __init__(self, capacity: int):
        if capacity < 1:
            raise ValueError(capacity)
        self._room, self._items = capacity, {}

    def put(self, k, v):
        self._items.pop(k, None)
        self._items = dict([*self._items.items(), (k, v)][-self._room:])
        return self

    async def get(self, key):
        if key not in self._items:
            raise Miss(key)
        self.put(key, self._items[key])
        return self._items[key]

    def delete(self, key): del self._items[key]
    def keys(self): return self._items.keys()
    size = property(lambda self: len(self._items))
"""
JAVASCRIPT = """\
export class Cache {
  #items = new Map();
  constructor({ capacity }) {
    if (capacity < 1) throw new TypeError("too small");
    this.capacity = capacity;
  }
  put(value, key) {
    this.#items.delete(key);
    this.#items.set(key, value);
    if (this.size > this.capacity) this.delete(this.keys().next().value);
  }
  async get(key) {
    const value = this.#items.get(key);
    this.delete(key);
    this.put(value, key);
    return value;
  }
  delete(k) { if (!this.#items.delete(k)) throw new RangeError(k); }
  keys() { return this.#items.keys(); }
  get size() { return this.#items.size; }
}
"""


def test_a_python_class_keeps_it(symbolon):
    write_files(symbolon.cwd, {"cache.py": PYTHON})
    assert symbolon.result("test", CONTRACT, "cache:Cache", *QUICK, "--strict")["compared"]
    assert "--call steps" in symbolon.error("test", CONTRACT, "cache:Cache", "-x")["hint"]


def test_a_javascript_class_keeps_it(symbolon, program):
    program("node")
    write_files(symbolon.cwd, {"cache.mjs": JAVASCRIPT})
    renames = ["--raises", "TypeError=ValueError", "--raises", "RangeError=KeyError"]
    assert symbolon.result("test", CONTRACT, "cache.mjs:Cache", *QUICK, *renames, "--strict")["compared"]


def test_a_failure_is_shown_up_to_the_first_wrong_step(symbolon):
    write_files(symbolon.cwd, {"cache.py": PYTHON.replace("self.put(key, self._items[key])", "")})
    shown = symbolon("test", CONTRACT, "cache:Cache", *QUICK, "-k", "a get is a use", status=1).stdout
    steps = shown.partition("steps:")[2].partition("repeat:")[0]
    assert [line.strip() for line in steps.strip().splitlines()] == [
        "new(capacity=2)",
        'put(key="a", value=1) -> null',
        'put(key="b", value=2) -> null',
        'get(key="a") -> 1',
        'put(key="c", value=3) -> null',
        'get(key="b") -> 2, expected raises KeyError',
    ]


@pytest.mark.parametrize("actual", [{"raises": "ValueError"}, {"output": {"results": []}}, None])
def test_results_that_are_not_one_for_each_step_are_shown_as_they_are(actual):
    problem = Problem("", input={"steps": [{"call": "size"}]}, actual="that", actual_json=actual)
    assert list(with_steps(problem, 0).evidence()) == ["input", "actual"]


@pytest.mark.parametrize(
    ("right", "given", "tolerance", "blamed"),
    [
        ([1.0, 2], [1.001, 3], 0.01, 2),
        ([1.0, 2], [1.0000000001, 3], 0, 1),
        ([{"a": None}, 2], [{}, 3], 0, 1),
        ([1704067200, 2], [1704067201, 3], 1e-9, 1),
    ],
)
def test_the_step_that_is_blamed_is_the_one_that_fails_the_check(right, given, tolerance, blamed):
    expected, actual = (
        {"output": {"results": [{"value": each} for each in side]}} for side in (right, given)
    )
    problem = Problem(
        "", input={"new": {}, "steps": [{"call": "read"}] * 2}, expected_json=expected, actual_json=actual
    )
    lines = with_steps(problem, tolerance).steps.splitlines()
    assert (len(lines) - 1, "expected" in lines[-1]) == (blamed, True)
