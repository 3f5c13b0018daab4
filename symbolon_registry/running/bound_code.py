"""From a project's binding to the code to run. `build`, `call` and `load` all come through here."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from symbolon_registry.artifacts.names import Alias
from symbolon_registry.engine.implementation import Calling, Implementation, RunOptions, parse_implementation
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.project.bindings import Binding
from symbolon_registry.project.consent import options_for
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.running.spec import own_python


@contextmanager
def bound_code(
    project: ProjectFolder, engine: LazyEngine, alias: Alias, binding: Binding, typed: RunOptions
) -> Iterator[tuple[Implementation, RunOptions]]:
    """Yield what a binding runs, and its options. Its files and its interpreter last as long as the block.

    The binding's options are added to those that the user `typed`. Raises for one that has no consent.
    An offer gets no option but those for the spec.
    """
    if binding.use:
        from symbolon_registry.running.bound_offer import bound_offer  # It loads all that evidence needs.

        with bound_offer(project, engine, alias, binding.use, typed) as ready:
            yield ready
        return
    options = options_for(project, alias, binding, typed)
    implementation = parse_implementation(binding.impl, project.root)
    calling = implementation.called_with(Calling(binding.call, tuple(binding.raises.items())))
    with own_python(engine, implementation, options) as python:
        yield replace(implementation, calling=calling), replace(options, python=python)
