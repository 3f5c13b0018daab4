"""Calls an implementation for a program that uses it, and does what a worker does around a call in a test.

That is to fit a result to `Output`, and to run the contract's own code where a call needs it: schema.py for a
default that a factory makes, and observe.py for a command line. That code has a confined process of its own.
"""

import builtins
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from symbolon_registry.contract.checking import SchemaCheck
from symbolon_registry.contract.layout import MODELS, OBSERVE
from symbolon_registry.contract.values import completed
from symbolon_registry.engine.calls.drivers.driver import BrokenCallError, Caller, Driver
from symbolon_registry.engine.calls.drivers.other_reference import importing_from
from symbolon_registry.engine.calls.drivers.program import Surroundings
from symbolon_registry.engine.calls.drivers.python import python_driver
from symbolon_registry.engine.calls.drivers.renaming import counted_as
from symbolon_registry.engine.calls.loose_results import LooseResult
from symbolon_registry.engine.grants import Grants
from symbolon_registry.engine.implementation import Implementation
from symbolon_registry.engine.processes.pool import Pool
from symbolon_registry.engine.processes.process import KeepWaiting
from symbolon_registry.engine.protocol import Breached, Exited, Raised, Reply, Returned

_ASSISTANT = """\
import json

def run(request):
    if "result" in request:
        from observe import observe
        return observe(request["input"], request["result"])
    from schema import Input
    return Input.model_validate_json(json.dumps(request["input"])).model_dump(mode="json", by_alias=True)
"""


def assistant_driver(
    folder: Path, packages: Sequence[Path], label: str, pool: Pool, confined: bool
) -> Driver:
    """Serve schema.py and observe.py of the contract that is unpacked in `folder`."""
    file = folder / "_assistant.py"
    file.write_text(importing_from(packages) + _ASSISTANT, "utf-8")
    grants = Grants.for_contract_code(packages)
    return python_driver(
        Surroundings(Implementation(label, folder, str(file)), grants, pool, confined), "run"
    )()


class InUseDriver:
    """Never replies with `Exited`, nor with meanings. The `assistant` starts only if a call needs it."""

    def __init__(
        self, inner: Driver, assistant: Driver, files: Mapping[str, bytes], renames: Sequence[tuple[str, str]]
    ) -> None:
        self._inner = inner
        self._assistant = Caller(assistant)
        self._renames = renames
        self._inputs, self._outputs = SchemaCheck(files, "Input"), SchemaCheck(files, "Output")
        self._has_factory = b"default_factory" in files.get(MODELS, b"")
        self._has_observer = OBSERVE in files

    def start(self, keep_waiting: KeepWaiting) -> None:
        self._inner.start(keep_waiting)
        if self._has_factory:  # So that no call has to wait for pydantic's import.
            self._assistant.call('{"input": null}', keep_waiting)

    def call(self, input_json: str, keep_waiting: KeepWaiting) -> Reply:
        if self._has_factory:
            input_json = self._completed(input_json, keep_waiting)
        reply = self._inner.call(input_json, keep_waiting)
        if isinstance(reply, Returned):
            return reply if reply.meanings is None else self._fitted(reply)
        if isinstance(reply, Exited):
            return self._observed(input_json, reply, keep_waiting)
        return self._renamed(reply) if isinstance(reply, Raised) else reply

    def close(self) -> None:
        try:
            self._inner.close()
        finally:
            self._assistant.close()

    def _completed(self, input_json: str, keep_waiting: KeepWaiting) -> str:
        """An input that the model refuses goes on as it is, as it does to a fake's reference."""
        if not self._inputs.may_lack_members(value := json.loads(input_json)):
            return input_json
        reply = self._ask({"input": value}, keep_waiting)
        return json.dumps(completed(value, reply.output)) if isinstance(reply, Returned) else input_json

    def _fitted(self, reply: Returned) -> Returned:
        result = LooseResult.of(reply.output, reply.meanings or ())
        return Returned(result.plain(result.fitted(self._outputs, None)), reply.printed)

    def _observed(self, input_json: str, exited: Exited, keep_waiting: KeepWaiting) -> Reply:
        result = {name: getattr(exited, name) for name in ("exit_code", "stdout", "stderr", "files")}
        if not self._has_observer:
            return Returned(result, exited.stderr)
        reply = self._ask({"input": json.loads(input_json), "result": result}, keep_waiting)
        if isinstance(reply, Returned):
            return Returned(reply.output, exited.stderr)
        return Breached(f"gave a result that {OBSERVE} could not read: {reply}", exited.stderr)

    def _renamed(self, raised: Raised) -> Raised:
        """Raise what the contract calls it, so that callers need not know which implementation they have."""
        if not (ours := counted_as([raised.type, *raised.bases], self._renames)):
            return raised
        name = ours[0].rpartition(".")[2]
        return replace(raised, type=name, bases=ours[1:] if hasattr(builtins, name) else raised.bases)

    def _ask(self, request: dict[str, Any], keep_waiting: KeepWaiting) -> Reply:
        if isinstance(reply := self._assistant.call(json.dumps(request), keep_waiting), Breached):
            raise BrokenCallError(f"could not be called: the contract's own code {reply.message}")
        return reply
