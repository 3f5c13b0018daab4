"""Fakes that answer from the reference, stand for ordinary code, or serve HTTP."""

import gc
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from symbolon_registry import SymbolonError
from symbolon_registry.engine.calls.exceptions import Breach
from symbolon_registry.resolve import Candidate
from symbolon_registry.testing import UnexpectedCall, fake
from tests.support import BUNDLED, changed, contract, write_contract, write_files

pytestmark = pytest.mark.shared_verdicts

TRICKS = """\
import os, time

class Odd(KeyError):
    pass

def run(data):
    if data["text"] == "#pid":
        return {"words": os.getpid()}
    if data["text"] == "#odd":
        raise Odd("so")
    if data["text"] == "#crash":
        os._exit(3)
    if data["text"].startswith("/"):
        open(data["text"]).close()
"""


@pytest.fixture
def project(symbolon, monkeypatch):
    folder = write_contract(symbolon.cwd, files=changed("reference/impl.py", "def run(data):\n", TRICKS))
    symbolon("add", "-e", folder)
    monkeypatch.chdir(symbolon.cwd)
    return symbolon


@pytest.fixture
def lru(symbolon, monkeypatch):
    folder = BUNDLED / "core/lru-cache/versions/1"
    write_files(symbolon.cwd, {"symbolon-project.toml": f'editable."core/lru-cache@1" = "{folder}"'})
    monkeypatch.chdir(symbolon.cwd)


def test_the_reference_answers_any_valid_input_from_many_threads(project):
    with fake("acme/words", answers="reference") as words, ThreadPoolExecutor(8) as threads:
        counts = threads.map(lambda count: words({"text": "w " * count})["words"], range(1, 200))
        assert list(counts) == list(range(1, 200))
        assert len(words.calls) == 199
        words.fail_next(TimeoutError)
        with pytest.raises(TimeoutError):
            words(text="a")
        with pytest.raises(ValueError, match="no words"):
            words(text="\t")
        with pytest.raises(KeyError) as caught:
            words(text="#odd")
        assert caught.typename == "Odd"
        with pytest.raises(UnexpectedCall, match="`text`: 5 is not"):
            words(text=5)
        with pytest.raises(UnexpectedCall, match="exited with status 3"):
            words(text="#crash")
        assert words(text="back again") == {"words": 2}


def test_the_reference_is_confined(project, sandbox):
    with fake("acme/words", answers="reference") as words, pytest.raises(PermissionError):
        words(text=str(project.cwd / "symbolon-project.toml"))


def test_a_call_that_hangs_is_given_up_and_the_next_is_answered(engine):
    sleeper = changed(
        "reference/impl.py",
        "    words =",
        '    __import__("time").sleep(len(data["text"]) // 9 * 99)\n    words =',
    )
    archive = contract(files=sleeper | changed("symbolon.toml", "= 60", "= 2"))
    with engine.loaded_reference(Candidate(archive, own=True)) as reference:
        with pytest.raises(Breach, match="did not answer within 2 s"):
            reference.call({"text": "a long text"})
        assert reference.call({"text": "a b"}).output == {"words": 2}


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(") ")[2][0] != "Z"


def test_one_process_serves_all_calls_and_ends_with_the_fake(project):
    closed, dropped = (fake("acme/words", answers="reference") for _ in range(2))
    pids = [each(text="#pid")["words"] for each in (closed, dropped)]
    assert closed(text="#pid")["words"] == pids[0] != os.getpid()
    assert all(map(is_running, pids))
    closed.close()
    del dropped
    gc.collect()
    assert not any(map(is_running, pids))
    with pytest.raises(UnexpectedCall, match="is closed"):
        closed(text="a")


def test_it_stands_in_for_a_function_that_takes_members(project):
    assert fake("acme/words", call="keywords")(text="one") == 1
    count = fake("acme/words", call="text")
    assert (count("one  two"), count.calls) == (2, [{"text": "one  two"}])
    with pytest.raises(UnexpectedCall, match="do not fit"):
        count("one", text="one")


@pytest.mark.parametrize(
    ("options", "said"),
    [({"call": "txt"}, "`txt` is neither"), ({"call": "steps"}, "no object"), ({"answers": "all"}, "`all`")],
)
def test_a_mistaken_option_is_named(project, options, said):
    with pytest.raises(SymbolonError, match=said):
        fake("acme/words", **options)


def test_a_replayed_object_holds_its_caller_to_the_order_of_a_scenario(lru):
    make = fake("core/lru-cache", call="steps")
    cache, other = make(capacity=2), make(2)
    with pytest.raises(KeyError):
        other.get("a")
    cache.put("a", 1)
    with pytest.raises(UnexpectedCall, match=r'get\(key="z"\) as step 2 .* next comes get\(key="a"\)'):
        cache.get("z")
    make.fail_next(TimeoutError)
    with pytest.raises(TimeoutError):
        cache.get("a")
    assert cache.get(key="a") == 1
    assert make.calls[1:3] == [{"new": {"capacity": 2}}, {"call": "get", "args": {"key": "a"}}]
    with pytest.raises(UnexpectedCall, match="makes one with"):
        make(77)
    with pytest.raises(ValueError, match=r"capacity|room|hold"):
        make(0)


@pytest.mark.slow
def test_an_object_that_answers_from_the_reference_keeps_its_state(lru):
    with fake("core/lru-cache", call="steps", answers="reference") as make:
        cache = make(77)
        for number in range(80):
            cache.put(f"k{number}", number)
        assert (cache.size(), cache.get("k79"), make(77).size()) == (77, 79, 0)
        with pytest.raises(KeyError):
            cache.get("k2")
        with pytest.raises(UnexpectedCall, match="is no input"):
            cache.flush()
        assert cache.size() == 77


def test_the_command_answers_lines_from_the_reference(project):
    replies = project("fake", "acme/words", "--answers", "reference", input='{"text": "a b c"}\n{}\n').stdout
    first, second = map(json.loads, replies.splitlines())
    assert (first, second["error"]["type"]) == ({"output": {"words": 3}}, "UnexpectedCall")


@pytest.mark.slow
def test_over_http_it_is_an_implementation_of_its_own_contract(project):
    with project.start("fake", "acme/words", "--answers", "reference", "--port", "0") as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            project("test", "acme/words", url, "--no-compare")  # The reference may answer with its pid.
            assert httpx.post(url, content=iter([b'{"text": ', b'"a b"}'])).json() == {"words": 2}
            assert httpx.post(url, json={"text": ""}).status_code == 422
            assert httpx.post(url, content=b"{").status_code == 500
            with httpx.Client() as client:
                for method in ("GET", "PUT", "DELETE", "OPTIONS", "PURGE"):
                    refused = client.request(method, f"{url}/words/1", content=b"{}")
                    assert (refused.status_code, refused.headers["allow"]) == (405, "POST")
                    assert f"takes no {method}; POST" in refused.json()["error"]["message"]
                assert client.head(url).status_code == 405
            assert (
                "cannot listen" in project("fake", "acme/words", "--port", url.split(":")[-1], status=1).text
            )
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 130
        finally:
            server.kill()
