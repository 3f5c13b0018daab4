"""Makes an implementation's exceptions count as others, for `--raises THEIRS=OURS`, in any language."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from symbolon_registry.engine.calls.drivers.driver import Driver
from symbolon_registry.engine.processes.process import KeepWaiting
from symbolon_registry.engine.protocol import Raised, Reply, Returned


@dataclass(frozen=True)
class RenamingDriver:
    inner: Driver
    renames: Sequence[tuple[str, str]]

    def start(self, keep_waiting: KeepWaiting) -> None:
        self.inner.start(keep_waiting)

    def call(self, input_json: str, keep_waiting: KeepWaiting) -> Reply:
        reply = self.inner.call(input_json, keep_waiting)
        if isinstance(reply, Raised):
            return replace(reply, bases=[*counted_as([reply.type, *reply.bases], self.renames), *reply.bases])
        if isinstance(reply, Returned) and '"steps"' in input_json:
            return self._with_steps_renamed(reply)
        return reply

    def close(self) -> None:
        self.inner.close()

    def _with_steps_renamed(self, reply: Returned) -> Returned:
        """Rename what each step raised. A host lists the bases too, in the meaning of the step's `raises`."""
        output, kinds = deepcopy(reply.output), {tuple(path): kind for path, kind in reply.meanings or ()}
        for place, result in enumerate(_results_in(output)):
            if isinstance(result, dict) and isinstance(result.get("raises"), str):
                path = ("results", place, "raises")
                names = kinds[path].split()[1:] if path in kinds else [result["raises"]]
                if ours := counted_as(names, self.renames):
                    result["raises"], kinds[path] = ours[0], " ".join(["exception", *ours, *names])
        meanings = None if reply.meanings is None else [(list(path), kind) for path, kind in kinds.items()]
        return replace(reply, output=output, meanings=meanings)


def counted_as(names: Iterable[str], renames: Sequence[tuple[str, str]]) -> list[str]:
    """List the exceptions that one with these class names counts as."""
    return [ours for name in names for theirs, ours in renames if _is_named(name, theirs)]


def _is_named(name: str, typed: str) -> bool:
    """Users know `yaml.error.YAMLError` as `yaml.YAMLError`, and `_csv.Error` as `csv.Error`."""
    first, *others = name.split(".")
    return typed == name or (bool(others) and typed == f"{first.lstrip('_')}.{others[-1]}")


def _results_in(output: Any) -> list[Any]:
    results = output.get("results") if isinstance(output, dict) else None
    return results if isinstance(results, list) else []
