"""The implementation as a worker sees it: code whose calls go through the engine."""

from collections.abc import Callable

from symbolon_registry.engine.calls.renaming import Renames
from symbolon_registry.engine.hosts.python_host import READ_GAUGES
from symbolon_registry.engine.protocol import Exited, Raised, Reply, Request, Returned
from symbolon_registry.sandbox.refusals import with_cause

_LONGEST_PRINT = 4000


class RemoteCode:
    def __init__(self, ask: Callable[[Request], Reply], renames: Renames) -> None:
        self._ask = ask
        self.renames = renames
        self.on_print: Callable[[str], None] = lambda text: None
        self.last_printed = ""
        """The last line that a command line wrote to standard error, which observe.py may drop."""
        self.last_trail = ""
        self.reads_gauges = False
        """The trail is to hold the readings of gauges, and not the path."""

    def __call__(self, input_json: str) -> Reply:
        reply = self._ask(Request(READ_GAUGES + input_json if self.reads_gauges else input_json))
        self.last_trail = reply.trail if isinstance(reply, Returned | Raised) else ""
        self.on_print(reply.printed)
        if isinstance(reply, Exited):
            self.on_print(reply.stderr[-_LONGEST_PRINT:])
            self.last_printed = with_cause(reply.stderr.strip().rpartition("\n")[2][:300], reply.stderr)
        return reply
