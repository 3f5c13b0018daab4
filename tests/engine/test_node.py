"""Exports of JavaScript and TypeScript modules, called under Node."""

import json
import subprocess
from pathlib import Path

import pytest

from symbolon_registry.engine.hosts import python_host as host
from tests.support import write_contract, write_files

BODY = """{
  console.log("noise");
  const words = text.split(/\\s/).filter(Boolean).length;
  if (!words) throw new RangeError("no words");
  return words;
}"""
RENAMED = ("--raises", "RangeError=ValueError", "--no-compare")
KEYWORDS = ("--call", "keywords")


@pytest.fixture
def folder(symbolon, program):
    program("node")
    return write_contract(symbolon.cwd)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            {"w.mjs": f"export async function count(text, limit = [1, ')']) {BODY}"},
            ["w.mjs:count", *KEYWORDS],
        ),
        (
            {"a b/w.cjs": f"module.exports = {{ count: ({{ text }}) => {BODY} }}"},
            ["a b/w.cjs:count", *KEYWORDS],
        ),
        ({"w.js": f"exports.Words = class {{ count(text) {BODY} }}"}, ["w.js:Words.count", "--call", "text"]),
        (
            {"w.js": f"const f = (text) => {BODY}; exports.run = (x) => ({{ words: f(x.text) }})"},
            ["w.js:run"],
        ),
        (
            {
                "node_modules/@a/w-c/package.json": '{"exports": {"import": "./w.mjs"}}',
                "node_modules/@a/w-c/w.mjs": f"export default (text) => {BODY}",
            },
            ["@a/w-c:default", "--call", "text"],
        ),
        ({"node_modules/wc/index.js": f"module.exports = function wc(text) {BODY}"}, ["wc:wc", *KEYWORDS]),
    ],
)
def test_each_form_of_export(symbolon, folder, files, words):
    write_files(symbolon.cwd, files)
    assert "Passed" in symbolon("test", folder, *words, *RENAMED).stdout


def test_a_name_that_python_has_still_means_python(symbolon, folder):
    files = {
        "node_modules/wc/index.js": f"exports.count = (text) => {BODY}",
        "wc.py": "raise KeyError('python')",
    }
    write_files(symbolon.cwd, files)
    assert "KeyError" in symbolon.error("test", folder, "wc:count", *KEYWORDS)["message"]


def test_typescript_runs_through_the_projects_tsx(symbolon, folder, node_modules):
    node_modules(symbolon.cwd)
    write_files(
        symbolon.cwd, {"src/w.ts": f"enum E {{ A }}\nexport function count(text: string): number {BODY}"}
    )
    symbolon("test", folder, "src/w.ts:count", *KEYWORDS, *RENAMED)


def test_what_goes_wrong_is_named(symbolon, folder):
    source = f"export function count(text) {BODY}\nexport const late = () => ({{ words: new Date() }});"
    write_files(symbolon.cwd, {"w.mjs": source, "needy.mjs": "import 'absent'"})
    assert "--call keywords" in symbolon.error("test", folder, "w.mjs:count")["hint"]
    assert (
        "raised RangeError at w.mjs:4" in symbolon("test", folder, "w.mjs:count", *KEYWORDS, status=1).stdout
    )
    assert "a Date at `words`" in symbolon("test", folder, "w.mjs:late", status=1).stdout
    assert "npm install left-pad" in symbolon.error("test", folder, "left-pad:default")["hint"]
    assert "no file v.mjs" in symbolon.error("test", folder, "v.mjs:count", status=5)["hint"]
    assert "only count, late" in symbolon.error("test", folder, "w.mjs:cuont")["message"]
    assert symbolon.error("test", folder, "needy.mjs:run", status=5)["code"] == "missing_module"


@pytest.fixture
def answer(program):
    """Calls the function or class that some source spells. Gives its output, or why it cannot be called."""
    calling = Path(host.__file__).with_name("node_calling.mjs").as_uri()

    def answer(source, call, given):
        script = f"""
            import {{ CallingError, Target }} from "{calling}";
            const target = new Target({source}, () => undefined, {{ call: "{call}" }});
            const failed = (error) => ({{ output: error instanceof CallingError && error.message }});
            console.log(JSON.stringify((await target.answer({json.dumps(given)}).catch(failed)).output));
        """
        return json.loads(subprocess.check_output([program("node"), "--input-type=module", "-e", script]))

    return answer


@pytest.mark.parametrize(
    ("result", "said"),
    [
        ("[Promise.resolve(1)]", "a Promise at `[0]`"),
        ("new TypeError()", "a TypeError"),
        ("(async function* () {})()", "a stream"),
        ("new Map([[1, 'a'], ['1', 'b']])", "two keys"),
        ("new Map([[{}, 1]])", "an object for a key"),
    ],
)
def test_a_result_that_is_no_data_does_not_pass_for_an_object(answer, result, said):
    assert said in answer(f"() => {result}", "keywords", {})


def test_a_steps_arguments_go_by_name_and_the_others_in_order(answer):
    source = "class { size = 0; put(v, key) { return new Map([[key, v], [2, undefined]]) } }"
    put, size = ({"steps": [{"call": name, "args": {"key": "a", "value": 1}}]} for name in ("put", "size"))
    assert answer(source, "steps", put) == {"results": [{"value": {"a": 1, "2": None}}]}
    assert "takes no arguments" in answer(source, "steps", size)
