"""The exceptions that pass through a property, and how to tell whose they are."""

from symbolon_registry.engine.calls.exceptions import rebuild_exception
from symbolon_registry.engine.hosts.python_host import class_names, qualified_name
from symbolon_registry.engine.protocol import Raised


class ShrinkableBreachError(Exception):
    """A breach in the form that Hypothesis takes for a failure, and shrinks."""


class PropertyFaultError(Exception):
    """The contract's own code is wrong."""


def blame_subject(error: BaseException) -> None:
    vars(error)["_from_subject"] = True


def came_from_subject(error: BaseException) -> bool:
    return "_from_subject" in vars(error)


def exception_for(raised: Raised) -> Exception:
    """Make the exception that a property gets for an implementation's refusal."""
    made = rebuild_exception(raised.names, raised.message)
    vars(made)["_raised"] = raised
    return made


def original_of(error: BaseException) -> Raised | None:
    """What the implementation reported, if `error` was made of that."""
    return vars(error).get("_raised")


def name_of(error: BaseException) -> str:
    if original := original_of(error):
        return qualified_name(original.module, original.type)
    return qualified_name(type(error).__module__, type(error).__name__)


def names_of(error: BaseException) -> list[str]:
    """Every class name by which an example's `raises` matches this exception."""
    original = original_of(error)
    return list(dict.fromkeys([*class_names(error), *(original.names if original else ())]))
