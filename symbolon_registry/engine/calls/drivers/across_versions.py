"""Lets code that was written for one contract be held to another version of it, which `diff` needs."""

import json
from contextlib import suppress
from dataclasses import dataclass

from symbolon_registry.contract.schema_tree import SchemaNode
from symbolon_registry.contract.values import completed
from symbolon_registry.engine.calls.drivers.driver import BrokenCallError, Driver
from symbolon_registry.engine.calls.exceptions import Breach
from symbolon_registry.engine.calls.interface import Interface, ShapeError
from symbolon_registry.engine.hosts.python_host import READ_GAUGES
from symbolon_registry.engine.processes.process import KeepWaiting
from symbolon_registry.engine.protocol import Reply, Returned


@dataclass(frozen=True)
class AcrossVersions:
    """Gives the code its own version's defaults and, as a caller would, drops members that the spec lacks."""

    inner: Driver
    own: Interface
    own_schemas: tuple[SchemaNode, SchemaNode]
    """The `Input` and the `Output` that the code was written for."""
    spec_schemas: tuple[SchemaNode, SchemaNode]
    """Those that it is held to."""

    def start(self, keep_waiting: KeepWaiting) -> None:
        self.inner.start(keep_waiting)

    def call(self, input_json: str, keep_waiting: KeepWaiting) -> Reply:
        (own_input, own_output), (spec_input, spec_output) = self.own_schemas, self.spec_schemas
        value = json.loads(input_json)
        try:
            # An input that its own version refuses goes on as it is. The schemas' diff reports that.
            with suppress(ShapeError):
                value = completed(
                    value, self.own.input.with_defaults(spec_input.as_known_to(own_input, value))
                )
        except Breach as breach:
            raise BrokenCallError(str(breach)) from None
        mark = READ_GAUGES if input_json.startswith(READ_GAUGES) else ""
        reply = self.inner.call(mark + json.dumps(value), keep_waiting)
        if isinstance(reply, Returned):
            return Returned(own_output.as_known_to(spec_output, reply.output), trail=reply.trail)
        return reply

    def close(self) -> None:
        self.inner.close()
