import json

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.evidence.canaries import Canary
from tests.support import EXAMPLES, PROPERTIES, REFERENCE, contract_files


def test_the_builders_copy_has_no_code_of_the_reference():
    notes = [
        "rules out a slip at reference/impl.py:2, where `hidden(1)` becomes `hidden(2)`",
        "the author's own",
    ]
    lines = (
        json.dumps({"input": {"text": f"t{n}"}, "output": {"words": 1}, "note": notes[n]}) for n in (0, 1)
    )
    files = {
        "examples.jsonl": EXAMPLES + "\n".join(lines),
        "reference/impl.py": f"import core, shared\n{REFERENCE}",
        "properties.py": f"import shared\n{PROPERTIES}",
        "core.py": "def hidden(n): pass",
        "shared.py": "",
    }
    texts = contract_files(files=files)
    archive = Archive.pack(
        {path: each if isinstance(each, bytes) else each.encode() for path, each in texts.items()}
    )
    copy = next(Canary.candidates(archive)).builders_copy(archive)
    assert b"hidden" not in copy.body
    assert b"the author's own" in copy.body
    assert "shared.py" in copy.files
