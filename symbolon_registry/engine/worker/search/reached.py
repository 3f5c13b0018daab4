"""Counts the lines of the reference that some inputs have reached."""

from collections.abc import Collection
from inspect import CO_OPTIMIZED

from symbolon_registry.engine.hosts.python_tracing import LINE_BITS
from symbolon_registry.engine.search_protocol import LinesReached
from symbolon_registry.engine.worker.search.oracle import Oracle


def lines_reached(oracle: Oracle, places: Collection[int]) -> LinesReached:
    """The lines that count are those of each function that ran, and of each that one of those names.

    So the rest of a large package is left out, and so is what runs on import.
    """
    tracer, reached = oracle.reference.tracer, 0
    lines: dict[str, set[int]] = {}
    for code in tracer.functions:
        if code.co_flags & CO_OPTIMIZED:
            own = {line for _, _, line in code.co_lines() if line}
            lines.setdefault(code.co_filename, set()).update(own - {code.co_firstlineno} or own)
    missed: dict[str, list[int]] = {}
    for number, path in enumerate(tracer.files):
        if file := oracle.loader.file_of(path):
            left = sorted(line for line in lines.get(path, ()) if (number << LINE_BITS) + line not in places)
            reached += len(lines.get(path, ())) - len(left)
            missed |= {file: left} if left else {}
    return LinesReached(reached + sum(map(len, missed.values())), reached, dict(sorted(missed.items())))
