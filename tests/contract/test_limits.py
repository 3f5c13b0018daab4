"""Each limit from both sides, in a process whose memory and CPU time are capped."""

import json
import resource
from functools import partial

import pytest

from symbolon_registry.resolve import Candidate
from tests.support import (
    EXAMPLES,
    SCHEMA,
    changed,
    contract,
    contract_files,
    with_models,
    write_contract,
    write_files,
)

MIB = 1 << 20
SIZE = sum(map(len, contract_files().values()))


def caps():
    for kind, most in ((resource.RLIMIT_DATA, 1536 * MIB), (resource.RLIMIT_CPU, 60)):
        resource.setrlimit(kind, (most, most))


def with_value(text):
    line = '{"input": {"text": "a", "any": ' + text + '}, "output": {"words": 1}}\n'
    return with_models(SCHEMA.replace("text: str", "text: str\n    any: object = None")) | {
        "examples.jsonl": EXAMPLES + line
    }


def expanded(past):
    line = '{"input": {"text": {"$text": "a"}}, "output": {"words": 1}}\n'
    return {"fixtures/a": "a" * (MIB - 1024), "examples.jsonl": EXAMPLES + line * (63 + past)}


LIMITS = {
    "64 MiB": lambda past: {"big": bytes(64 * MIB - SIZE + past)},
    "fixtures expanded": expanded,
    "10,000 files": lambda past: {
        f"many/{number}": "" for number in range(10_000 - len(contract_files()) + past)
    },
    "240 bytes": lambda past: {"é" * 100 + "/" + "a" * (39 + past): ""},
    "100 levels": lambda past: with_value("[" * (98 + past) + "]" * (98 + past)),
    "4,300 digits": lambda past: with_value("9" * (4300 + past)),
    "3600": lambda past: changed("symbolon.toml", "= 60", f"= {3600 + past}"),
}


@pytest.mark.parametrize("past", [0, 1])
@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.slow
def test_a_contract(symbolon, limit, past):
    folder = write_contract(symbolon.cwd, files=LIMITS[limit](past))
    outcome = symbolon.spawned("validate", folder, status=past, preexec_fn=caps)
    assert (limit if past else "Valid") in outcome.text


@pytest.mark.slow
@pytest.mark.shared_verdicts
def test_an_index_document(symbolon):
    symbolon.publish()
    path, capped = symbolon.home / "local/index/acme/words.json", partial(symbolon.spawned, preexec_fn=caps)
    path.write_bytes(path.read_bytes().ljust(32 * MIB))
    capped("add", "acme/words")
    path.write_bytes(path.read_bytes() + b" ")
    assert "32 MiB" in capped("add", "acme/words", status=1).stderr


def test_a_bundle_of_4_gib_is_read_in_pieces(symbolon):
    """A sparse file, whose first archive is whole and whose second is not."""
    archive = contract()
    entries = [{"digest": archive.digest, "size": len(archive.body)}]
    entries += [{"digest": f"sha256:{number:064}", "size": 64 * MIB} for number in range(64)]
    entries[-1]["size"] -= MIB + len(archive.body)
    header = json.dumps({"format": "symbolon.bundle/1", "contracts": [], "archives": entries}).ljust(MIB - 1)
    write_files(symbolon.cwd, {"bundle": f"{header}\n".encode() + archive.body})
    for size, said in ((4096 * MIB, "in place of sha256:000"), (4096 * MIB + 1, "4 GiB")):
        with (symbolon.cwd / "bundle").open("ab") as file:
            file.truncate(size)
        assert said in symbolon.spawned("bundle", "import", "bundle", status=1, preexec_fn=caps).stderr


@pytest.mark.slow
def test_a_workers_memory_and_output(engine):
    def is_valid(code):
        return engine.vet(
            Candidate(contract(files=changed("reference/impl.py", "def run", f"{code}\ndef run")), own=True)
        ).ok

    assert is_valid("import mmap; kept = mmap.mmap(-1, 1800 << 20, mmap.MAP_PRIVATE)")
    assert not is_valid("import mmap; kept = mmap.mmap(-1, 2048 << 20, mmap.MAP_PRIVATE)")
    assert is_valid("print('x' * (8 << 20))")
