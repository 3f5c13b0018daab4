"""`fake`: a stand-in for a contract, which answers from its examples or from its reference."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from symbolon_registry.admission import Admission
from symbolon_registry.contract.layout import REFERENCE
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.faking.answers import Answers
from symbolon_registry.faking.conventions import convention_named
from symbolon_registry.faking.documents import DocumentFake
from symbolon_registry.faking.examples import ExampleAnswers
from symbolon_registry.faking.fake import Fake
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.resolve import Located
from symbolon_registry.store.cache import Cache
from symbolon_registry.support.errors import NotFoundError, UsageError

OpenEngine = Callable[[], AbstractContextManager[LazyEngine]]


def fake(
    project: ProjectFolder,
    admission: Admission,
    open_engine: OpenEngine,
    located: Located,
    *,
    answers: str = "examples",
    call: str | None = None,
) -> Fake:
    """Make a fake that is called as `call` says.

    One that answers from the reference enters `open_engine` at once, and again in each forked child.
    """
    archive = located.archive
    if answers not in ("examples", "reference"):
        raise UsageError(f"a fake answers from `examples` or from the `reference`, not from `{answers}`")
    if answers == "reference" and REFERENCE not in archive.files:
        raise NotFoundError(f"{located.alias} has no reference", hint="its fake can answer from the examples")
    if not archive.kind.has_code:
        if call:
            raise UsageError(f"{located.alias} is a document, so its fake has a method for each part")
        return DocumentFake(archive, project.settings().parts.get(located.alias))
    convention = convention_named(call, archive)
    if answers == "examples":
        return Fake(ExampleAnswers(archive), convention)
    return Fake(_reference_answers(admission, open_engine, located, project.cache), convention)


def _reference_answers(
    admission: Admission, open_engine: OpenEngine, located: Located, cache: Cache
) -> Answers:
    # A replay needs none of the engine.
    from symbolon_registry.engine.calls.keeper import Keeper
    from symbolon_registry.engine.calls.loaded_code import LoadedCode
    from symbolon_registry.faking.checked import CheckedAnswers

    contract = admission.runnable(located)
    archive = contract.archive

    @contextmanager
    def start() -> Iterator[LoadedCode]:
        with (
            open_engine() as engine,
            engine.get(for_workers=False).loaded_reference(contract, cache) as reference,
        ):
            yield reference

    keeper = Keeper(start)
    return CheckedAnswers(archive, f"the reference of {located.alias}", keeper.call, keeper.close)
