"""`call` and `load`: a project's implementation in use."""

import gc
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from symbolon_registry import Loaded, SymbolonError, open_project
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.testing import UnexpectedCall, fake
from tests.support import BUNDLED, PROPERTIES, REFERENCE, with_models, write_contract, write_files

pytestmark = pytest.mark.shared_verdicts

TRICKS = """\
import os, signal, time

class Both(KeyError, ValueError):
    pass

def run(data):
    word, _, rest = data["text"].partition(" ")
    if word == "#pid":
        return {"words": os.getpid()}
    if word == "#supervisor":
        return {"words": os.getppid()}
    if word == "#both":
        raise Both("so")
    if word == "#key":
        raise KeyError("so")
    if word == "#undecodable":
        bytes([255]).decode()
    if word == "#crash":
        print("last words")
        os._exit(3)
    if word == "#hang":
        time.sleep(600)
    if word == "#wrong":
        return {"words": "many"}
    if word == "#set":
        return {"words": {1}}
    if word == "#print":
        print(rest)
    if word == "#fork":
        if not os.fork():
            raise SystemExit
        os.wait()
    if word == "#variable":
        return {"words": len(os.environ.get(rest, ""))}
    if word == "#write":
        open(rest, "w").close()
"""
OWN_ENGINE = LazyEngine.get
"""Other tests share one supervisor. These see how a supervisor ends, so each has its own."""
IMPL = REFERENCE.replace("def run(data):\n", TRICKS)


@pytest.fixture
def bind(symbolon, monkeypatch):
    """Writes a project with one editable contract and its binding, and returns it."""
    monkeypatch.chdir(symbolon.cwd)
    monkeypatch.setattr(LazyEngine, "get", OWN_ENGINE)

    def bind(binding='"impl.py"', files=None, *, alias="acme/words@1", contract=None):
        name, _, version = alias.partition("@")
        is_bundled = name.startswith("core/")
        folder = (
            BUNDLED / name / "versions" / version
            if is_bundled
            else write_contract(symbolon.cwd, files=contract)
        )
        settings = f'editable."{alias}" = "{folder}"\nimplementations."{alias}" = {binding}\n'
        write_files(symbolon.cwd, {"impl.py": IMPL, "symbolon-project.toml": settings} | (files or {}))
        return open_project()

    return bind


@pytest.fixture
def words(bind):
    with bind().load("acme/words") as loaded:
        yield loaded


def pid_of(words):
    return words(text="#pid")["words"]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


LOAD = "symbolon_registry.open_project().load('acme/words')"
FAKE = "symbolon_registry.testing.fake('acme/words', answers='reference')"


def run_program(source, words=LOAD):
    """Run a program that has `words`, and return what it printed."""
    start = f"import os, sys, symbolon_registry.testing\nwords = {words}\n"
    done = subprocess.run([sys.executable, "-c", start + source], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_call_prints_the_output_of_an_argument_or_of_standard_input(symbolon, bind):
    bind()
    assert symbolon("call", "acme/words", '{"text": "a b"}').stdout == '{"words": 2}\n'
    assert (
        symbolon("--quiet", "call", "acme/words@1", "-", input='{\n"text": "a"}\n').stdout == '{"words": 1}\n'
    )
    result = symbolon.result("call", "contracts/acme/words/versions/1", '{"text": "#print hello"}')
    assert (result["output"], result["raised"], result["printed"]) == ({"words": 2}, None, "hello\n")
    assert (result["alias"], result["implementation"]) == ("acme/words@1", "impl.py")


def test_call_tells_a_refusal_from_a_failure(symbolon, bind):
    bind()
    refused = symbolon.json("call", "acme/words", '{"text": ""}', status=1)
    assert refused["error"]["code"] == "input_refused"
    assert refused["result"]["raised"] == {"type": "ValueError", "message": "no words"}
    assert symbolon.error("call", "acme/words", '{"text": "#wrong"}')["code"] == "implementation_failed"
    crashed = symbolon("call", "acme/words", '{"text": "#crash"}', status=1)
    assert (crashed.stdout, "exited with status 3; it printed: last words" in crashed.stderr) == ("", True)


def test_an_invalid_input_names_a_command_that_describes_a_valid_one(symbolon, bind):
    bind()
    hint = symbolon.error("call", "acme/words", '{"text": 1}', status=2)["hint"]
    _program, *arguments = hint.split("`")[1].split()
    assert "text: string" in symbolon(*arguments).stdout


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{text: a}", "not strict JSON"),
        ("", "not strict JSON"),
        ('{"text": "a", "text": "b"}', "duplicate key"),
        ('{"text": "\udcff"}', "not strict JSON"),
        ('{"text": 5}', "`text`: 5 is not"),
        ("{}", "required"),
    ],
)
def test_call_starts_nothing_for_an_invalid_input(symbolon, bind, text, said):
    bind(files={"impl.py": "1 / 0"})
    error = symbolon.error("call", "acme/words", text, status=2)
    assert (error["code"], said in error["message"]) == ("invalid_input", True)


def test_call_refuses_an_input_past_the_limit(symbolon, bind, monkeypatch):
    bind()
    monkeypatch.setattr("symbolon_registry.ops.call.MAX_INPUT_BYTES", 10)
    assert symbolon.error("call", "acme/words", "-", input='{"text": "a b"}')["code"] == "limit_exceeded"


def test_only_what_the_project_pins_and_binds_is_called(symbolon):
    assert symbolon.error("call", "acme/words", "{}")["code"] == "no_project"
    digest = symbolon.publish()
    symbolon("add", "acme/words")
    assert "--impl" in symbolon.error("call", "acme/words", "{}")["hint"]
    assert symbolon.error("call", "core/date-parse", "{}")["code"] == "not_pinned"
    write_files(symbolon.cwd, {"impl.py": IMPL})
    symbolon("add", "acme/words", "--impl", "impl.py")
    assert symbolon.result("call", digest, '{"text": "a"}')["output"] == {"words": 1}
    edited = write_contract(symbolon.cwd, title="Another title")
    assert "differs" in symbolon.error("call", edited, '{"text": "a"}')["message"]


def test_a_document_cannot_be_called(symbolon):
    symbolon("init", "acme/notes", "--document")
    symbolon("add", "-e", "contracts/acme/notes/versions/1")
    assert "is a document" in symbolon.error("call", "acme/notes", "{}", status=None)["message"]


def test_a_binding_gets_what_it_asks_for_only_with_consent(symbolon, bind, monkeypatch):
    monkeypatch.setenv("WORDS_SETTING", "abc")
    ask = {"text": "#variable WORDS_SETTING"}
    with bind().load("acme/words") as words:
        assert words(ask) == {"words": 0}
    project = bind('{ impl = "impl.py", pass-env = ["WORDS_SETTING"] }')
    with pytest.raises(SymbolonError) as caught:
        project.load("acme/words")
    assert (
        caught.value.code == symbolon.error("call", "acme/words", json.dumps(ask))["code"] == "consent_needed"
    )
    once = symbolon.result("call", "acme/words", json.dumps(ask), "--pass-env", "WORDS_SETTING")
    symbolon("allow")
    with project.load("acme/words") as words:
        assert words(ask) == once["output"] == {"words": 3}


def test_the_code_is_confined_and_never_imported_here(words, symbolon, sandbox):
    with pytest.raises(PermissionError):
        words(text=f"#write {symbolon.cwd / 'made'}")
    assert pid_of(words) != os.getpid()
    assert not {"impl", "implementation"} & sys.modules.keys()


def test_one_process_gives_each_thread_its_own_answer(words):
    assert isinstance(words, Loaded)
    pid = pid_of(words)
    with ThreadPoolExecutor(8) as threads:
        counts = threads.map(lambda count: words({"text": "w " * count})["words"], range(1, 400))
        assert list(counts) == list(range(1, 400))
    assert words(text="w " * 500_000) == {"words": 500_000}
    assert pid_of(words) == pid


def outcome(function, *arguments, **members):
    try:
        return function(*arguments, **members)
    except Exception as error:
        return UnexpectedCall if isinstance(error, UnexpectedCall) else type(error)


@pytest.mark.parametrize("call", [None, "keywords", "text"])
def test_a_fake_can_take_its_place(bind, call):
    calls = [((), {"text": "a b"}), ((), {"text": " "}), ((), {"text": 5}), ((), {"text": object()})]
    calls += [(({"text": "a"},), {}), (("a",), {}), (("a", "b"), {}), (("a",), {"text": "a"})]
    with (
        bind().load("acme/words", call=call) as real,
        fake("acme/words", call=call, answers="reference") as other,
    ):
        found, wanted = ([outcome(each, *a, **m) for a, m in calls] for each in (real, other))
    assert found == wanted
    assert found[:4] == [2 if call else {"words": 2}, ValueError, UnexpectedCall, UnexpectedCall]


def nested(depth):
    return [nested(depth - 1)] if depth else []


@pytest.mark.parametrize(
    "extra",
    [float("nan"), "\ud800", 10**5000, nested(150), {1}],
    ids=["nan", "surrogate", "long", "deep", "set"],
)
def test_a_value_that_is_no_strict_json_never_passes_for_a_refusal(words, extra):
    with pytest.raises(UnexpectedCall) as caught:
        words({"text": "a", "extra": extra})
    assert caught.value.code == "invalid_input"
    for each in (words, fake("acme/words")):
        assert outcome(each, {"text": extra}) is outcome(each, text=extra) is UnexpectedCall


def test_an_exception_keeps_its_name_and_all_its_built_in_bases(words):
    with pytest.raises(ValueError, match="so") as caught:
        words(text="#both")
    assert (caught.typename, isinstance(caught.value, KeyError)) == ("Both", True)


def test_an_exception_is_raised_as_what_the_binding_counts_it_as(bind):
    with bind('{ impl = "impl.py", raises = { KeyError = "ValueError" } }').load("acme/words") as words:
        raised = outcome(words, text="#key")
    assert (raised.__name__, issubclass(raised, ValueError)) == ("ValueError", True)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("#crash", "exited with status 3"),
        ("#hang", "did not answer within 2 s"),
        ("#wrong", "does not match the schema: `words`"),
        ("#set", "not plain JSON"),
    ],
)
def test_a_call_without_an_answer_raises_and_the_next_works(bind, text, said):
    with bind().load("acme/words", timeout=2) as words:
        with pytest.raises(UnexpectedCall, match=said) as caught:
            words(text=text)
        assert (caught.value.code, "(impl.py)" in caught.value.message) == ("implementation_failed", True)
        assert pickle.loads(pickle.dumps(caught.value)).message == caught.value.message
        assert words(text="a b") == {"words": 2}


@pytest.mark.parametrize(
    ("source", "options", "said"),
    [
        ("1 / 0", {}, "does not load: ZeroDivisionError"),
        (IMPL, {"timeout": 0}, "positive number"),
        (IMPL, {"call": "txt"}, "`txt` is neither"),
    ],
    ids=["broken code", "timeout", "call"],
)
def test_load_itself_raises_for_what_no_call_could_survive(bind, source, options, said):
    with pytest.raises(SymbolonError, match=said):
        bind(files={"impl.py": source}).load("acme/words", **options)


def test_the_process_ends_on_close_as_garbage_and_with_python(bind):
    closed, dropped = (bind().load("acme/words") for _ in range(2))
    pids = [pid_of(closed), pid_of(dropped), dropped(text="#supervisor")["words"]]
    assert all(map(is_running, pids))
    closed.close()
    closed.close()
    del dropped
    gc.collect()
    pids += run_program("print(words(text='#pid')['words'], words(text='#supervisor')['words'])")
    assert not any(map(is_running, pids))
    with pytest.raises(UnexpectedCall, match="is closed"):
        closed(text="a")


def test_close_gives_up_a_call_in_another_thread(words):
    with ThreadPoolExecutor(1) as threads:
        hanging = threads.submit(words, text="#hang")
        threading.Timer(0.2, words.close).start()
        assert "is closed" in str(hanging.exception())


@pytest.fixture
def soon():
    """Has a signal handler run shortly, in the middle of whatever the test does next."""
    before = signal.getsignal(signal.SIGUSR1)

    def soon(handler):
        signal.signal(signal.SIGUSR1, handler)
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGUSR1]).start()

    yield soon
    signal.signal(signal.SIGUSR1, before)


def test_ctrl_c_ends_the_call_and_its_process_and_the_next_call_works(words, soon):
    pid = pid_of(words)
    soon(signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        words(text="#hang")
    assert not is_running(pid)
    assert words(text="a b") == {"words": 2}


def test_a_signal_handler_can_close_it_during_a_call(words, soon):
    pid, inner = pid_of(words), []
    soon(lambda number, frame: (inner.append(outcome(words, text="a")), words.close()))
    with pytest.raises(UnexpectedCall, match="is closed"):
        words(text="#hang")
    assert (inner, is_running(pid)) == ([UnexpectedCall], False)


def test_it_outlives_the_supervisor(words):
    os.kill(words(text="#supervisor")["words"], signal.SIGKILL)  # This test's `load` started it.
    with pytest.raises(SymbolonError, match="supervises") as caught:
        words(text="#hang")
    assert "it was killed" in caught.value.hint
    assert words(text="a b") == {"words": 2}


FORKS = """\
def pid():
    return words(text="#pid")["words"]

print(pid(), flush=True)
for work in (lambda: print(pid()), lambda: None, words.close):
    if not os.fork():
        sys.exit(work())
    assert os.wait()[1] == 0
print(pid(), flush=True)
ours, theirs = os.pipe()
if not os.fork():
    os.close(theirs)
    os.read(ours, 1)
    sys.exit()
words.close()  # It must not wait for that child.
"""


@pytest.mark.parametrize("words", [LOAD, FAKE], ids=["loaded", "fake"])
def test_a_forked_child_gets_its_own_process_and_leaves_its_parents_alone(bind, words):
    bind(contract={"reference/impl.py": IMPL})
    before, childs, after = run_program(FORKS, words)
    assert before == after != childs
    assert not any(map(is_running, [before, childs]))


OUTLASTS_MAIN = """\
import threading

def work():
    threading.main_thread().join()
    print(words()(text="a b")["words"])

threading.Thread(target=work).start()
"""


@pytest.mark.parametrize("words", [LOAD, FAKE], ids=["loaded", "fake"])
def test_a_thread_can_load_it_after_the_main_thread_has_ended(bind, words):
    bind().load("acme/words").close()  # A vetting does need the main thread.
    assert run_program(OUTLASTS_MAIN, f"lambda: {words}") == ["2"]


@pytest.mark.parametrize("text", ["#key", "#both", "#undecodable"])
def test_a_refusal_can_leave_a_worker_process(words, text):
    with pytest.raises((KeyError, UnicodeError)) as caught:
        words(text=text)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (repr(copy), str(copy)) == (repr(caught.value), str(caught.value))
    assert type(copy).__bases__ == caught.type.__bases__


def test_it_cannot_be_pickled(words):
    with pytest.raises(TypeError, match="call `load` again"):
        pickle.dumps(words)


COUNT = """\
export function count(text) {
  const words = text.split(" ").filter(Boolean).length;
  if (!words) throw new RangeError("no words");
  return words;
}
"""


def test_a_javascript_function_is_called_as_a_python_one_is(bind, program):
    program("node")
    binding = '{ impl = "words.mjs:count", call = "text", raises = { RangeError = "ValueError" } }'
    with bind(binding, {"words.mjs": COUNT}).load("acme/words") as words:
        assert [outcome(words, text=text) for text in ("a b", "")] == [{"words": 2}, ValueError]


def test_a_command_that_prints_no_reply_is_started_again(bind):
    script = """while read -r line; do
        case $line in *bad*) echo oops;; esac
        echo '{"output": {"words": 7}}'
    done"""
    with bind('"sh words.sh"', {"words.sh": script}).load("acme/words") as words:
        with pytest.raises(UnexpectedCall, match="oops"):
            words(text="bad")
        assert words(text="a") == {"words": 7}


SLIPS = """\
import json, os, sys, time

def reply(words):
    return json.dumps({"output": {"words": words}}).encode() + b"\\n"

for line in sys.stdin:
    words = json.loads(line)["text"].split()
    if words == ["together"]:
        os.write(1, reply(0) * 2)
        continue
    if words == ["apart"]:
        os.write(1, reply(0))
    time.sleep(0.02)
    os.write(1, reply(len(words)))
"""


def test_two_replies_at_once_fail_the_call_that_caused_them(bind):
    with bind('"python slips.py"', {"slips.py": SLIPS}).load("acme/words") as words:
        with pytest.raises(UnexpectedCall, match="more than one line"):
            words(text="together")
        assert words(text="a b") == {"words": 2}


@pytest.mark.skipif(sys.platform != "linux", reason="only there is the order of a read and a write known")
@pytest.mark.parametrize(("pause", "count"), [(0, 2), (0.1, 2), (0, 20_000)])
def test_a_late_second_reply_never_answers_another_call(bind, pause, count):
    with bind('"python slips.py"', {"slips.py": SLIPS}).load("acme/words") as words:
        found = [outcome(words, text="apart")]
        time.sleep(pause)
        found += [outcome(words, text="w " * each) for each in (count, 3, 4)]
    right = [{"words": each} for each in (count, 3, 4)]
    assert found in ([{"words": 0}, UnexpectedCall, *right[1:]], [UnexpectedCall, *right])


@pytest.mark.parametrize(
    "loop",
    ["read -r line; do echo $REPLY; sleep 0.01; echo", "read -r -d '}' line; do echo $REPLY"],
    ids=["late blank lines", "before the line ends"],
)
def test_a_command_with_odd_timing_is_not_taken_to_reply_twice(bind, loop, monkeypatch):
    monkeypatch.setattr("symbolon_registry.engine.calls.drivers.json_lines._LEAST_ALARM_SECONDS", 0.05)
    script = f"""REPLY='{{"output": {{"words": 7}}}}'; while {loop}; done"""
    with bind('"bash words.sh"', {"words.sh": script}).load("acme/words") as words:
        assert [words(text="a") for _ in range(6)] == [{"words": 7}] * 6


def test_a_child_that_the_code_forks_gives_no_reply_of_its_own(words):
    assert [words(text=text)["words"] for text in ("#fork", "a b", "a b c")] == [1, 2, 3]


def test_a_result_that_was_an_object_arrives_as_plain_json(bind):
    files = {"dates.py": "import datetime\ndef parse(text): return datetime.date.fromisoformat(text)"}
    with bind('{ impl = "dates:parse", call = "text" }', files, alias="core/date-parse@1").load(
        "core/date-parse"
    ) as parse:
        assert (output := parse(text="2024-03-04")) == {"date": "2024-03-04"}
        assert type(output["date"]) is str


DEFAULTS = """\
from pydantic import BaseModel, Field

class Style(BaseModel):
    loud: bool = False
    marks: list[str] = Field(default_factory=lambda: ["!"])

class Input(BaseModel):
    text: str
    times: int = 1
    styles: list[Style] = []

class Output(BaseModel):
    words: int
    notes: list[str] = []
"""


def test_defaults_are_filled_in_as_the_spec_fills_them(bind):
    echo = "import json\nrun = lambda d: {'words': 1} | ({'notes': [json.dumps(d)]} if d['text'] else {})"
    with bind(files={"impl.py": echo}, contract=with_models(DEFAULTS)).load("acme/words") as words:
        given = json.loads(words(text="a", styles=[{}, {"marks": []}])["notes"][0])
        styles = [{"loud": False, "marks": ["!"]}, {"loud": False, "marks": []}]
        assert given == {"text": "a", "times": 1, "styles": styles}
        words(text="")["notes"].append("the caller's own")
        assert words(text="") == {"words": 1, "notes": []}


def test_a_command_line_is_observed_as_its_contract_says(bind):
    tool = "import sys\nprint(*dict.fromkeys(sys.stdin), sep='', end='')\nprint('done', file=sys.stderr)"
    project = bind('"python tool.py"', {"tool.py": tool}, alias="core/dedupe-lines@2")
    with project.load("core/dedupe-lines") as dedupe:
        output = dedupe(argv=[], stdin="b\na\nb\n")
    assert output == {"exit_code": 0, "stdout": "b\na\n", "files": {}, "complained": True}


CACHE = """\
class Cache:
    def __init__(self, capacity):
        if capacity < 1:
            raise ValueError("too small")
        self.items = {}

    def put(self, key, value):
        self.items[key] = value

    def delete(self, key):
        del self.items[key]

    def size(self):
        return len(self.items)
"""


def test_a_contract_with_state_is_loaded_as_a_class(bind):
    project = bind('{ impl = "cache:Cache", call = "steps" }', {"cache.py": CACHE}, alias="core/lru-cache@1")
    make = project.load("core/lru-cache", call="steps")
    assert outcome(make, 0) is ValueError
    first, second = make(capacity=2), make(2)
    del make  # Its objects keep the process.
    first.put("a", 1)
    assert outcome(first.delete, "b") is KeyError
    assert outcome(first.put, "a", "no number") is UnexpectedCall
    assert (first.size(), second.size()) == (1, 0)


def test_an_object_whose_code_skips_a_step_gives_no_stale_result(bind):
    project = bind(files={"impl.py": "def run(data): return {'results': []}"}, alias="core/lru-cache@1")
    with (
        project.load("core/lru-cache", call="steps") as make,
        pytest.raises(UnexpectedCall, match="each step"),
    ):
        make(2).size()


@pytest.mark.slow
def test_a_fetched_offer_runs_with_no_grant_and_outlasts_a_forked_child(symbolon, sandbox, monkeypatch):
    monkeypatch.chdir(symbolon.cwd)
    monkeypatch.setenv("WORDS_SETTING", "abc")
    symbolon("keygen")
    symbolon.publish(
        files={"properties.py": f"{PROPERTIES}\ndef in_scope(data): return '#' not in data['text']"}
    )
    symbolon("impl-init", write_files(symbolon.cwd / "code", {"impl.py": IMPL}), "--contract", "acme/words@1")
    symbolon("offer", "code", "--as", "acme/tricks")
    symbolon("add", "acme/words", "--use", "acme/tricks")
    ask = '{"text": "#variable WORDS_SETTING"}'
    result = symbolon.result("--offline", "call", "acme/words", ask, "--pass-env", "WORDS_SETTING")
    assert (result["implementation"], result["output"]) == ("acme/tricks@1", {"words": 0})
    assert symbolon.error("--no-sandbox", "call", "acme/words", ask, status=5)["code"] == "no_sandbox"
    # After the crash, the process starts again from the copy that was unpacked before the fork.
    assert run_program(RESTARTS_AFTER_A_FORK) == ["2", "3"]


RESTARTS_AFTER_A_FORK = """\
if not os.fork():
    sys.exit(print(words(text="a b")["words"]))
os.wait()
try:
    words(text="#crash")
except symbolon_registry.SymbolonError:
    print(words(text="a b c")["words"])
"""
