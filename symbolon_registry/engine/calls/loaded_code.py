"""What `call`, `load` and a fake hold for as long as they make calls."""

from typing import Any

from symbolon_registry.engine.calls.interface import Interface
from symbolon_registry.engine.calls.pipeline import Answered, Pipeline
from symbolon_registry.engine.calls.renaming import Renames
from symbolon_registry.engine.calls.resident import Resident
from symbolon_registry.engine.protocol import Raised


class LoadedCode:
    """Code that stays loaded in its confined process, behind the pipeline of its contract."""

    def __init__(self, code: Resident, interface: Interface, worker: Resident, renames: Renames) -> None:
        self._code = code
        self._worker = worker
        self._pipeline = Pipeline(code.call, interface, renames)

    def start(self) -> None:
        """Start the code ahead of the first call. Raises a SymbolonError if it cannot be run."""
        self._code.start()

    def call(self, value: Any) -> Answered | Raised:
        """Do as `Pipeline.call` does, and fill in the output's defaults, as a property sees them."""
        if isinstance(answer := self._pipeline.call(value), Raised):
            return answer
        output = self._pipeline.interface.output.with_defaults(answer.output, answer.parsed)
        return answer if output is answer.output else answer._replace(output=output)

    def give_up(self) -> None:
        """Have the call that is under way, and all later ones, end as closed. This never waits."""
        self._code.give_up()
        self._worker.give_up()
