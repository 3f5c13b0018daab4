"""The exceptions that pass through a property, and how to tell whose they are."""

import sys
from functools import cache

from symbolon_registry.engine.hosts.python_host import class_names, qualified_name
from symbolon_registry.engine.protocol import Raised


class Breach(BaseException):
    """The subject broke the calling convention. It is no `Exception`, so that no property swallows it."""

    def __init__(self, message: str, cause: BaseException | None = None, *, gist: str = "") -> None:
        super().__init__(message)
        self.gist = gist or message
        """The message without what differs from one input to the next."""
        self.cause = cause


class ShrinkableBreachError(Exception):
    """A breach in the form that Hypothesis takes for a failure, and shrinks."""


class PropertyFaultError(Exception):
    """The contract's own code is wrong."""


def blame_subject(error: BaseException) -> None:
    vars(error)["_from_subject"] = True


def came_from_subject(error: BaseException) -> bool:
    return "_from_subject" in vars(error)


def rebuild_exception(raised: Raised) -> Exception:
    """Make an exception like one raised in another process, which `except` of a standard base catches."""
    made = _class_named(raised.module, raised.type, *raised.bases)()
    made.args = (raised.message,)
    vars(made)["_raised"] = raised
    return made


def original_of(error: BaseException) -> Raised | None:
    """What the implementation reported, if `error` was rebuilt from that."""
    return vars(error).get("_raised")


def name_of(error: BaseException) -> str:
    return qualified_name(type(error).__module__, type(error).__name__)


def names_of(error: BaseException) -> list[str]:
    """Every class name by which an example's `raises` matches this exception."""
    original = original_of(error)
    return list(dict.fromkeys([*class_names(error), *(original.bases if original else ())]))


@cache
def _class_named(module: str, *names: str) -> type[Exception]:
    """Make a class with the first name, and the others as bases as far as they are standard classes.

    It is cached because Hypothesis shrinks only within one class of failure.
    """
    known = [_standard_class(name) for name in names]
    kinds = [kind for kind in known if isinstance(kind, type) and issubclass(kind, Exception)]
    kinds = list(dict.fromkeys([*(kind for kind in kinds if kind is not ExceptionGroup), Exception]))
    bases = tuple(kind for kind in kinds if not any(kind in other.__mro__[1:] for other in kinds))
    members = {"__module__": module, "__init__": lambda self: None, "__str__": lambda self: self.args[0]}
    try:
        return type(names[0], bases, members)
    except TypeError:
        return type(names[0], bases[:1], members)


def _standard_class(name: str) -> object:
    """Look a name up among the built-ins or, if it is dotted, in a loaded module of the standard library."""
    module, _, own = name.rpartition(".")
    if (module or "builtins").partition(".")[0] not in sys.stdlib_module_names:
        return None
    return getattr(sys.modules.get(module or "builtins"), own, None)
