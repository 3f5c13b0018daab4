"""From a project's binding to the code to run. `build`, `call` and `load` all come through here."""

from collections.abc import Iterator
from contextlib import contextmanager

from symbolon_registry.artifacts.names import Alias
from symbolon_registry.engine.grants import Access, Grants, Provenance
from symbolon_registry.engine.implementation import Calling, Implementation, parse_implementation
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.project.bindings import Binding
from symbolon_registry.project.consent import access_for
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.project.logins import with_saved_login
from symbolon_registry.running.own_code import own_grants


@contextmanager
def bound_code(
    project: ProjectFolder, engine: LazyEngine, alias: Alias, binding: Binding, typed: Access
) -> Iterator[tuple[Implementation, Grants]]:
    """Yield what a binding runs, and its grants. Its files and its interpreter last as long as the block.

    What the binding asks for is added to what the user `typed`. Raises if that has no consent.
    """
    if binding.use:
        from symbolon_registry.running.bound_offer import bound_offer  # It loads all that evidence needs.

        with bound_offer(project, engine, alias, binding.use, typed) as ready:
            yield ready
        return
    access = access_for(project, alias, binding, typed)
    calling = Calling(binding.call, tuple(binding.raises.items()))
    implementation = parse_implementation(
        with_saved_login(project, binding.impl), project.root, binding.call
    ).called_with(calling)
    with own_grants(project, engine, implementation, Provenance.NAMED, access) as grants:
        yield implementation, grants
