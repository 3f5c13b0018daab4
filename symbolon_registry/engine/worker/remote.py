"""The implementation as a worker sees it: a function whose calls go through the engine."""

import json
from collections.abc import Callable
from typing import Any

from symbolon_registry.engine.calls.loose_results import LooseResult
from symbolon_registry.engine.protocol import Breached, Exited, Raised, Reply, Request, Returned
from symbolon_registry.engine.worker import command_line
from symbolon_registry.engine.worker.exceptions import Breach, rebuild_exception
from symbolon_registry.engine.worker.folder import ContractFolder
from symbolon_registry.sandbox.refusals import with_cause

_LONGEST_PRINT = 4000


class RemoteFunction:
    def __init__(self, ask: Callable[[Request], Reply], folder: ContractFolder) -> None:
        self._ask = ask
        self._folder = folder
        self.on_print: Callable[[str], None] = lambda text: None
        self.last_printed = ""
        """The last line that a command line wrote to standard error, which `observe` may drop."""

    def __call__(self, value: Any) -> Any:
        reply = self._ask(Request(json.dumps(value)))
        self.on_print(reply.printed)
        match reply:
            case Returned():
                return (
                    reply.output if reply.meanings is None else LooseResult.of(reply.output, reply.meanings)
                )
            case Raised():
                raise rebuild_exception(reply)
            case Breached():
                raise Breach(reply.message)
            case Exited():
                self.on_print(reply.stderr[-_LONGEST_PRINT:])
                self.last_printed = with_cause(reply.stderr.strip().rpartition("\n")[2][:300], reply.stderr)
                return command_line.observe(self._folder, value, reply)
