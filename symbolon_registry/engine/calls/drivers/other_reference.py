"""Calls one contract's reference as an implementation of another contract, which `diff` needs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.contract.layout import MODELS, REFERENCE
from symbolon_registry.contract.schemas import Schema, as_known_to, read_schema, with_defaults
from symbolon_registry.engine.calls.drivers.driver import Driver, NewDriver
from symbolon_registry.engine.calls.drivers.program import Surroundings
from symbolon_registry.engine.calls.drivers.python import python_driver
from symbolon_registry.engine.grants import Grants
from symbolon_registry.engine.implementation import Implementation
from symbolon_registry.engine.processes.pool import Pool
from symbolon_registry.engine.processes.process import KeepWaiting
from symbolon_registry.engine.protocol import Reply, Returned
from symbolon_registry.engine.terms import Terms

_WITH_PACKAGES = """\
import site, sys
installed = [at for at, path in enumerate(sys.path) if path.endswith("-packages")]
sys.path.insert(min(installed, default=len(sys.path)), {folder!r})
site.addsitedir({folder!r})
"""
_AS_IT_IS = """\
import os, sys
sys.path.insert(0, os.path.abspath("reference"))
from impl import {function}
"""
# A default from a factory is in no JSON Schema, so only the model can fill it in.
_THROUGH_THE_MODEL = """\
import contextlib, json, os, sys
from schema import Input

sys.path.insert(0, os.path.abspath("reference"))
import impl

def filled(value, full):
    if isinstance(value, dict) and isinstance(full, dict):
        return full | {{key: filled(item, full.get(key)) for key, item in value.items()}}
    if isinstance(value, list) and isinstance(full, list) and len(value) == len(full):
        return list(map(filled, value, full))
    return value

def {function}(value):
    with contextlib.suppress(ValueError):
        model = Input.model_validate_json(json.dumps(value))
        value = filled(value, model.model_dump(mode="json", by_alias=True))
    return impl.{function}(value)
"""


@dataclass(frozen=True)
class OtherReferenceDriver:
    """Gives the reference its own defaults and, as a caller would, drops members that the spec lacks."""

    inner: Driver
    own_input: Schema
    own_output: Schema
    expected_output: Schema

    def start(self, keep_waiting: KeepWaiting) -> None:
        self.inner.start(keep_waiting)

    def call(self, input_json: str, keep_waiting: KeepWaiting) -> Reply:
        value = with_defaults(json.loads(input_json), self.own_input, self.own_input)
        reply = self.inner.call(json.dumps(value), keep_waiting)
        if isinstance(reply, Returned):
            return Returned(as_known_to(reply.output, self.own_output, self.expected_output))
        return reply

    def close(self) -> None:
        self.inner.close()


def importing_from(packages: Sequence[Path]) -> str:
    """Write the first lines of a script that needs a contract's packages."""
    return "".join(_WITH_PACKAGES.format(folder=str(each)) for each in packages)


def other_reference_driver(
    own: Archive, folder: Path, packages: list[Path], spec: Archive, label: str, pool: Pool, confined: bool
) -> NewDriver:
    """`own`, whose reference is to be held to `spec`, is unpacked in `folder` and imports from `packages`."""
    function = Terms.read(own.files).settings["function"]
    file, has_factory = folder / REFERENCE, b"default_factory" in own.files.get(MODELS, b"")
    if has_factory or packages:
        file = folder / "_other_reference.py"
        body = _THROUGH_THE_MODEL if has_factory else _AS_IT_IS
        file.write_text(importing_from(packages) + body.format(function=function), "utf-8")
    implementation = Implementation(label, folder, str(file))
    grants = Grants.for_contract_code(packages)
    inner = python_driver(Surroundings(implementation, grants, pool, confined), function)
    inputs, outputs = read_schema(own.files, "Input"), read_schema(own.files, "Output")
    expected = read_schema(spec.files, "Output")
    return lambda: OtherReferenceDriver(inner(), inputs, outputs, expected)
