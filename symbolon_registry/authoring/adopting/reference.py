"""Writes `reference/`: a copy of the code and of the user's modules that it needs, with an entrypoint."""

import sys
from collections.abc import Mapping
from pathlib import Path

from symbolon_registry.artifacts.paths import is_skipped
from symbolon_registry.authoring.adopting.parameters import CannotAdoptError
from symbolon_registry.authoring.adopting.source_text import identifier, literal
from symbolon_registry.contract.layout import CALLING, REFERENCE
from symbolon_registry.engine.calls.probing import CodeNeeds
from symbolon_registry.engine.hosts import calling

_FOLDER = REFERENCE.partition("/")[0]
_CONTRACTS_OWN = ("impl", "mutants", "observe", "properties", "reference", "schema")

_ENTRYPOINT = '''\
"""The reference: `{module}.{name}` as it was when this contract was made."""

import sys
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))  # The copy here comes before any that is installed.

from symbolon_calling import Target, adapt

run = adapt(Target.find(import_module({quoted_module}), {quoted_name}), {how}{member})
'''


def name_for_copy(file: Path) -> str:
    """Choose the name under which a lone Python file is imported, both when probed and in the reference."""
    is_free = identifier(file.stem, {*_CONTRACTS_OWN, *sys.stdlib_module_names}) == file.stem
    return file.stem if is_free else "original"


def reference_files(
    needs: CodeNeeds, module: str, name: str, how: str, member: str | None
) -> dict[str, bytes]:
    entrypoint = _ENTRYPOINT.format(
        module=module,
        name=name,
        quoted_module=literal(module),
        quoted_name=literal(name),
        how=literal(how),
        member=f", member={literal(member)}" if member else "",
    )
    files = {REFERENCE: entrypoint.encode(), **_calling_files()}
    for path, content in needs.files.items():
        _require_fit(path)
        files[f"{_FOLDER}/{path}"] = content
    return {
        path: content if b"\0" in content else content.replace(b"\r\n", b"\n")
        for path, content in files.items()
    }


def is_glue(path: str, files: Mapping[str, bytes]) -> bool:
    """Whether a file of a generated reference only calls the author's code, and so is no place for a slip."""
    if path == REFERENCE:
        return b"\ndef " not in files[path] and any(each.startswith(CALLING) for each in files)
    return path.startswith(CALLING)


def _calling_files() -> dict[str, bytes]:
    return {
        f"{CALLING}/{file.name}": file.read_bytes() for file in Path(calling.__file__).parent.glob("*.py")
    }


def _require_fit(path: str) -> None:
    top = path.partition("/")[0].removesuffix(".py")
    if path.endswith(".py") and top in _CONTRACTS_OWN:
        hint = "rename it, or move it into a package"
        raise CannotAdoptError(f"the code needs {path}, and a contract has its own module `{top}`", hint=hint)
    if path.endswith((".so", ".pyd")) or any(is_skipped(part, folder=False) for part in path.split("/")):
        hint = "name a function that does without it"
        raise CannotAdoptError(f"the code needs {path}, which a contract cannot hold", hint=hint)
