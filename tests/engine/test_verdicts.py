"""What must never decide a verdict: stale bytecode, a pause, a stale cache, a result that is no JSON."""

import os
import py_compile
import signal
import sys
import time
from functools import partial

import pytest

from symbolon_registry.engine.calls.drivers.python_files import is_script
from tests.support import EXAMPLES, PROPERTIES, REFERENCE, changed, mutant, write_contract, write_files

REFUSAL = 'raise ValueError("no words")'
ODD_CLASSES = """\
class Count(int): pass
class Text(str): pass
class Sly(dict):
    def items(self): raise ValueError
"""


@pytest.mark.slow
@pytest.mark.parametrize("result", ['{"words": Count(0)}', '{"words": 0, "x": Text("a")}', "Sly(words=0)"])
def test_a_result_never_counts_as_the_expected_exception(symbolon, result):
    source = ODD_CLASSES + mutant(REFUSAL, f"return {result}")
    folder = write_contract(symbolon.cwd, files={"reference/impl.py": source})
    assert "examples.jsonl:3" in symbolon("validate", folder, status=1).stdout
    assert "examples.jsonl:3" in symbolon("test", folder, folder / "reference/impl.py", status=1).stdout


@pytest.mark.parametrize("words", [["impl.py"], ["python serve.py"], ["python -uE serve.py"], ["sh run.sh"]])
def test_old_bytecode_does_not_decide(symbolon, words):
    serve = (
        "import json, sys\nfrom helper import run\n"
        "for line in sys.stdin: print(json.dumps({'output': run(json.loads(line))}))"
    )
    write_files(
        symbolon.cwd,
        {"impl.py": "from helper import run", "serve.py": serve, "run.sh": "PYTHONPATH=. python serve.py"},
    )
    helper = symbolon.cwd / "helper.py"
    for count in (1, 9):
        helper.write_text(f"def run(_): return {{'words': {count}}}")
        os.utime(helper, (1_700_000_000, 1_700_000_000))
        if count == 1:
            py_compile.compile(helper, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    (check,) = symbolon.result(
        "test", write_contract(symbolon.cwd), *words, "-k", "examples.jsonl:1", status=1
    )["checks"]
    assert check["problems"][0]["actual_json"] == {"output": {"words": 9}}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("# Not run as __main__.\ndef run(_): ...", False),
        ('"""__main__"""\nNAME = "__main__"\ndef run(_): ...', False),
        ("try:\n    from fast import run\nexcept ImportError:\n    run: object = None", False),
        ('def run(_): ...\nif __name__ == "__main__":\n    run(1)', True),
        ('def run(_): ...\nif "__main__" == __name__ and run: pass', True),
        ('def run(_): ...\ndef main():\n    if __name__ == "__main__": run(1)\nmain()', True),
        ("def main():\n    def run(_): ...\nmain()", True),
    ],
)
def test_the_syntax_tree_says_whether_a_file_is_a_program(tmp_path, source, expected):
    assert is_script(write_files(tmp_path, {"a.py": source}) / "a.py", "run") == expected


@pytest.mark.slow
def test_a_suspended_vetting_is_still_valid(symbolon, tmp_path):
    waits = (
        "\ndef test_waits(impl):\n    import os, time\n    impl({'text': 'a'})\n"
        f"    open({str(tmp_path / 'began')!r}, 'w').close()\n"
        f"    while not os.path.exists({str(tmp_path / 'go')!r}): time.sleep(0.01)\n"
    )
    files = changed("symbolon.toml", "= 60", "= 5") | {"properties.py": PROPERTIES + waits}
    with symbolon.start("validate", write_contract(symbolon.cwd, files=files), "--no-sandbox") as process:
        while not (tmp_path / "began").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)
        time.sleep(5.5)
        (tmp_path / "go").touch()
        process.send_signal(signal.SIGCONT)
        assert "Valid" in process.communicate()[0]


@pytest.mark.slow
def test_a_cached_verdict_goes_with_what_it_rested_on(symbolon, sandbox, tmp_path):
    packages = write_files(tmp_path / "packages", {"extra/__init__.py": "", "extra-1.dist-info/METADATA": ""})
    folder = write_contract(symbolon.cwd, files={"reference/impl.py": f"import extra\n{REFERENCE}"})

    def is_cached(*flags, status=0, **env):
        result = symbolon.spawned.result(
            "validate", folder, *flags, status=status, env={"PYTHONPATH": str(packages)} | env
        )
        return result["contracts"][0]["cached"]

    assert not is_cached(SYMBOLON_SIMULATE_NO_SANDBOX="1")
    assert [is_cached(), is_cached()] == [False, True]
    (packages / "extra-1.dist-info").rename(packages / "extra-2.dist-info")
    assert not is_cached()
    (packages / "extra/__init__.py").write_text("import gone")
    assert not is_cached(status=5)


@pytest.mark.slow
def test_no_cached_result_outlives_an_edit_to_an_installed_package(symbolon, tmp_path):
    files = {
        "extra/__init__.py": "from extra.deep import count",
        "extra/deep.py": "count = len",
        "extra-1.dist-info/METADATA": "",
    }
    packages = write_files(tmp_path / "site-packages", files)
    reference = REFERENCE.replace("len(words)", "__import__('extra').count(words)")
    folder = write_contract(symbolon.cwd, files={"reference/impl.py": reference})
    (symbolon.cwd / "impl.py").write_text(REFERENCE)
    run = partial(symbolon.spawned.result, env={"PYTHONPATH": str(packages)})
    run("validate", folder)
    run("test", folder, "impl.py")
    run("harden", folder)
    assert run("show", folder)["strength"]
    (packages / "extra/deep.py").write_text("count = lambda words: len(words) + 1")
    assert run("show", folder)["strength"] is None
    assert run("test", folder, "impl.py", status=1)["differences"]
    run("validate", folder, status=1)


@pytest.mark.slow
def test_what_was_admitted_unconfined_is_vetted_again_in_the_sandbox(symbolon, sandbox):
    symbolon.publish(
        "acme/words@1", "--no-sandbox", files={"reference/impl.py": f"open('/etc/passwd')\n{REFERENCE}"}
    )
    assert symbolon.error("add", "acme/words")["code"] == "invalid_contract"
    symbolon("add", "acme/words", "--no-sandbox")


@pytest.mark.slow
def test_a_fresh_run_that_cannot_vet_drops_the_old_pass(symbolon, tmp_path):
    needy = f"import os\nif os.path.exists({str(tmp_path / 'broken')!r}): import gone\n{REFERENCE}"
    folder = write_contract(symbolon.cwd, files={"reference/impl.py": needy})
    symbolon("validate", folder, "--no-sandbox")
    (tmp_path / "broken").touch()
    symbolon("validate", folder, "--no-sandbox", "--fresh", status=5)
    symbolon("validate", folder, "--no-sandbox", status=5)


@pytest.mark.parametrize(
    ("content", "said"), [(b"a\r\nb", ["CR LF"]), (b"\xef\xbb\xbfa b", ["byte order mark"]), (b"a\nb", [])]
)
def test_a_text_fixture_is_not_altered_in_silence(symbolon, content, said):
    example = '{"input": {"text": {"$text": "./in/a.txt"}}, "output": {"words": 2}}\n'
    files = {"examples.jsonl": EXAMPLES + example, "fixtures/in/a.txt": content, "fixtures/other": b"\r\n"}
    folder = write_contract(symbolon.cwd, files=files)
    warnings = symbolon.json("test", folder, folder / "reference/impl.py", "-k", "examples.jsonl:4")[
        "warnings"
    ]
    assert len(warnings) == len(said)
    for warning, words in zip(warnings, said, strict=True):
        assert all(part in warning for part in (words, "fixtures/in/a.txt", "inline"))


@pytest.mark.parametrize("rounded", ["9007199254740992", "9007199254740992.0"])
def test_an_implementations_integer_must_be_exact(symbolon, rounded):
    example = '{"input": {"text": "id"}, "output": {"words": 9007199254740993}}\n'
    folder = write_contract(symbolon.cwd, files={"examples.jsonl": EXAMPLES + example})
    write_files(symbolon.cwd, {"impl.py": f"def run(_): return {{'words': {rounded}}}"})
    command = ("test", folder, "impl.py", "-k", "examples.jsonl:4")
    assert "not 9007199254740993" in symbolon(*command, status=1).stdout


def test_a_package_that_only_the_reference_needs_hides_no_failure(symbolon):
    folder = write_contract(symbolon.cwd, files={"reference/impl.py": f"import gone\n{REFERENCE}"})
    write_files(symbolon.cwd, {"impl.py": mutant("len(words)", "1")})
    outcome = symbolon("test", folder, "impl.py", status=1)
    assert "examples.jsonl:2" in outcome.stdout
    assert "`gone`" in outcome.stderr


@pytest.mark.slow
def test_a_canary_can_be_planted_in_a_spec_that_imports_its_reference(symbolon):
    files = {
        "reference/impl.py": "from counting import run",
        "reference/counting.py": REFERENCE,
        "properties.py": f"from reference.impl import run\n{PROPERTIES}",
    }
    folder = write_contract(symbolon.cwd, files=files)
    assert "can read it but not run it" in symbolon("canary", "plant", folder, "copy").stderr
    assert not (symbolon.cwd / "copy/reference").exists()
    write_files(symbolon.cwd, {"wrong.py": mutant("len(words)", "7")})
    assert symbolon.result("canary", "check", "copy.canary.json", "wrong.py", status=1)["verdict"] == "fails"


@pytest.mark.parametrize(
    ("source", "word", "limit"),
    [
        ("while True: print('x' * 9999, end='')", f"{sys.executable} flood.py", "64 MiB in one line"),
        ("while True: print()", f"{sys.executable} flood.py", "1,000 blank lines"),
        ("def run(_):\n    while True: print('x' * 99999)", "flood.py", "64 MiB in one call"),
    ],
)
def test_printing_without_end_is_stopped_and_named(symbolon, source, word, limit):
    write_files(symbolon.cwd, {"flood.py": source})
    said = symbolon("test", write_contract(symbolon.cwd), word, "-k", "examples.jsonl:1", status=1).stdout
    assert f"printed more than the limit of {limit}" in said


def test_a_command_line_that_prints_without_end_is_stopped_at_the_limit(symbolon):
    folder = symbolon.result("init", "acme/cat", "--driver", "cli")["path"]
    said = symbolon("test", folder, "sh -c yes", "-k", "examples.jsonl:1", status=1).stdout
    assert "printed more than the limit of 1 MiB" in said
