"""Documents through the command line: from `init` to a project that relies on some of their parts."""

import json
import subprocess
import sys
import tomllib

import pytest

from symbolon_registry.engine.calls.resident import TimeLimit
from symbolon_registry.testing import UnexpectedCall, fake
from tests.document.samples import INDEX, MODULE, PACK, edited, line_of, naming, publish, write_document
from tests.support import REFERENCE, snapshot, write_contract, write_files

pytestmark = pytest.mark.shared_verdicts

ALIAS = "acme/packets@1"
HUGE = f"index.md:{line_of('a huge list', INDEX)}"
WRONG_SUM = edited("first + second", "first - second", MODULE)


def project_file(user):
    return tomllib.loads((user.cwd / "symbolon-project.toml").read_text())


def statuses(checks):
    return [each["status"] for each in checks]


def test_init_starts_a_valid_document(symbolon):
    path = symbolon.result("init", "acme/words", "--document")["path"]
    (result,) = symbolon.result("validate", "contracts")["contracts"]
    assert (result["ok"], result["warnings"], result["alias"]) == (True, [], "acme/words@1")
    assert symbolon.result("digest", path)["digest"] == result["digest"]


@pytest.mark.parametrize("source", ["docs/index.md", "docs"])
def test_markdown_is_taken_as_it_is_with_the_files_that_it_links_to(symbolon, source):
    files = {"index.md": edited(f"### pack\n\n{PACK}", "- [pack](pack.md)\n"), "pack.md": PACK}
    write_files(symbolon.cwd / "docs", files)
    assert "Valid" in symbolon("validate", source).stdout
    assert "--from" in symbolon.error("publish", source)["hint"]
    path = symbolon.result("init", "acme/packets", "--from", source)["path"]
    assert {name: (symbolon.cwd / path / name).read_text() for name in files} == files
    symbolon("publish", path)
    assert [each["title"] for each in symbolon.result("search", "packed")["contracts"]] == ["packets"]
    assert "pack: func(" in symbolon("doc", ALIAS).stdout


def test_a_faulty_document_is_not_published(symbolon):
    error = symbolon.error("publish", write_document(symbolon, edited("Kind: query", "")))
    assert (error["code"], "index.md:7: `pack` has no `Kind:`" in error["message"]) == (
        "invalid_contract",
        True,
    )


def test_a_document_lives_as_any_contract_does(symbolon, new_user):
    digest = publish(symbolon)
    shown = symbolon.result("show", "acme/packets")
    assert (shown["digest"], shown["kind"], shown["parts"]["pack"]) == (digest, "document", "query")
    assert symbolon("doc", ALIAS).stdout == INDEX
    symbolon("publish", symbolon.result("fork", ALIAS, "acme/packets")["path"])
    assert [each["alias"] for each in symbolon.result("lineage", "acme/packets@2")["lineage"]][1:] == [ALIAS]
    symbolon("yank", "acme/packets@2", "--reason", "too early")
    symbolon("add", "acme/packets")
    (installed := symbolon.cwd / ".symbolon/contracts/acme/packets/versions/1/index.md").write_text("edited")
    symbolon("sync", "--locked")
    assert (symbolon.pins(), installed.read_text()) == ({ALIAS: digest}, INDEX)
    symbolon("bundle", "export", "all.bundle")
    symbolon("backup", "create", "home.backup")
    other, restored = new_user("other"), new_user("restored")
    other("bundle", "import", symbolon.cwd / "all.bundle")
    assert other("doc", digest).stdout == INDEX
    restored("backup", "restore", symbolon.cwd / "home.backup")
    restored("add", ALIAS)
    assert restored.pins() == {ALIAS: digest}


def test_a_source_tree_serves_its_documents(symbolon, new_user):
    write_document(symbolon)
    user = new_user("consumer")
    user("index", "add", "acme", symbolon.cwd)
    assert [each["title"] for each in user.result("search", "pack", "lists")["contracts"]] == ["Pack lists"]
    user("add", "acme/packets")


@pytest.mark.parametrize(
    "command",
    [
        "schema {}",
        "mutants {}",
        "harden {}",
        "types {} --language python",
        "impl-init impl --contract {}",
        "require {} numpy",
    ],
)
def test_a_command_that_needs_code_says_so_in_one_line(symbolon, command):
    outcome = symbolon(*command.format(write_document(symbolon)).split(), status=1)
    assert (
        outcome.text == f"error: {ALIAS} is a document, and this needs the code of an executable contract\n"
    )


def test_the_parts_in_use_are_recorded_and_follow_the_pin(symbolon):
    publish(symbolon)
    before = snapshot(symbolon.cwd)
    assert symbolon.error("add", ALIAS, "--parts", "pack,addup")["hint"] == "did you mean `add-up`?"
    assert snapshot(symbolon.cwd) == before
    symbolon("add", ALIAS, "--parts", "pack, size")
    publish(symbolon, alias="acme/packets@2")
    symbolon("update")
    assert project_file(symbolon)["parts"] == {"acme/packets@2": ["pack", "size"]}
    symbolon("remove", "acme/packets")
    assert project_file(symbolon) == {"contracts": []}


def test_an_executable_contract_has_no_parts(symbolon):
    symbolon.publish()
    assert "no parts" in symbolon.error("add", "acme/words", "--parts", "run", status=2)["message"]


@pytest.mark.parametrize(
    ("old", "new", "changed", "said"),
    [
        ("size = u8", "size = u16", ["size"], "changed: size"),
        ("-> u16", "-> u32", [], "are unchanged"),
        ("### pack\n", "### pack-up\n", ["pack"], "changed: pack"),
    ],
)
def test_a_dry_run_says_whether_the_parts_in_use_changed(symbolon, old, new, changed, said):
    publish(symbolon)
    symbolon("add", ALIAS, "--parts", "pack")
    publish(symbolon, edited(old, new), "acme/packets@2")
    (move,) = symbolon.result("update", "--dry-run")["moves"]
    assert move["in_use"] == {"parts": ["pack"], "changed": changed}
    assert said in symbolon("update", "--dry-run").stdout
    symbolon("update", status=1 if changed == ["pack"] else 0)


def test_the_fake_replays_the_rows_of_the_parts_in_use_and_nothing_else(symbolon):
    publish(symbolon)
    symbolon("add", ALIAS, "--parts", "pack")
    packets = fake("acme/packets", project=symbolon.cwd)
    assert packets.pack((1, 2)) == {"size": 2, "items": [1, 2]}
    with pytest.raises(packets.errors["too-many"], match="too-many") as raised:
        packets.pack([1, 2, 3, 4])
    assert (raised.typename, packets.calls[0]) == ("TooMany", {"call": "pack", "args": [[1, 2]]})
    for call, said in [
        (lambda: packets.pack([True, 2]), "no row"),
        (lambda: packets.pack(items=[1, 2]), "by position"),
        (lambda: packets.add_up(1, 2), "not on `add-up`"),
        (lambda: packets.pakc([]), "did you mean `pack`"),
        (lambda: packets({"items": []}), "a call is"),
    ]:
        with pytest.raises(UnexpectedCall, match=said):
            call()
    lines = symbolon("fake", ALIAS, input='{"call": "pack", "args": [[1, 2, 3, 4]]}\n').stdout
    assert json.loads(lines) == {"error": {"type": "TooMany", "message": "too-many"}}


CLASS = """\
class Packer:
    def __init__(self):
        self.seen = []

    def pack(self, items):
        self.seen += items
        if len(self.seen) != 2:
            raise ValueError("too-many: " + str(len(items)))
        return {"size": 2, "items": self.seen}

    async def addUp(self, first, second):
        return first + second
"""


@pytest.mark.parametrize(
    ("source", "impl"), [(MODULE, "impl.py"), (CLASS, "impl.py:Packer")], ids=["module", "class"]
)
def test_rows_are_run_and_prose_is_counted_as_not_run(symbolon, source, impl):
    write_files(symbolon.cwd, {"impl.py": source})
    report = symbolon.result("test", folder := write_document(symbolon), impl)
    assert (statuses(report["checks"]), report["not_run"]) == (["passed"] * 3, [HUGE])
    assert "1 row not run" in symbolon("test", folder, impl).stdout


def test_rows_are_run_against_a_javascript_module(symbolon, program):
    program("node")
    write_files(symbolon.cwd, {"impl.mjs": "export const addUp = (a, b) => a + b;"})
    report = symbolon.result("test", write_document(symbolon), "impl.mjs", status=1)
    assert statuses(report["checks"]) == ["failed", "failed", "passed"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("first + second", "first - second", "`the result` is -1, not 3"),
        ("raise TooManyError", "raise ValueError('too-many-more')", "raised ValueError"),
        ("> 3", "> 9", "did not raise too-many"),
        ("raise TooManyError", "raise SystemExit('too-many')", "no valid result"),
        ("def add_up", "def plus", "does not define the function `add_up`"),
    ],
)
def test_a_wrong_row_fails_with_a_command_that_repeats_it(symbolon, old, new, said):
    write_files(symbolon.cwd, {"impl.py": edited(old, new, MODULE)})
    checks = symbolon.result("test", write_document(symbolon), "impl.py", status=1)["checks"]
    (failed,) = (each for each in checks if each["status"] != "passed")
    assert said in failed["problems"][0]["message"]
    assert statuses(symbolon.result(*failed["repeat"].split()[1:], status=1)["checks"]) == ["failed"]


def test_a_row_that_never_ends_fails(symbolon, monkeypatch):
    monkeypatch.setattr("symbolon_registry.engine.calls.rows.ROW_LIMIT", TimeLimit(4, "for a row"))
    write_files(symbolon.cwd, {"impl.py": "import time\ndef pack(items): time.sleep(600)"})
    checks = symbolon.result("test", write_document(symbolon), "impl.py", "-k", "pack", status=1)["checks"]
    assert statuses(checks) == ["failed", "skipped"]


def test_a_document_with_nothing_to_run_never_passes(symbolon):
    publish(symbolon, INDEX.replace("| `pack(", "| like `pack(").replace("| `add-up(", "| like `add-up("))
    write_files(symbolon.cwd, {"impl.py": MODULE})
    assert symbolon.error("test", ALIAS, "impl.py")["code"] == "no_code"
    symbolon("add", ALIAS, "--impl", "impl.py")
    assert statuses(symbolon.result("build", status=1)["contracts"]) == ["error"]


def test_build_runs_the_parts_in_use(symbolon):
    publish(symbolon)
    write_files(symbolon.cwd, {"impl.py": WRONG_SUM})
    symbolon("add", ALIAS, "--impl", "impl.py")
    symbolon("build", status=1)
    symbolon("add", ALIAS, "--parts", "pack")
    (built,) = symbolon.result("build", "--junit", "report.xml")["contracts"]
    assert (statuses(built["checks"]), len(built["not_run"])) == (["passed"] * 2, 2)
    assert (symbolon.cwd / "report.xml").read_text().count("<skipped") == 2


def test_a_named_contract_is_pinned_and_its_part_is_held_to_it(symbolon):
    digest = symbolon.publish()
    publish(symbolon, naming("count-words", "acme/words@1", digest))
    write_files(symbolon.cwd, {"impl.py": MODULE + REFERENCE.replace("def run", "def count_words")})
    symbolon("add", ALIAS, "--parts", "pack")
    assert list(symbolon.pins()) == [ALIAS]
    symbolon("add", ALIAS, "--parts", "pack,count-words", "--impl", "impl.py")
    assert symbolon.pins()["acme/words@1"] == digest
    assert "names acme/words@1" in symbolon("remove", "acme/words").stderr
    names = [each["name"] for each in symbolon.result("build")["contracts"][0]["checks"]]
    assert "count-words/test_counts_what_was_joined" in names
    write_files(symbolon.cwd, {"impl.py": f"{MODULE}def count_words(text): return 1"})
    checks = symbolon.result("build", "-k", "count-words", status=1)["contracts"][0]["checks"]
    assert {each["name"].partition("/")[0] for each in checks} == {"count-words"}


def test_a_named_contract_must_have_the_digest_that_is_given(symbolon):
    symbolon.publish()
    publish(symbolon, naming("count-words", "acme/words@1", "sha256:" + "0" * 64))
    assert symbolon.error("add", ALIAS)["code"] == "wrong_contract"
    assert not (symbolon.cwd / "symbolon.lock").exists()


def test_a_document_uses_the_types_of_another(symbolon):
    digest = publish(symbolon, naming("count-words", "acme/words@1", symbolon.publish()))
    user = edited("### size", "### length", edited("type size", "type length"))
    publish(symbolon, naming("size", ALIAS, digest, "type", user), "acme/user@1")
    publish(symbolon, naming("sizes", ALIAS, digest, "type", user), "acme/user@2")
    assert symbolon.error("add", "acme/user@2")["hint"] == "did you mean `size`?"
    symbolon("add", "acme/user@1", "--parts", "pack")
    assert list(symbolon.pins()) == [ALIAS, "acme/user@1", "acme/words@1"]


def test_pytest_has_an_item_for_each_row_that_can_be_run(symbolon):
    publish(symbolon)
    write_files(symbolon.cwd, {"impl.py": WRONG_SUM})
    symbolon("add", ALIAS, "--impl", "impl.py")
    command = [sys.executable, "-m", "pytest", "--symbolon", "-q"]
    done = subprocess.run(
        command, cwd=symbolon.cwd, env=symbolon.environment(), capture_output=True, text=True
    )
    assert "1 failed, 2 passed" in done.stdout


def test_a_program_is_sent_what_the_fake_reads(symbolon):
    reply = "{'output': sum(request['args']) if request['call'] == 'add-up' else None}"
    source = f"import json, sys\nfor request in map(json.loads, sys.stdin): print(json.dumps({reply}))"
    write_files(symbolon.cwd, {"serve.py": source})
    report = symbolon.result("test", write_document(symbolon), "python serve.py", status=1)
    assert statuses(report["checks"]) == ["failed", "failed", "passed"]


@pytest.mark.parametrize(
    ("result", "status"),
    [("b'\\x1f\\0'", 0), ("[31, 0]", 0), ("'1F 00'", 0), ("b'\\x1f\\1'", 1), ("[31, False]", 1)],
)
def test_hex_digits_match_those_bytes(symbolon, result, status):
    write_files(symbolon.cwd, {"impl.py": f"def add_up(first, second): return {result}"})
    symbolon(
        "test", write_document(symbolon, edited("`3`", "`1F 00`")), "impl.py", "-k", "add-up", status=status
    )


def test_a_list_of_numbers_is_passed_as_bytes_where_the_code_asks_for_them(symbolon):
    source = edited("pack(items):", "pack(items: bytes):\n    items = list(b'' + items)", MODULE)
    write_files(symbolon.cwd, {"impl.py": source})
    symbolon("test", write_document(symbolon), "impl.py")


def test_only_markdown_becomes_a_document(symbolon):
    write_files(symbolon.cwd, {"impl.py": MODULE})
    error = symbolon.error("init", "acme/packets", "--document", "--from", "impl.py", status=2)
    assert (error["message"], (symbolon.cwd / "contracts").exists()) == ("impl.py is no Markdown file", False)


def test_doc_prints_a_tab_as_spaces(symbolon):
    folder = write_document(symbolon, edited("type size", "\ttype size"))
    assert "\n    type size" in symbolon("doc", folder).stdout


def test_an_editable_document_pins_what_it_names_and_says_how_to_call_it(symbolon):
    digest = symbolon.publish()
    by_keyword = "def count_words(text): return run({'text': text})"
    write_files(symbolon.cwd, {"impl.py": MODULE + REFERENCE + by_keyword})
    folder = write_document(symbolon, naming("count-words", "acme/words@1", digest))
    symbolon("add", "--editable", folder, "--impl", "impl.py")
    assert symbolon.pins()["acme/words@1"] == digest
    assert "try `--call" in symbolon.error("build")["hint"]
    symbolon("add", "--editable", folder, "--impl", "impl.py", "--call", "keywords")
    symbolon("build")


def test_rows_are_run_against_a_module_by_its_dotted_name(symbolon):
    write_files(symbolon.cwd, {"kit/__init__.py": "", "kit/packets.py": MODULE})
    folder = write_document(symbolon)
    assert statuses(symbolon.result("test", folder, "kit.packets")["checks"]) == ["passed"] * 3
    assert "kit.pakcets" in symbolon.error("test", folder, "kit.pakcets")["message"]
    assert symbolon.error("test", folder, "packets.py")["code"] == "not_found"


@pytest.mark.parametrize("kind", ["query", "type"])
def test_an_operation_is_not_borrowed_from_another_document(symbolon, kind):
    text = naming("add-up", ALIAS, publish(symbolon), kind, INDEX.replace("add-up", "plus"))
    publish(symbolon, text, "acme/user@1")
    assert "only a type" in symbolon.error("add", "acme/user")["message"]
    if kind == "query":
        write_files(symbolon.cwd, {"impl.py": MODULE})
        assert "only a type" in symbolon.error("test", "acme/user", "impl.py")["message"]


@pytest.mark.slow
def test_a_dry_run_vets_a_newly_named_contract_before_it_runs_it(symbolon, new_user):
    faulty = write_contract(symbolon.cwd)
    (faulty / "reference/impl.py").write_text("def run(input): return -1")
    write_document(symbolon)
    user = new_user("consumer")
    user("index", "add", "acme", symbolon.cwd)
    write_files(user.cwd, {"impl.py": MODULE + REFERENCE.replace("def run", "def count_words")})
    user("add", ALIAS, "--impl", "impl.py")
    digest = symbolon.result("digest", faulty)["digest"]
    write_document(symbolon, naming("count-words", "acme/words@1", digest), "acme/packets@2")
    (move,) = user.result("update", "--dry-run")["moves"]
    assert (move["implementation"]["checks"], move["implementation"]["status"]) == ([], "error")
    assert move["implementation"]["error"]["code"] == "invalid_contract"
