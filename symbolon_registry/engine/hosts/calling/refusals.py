"""Tells an exception with which the reference refuses an input from one with which it crashes.

This is the one rule: the engine's comparison and the properties that `init --from` writes both use it.
"""

from __future__ import annotations

import builtins
from collections import abc
from opcode import opmap

from .making import is_standard

ANY_EXCEPTION = "Exception"
SIGNS_OF_A_BUG = frozenset({"AttributeError", "ImportError", "NameError", "RecursionError", "ReferenceError"})
"""Exceptions of Python and JavaScript that come of a mistake in the code, and not of a bad input."""

# These may come from a `raise` too, but say that the code has no answer, not that the input is bad.
_NO_REFUSALS = SIGNS_OF_A_BUG | {"AssertionError", "NotImplementedError", "CallingError"}


def is_sign_of_a_bug(error: Exception) -> bool:
    return any(kind.__name__ in SIGNS_OF_A_BUG for kind in type(error).__mro__)


def refusal_in(error: Exception, named_by_examples: abc.Collection[str]) -> str | None:
    """Return the class that an example would demand for this refusal, or None if `error` is a crash."""
    names = [kind.__name__ for kind in type(error).__mro__ if kind not in Exception.__mro__]
    if "RecursionError" in names:
        return None
    if named := next((name for name in names if name in named_by_examples), None):
        return named
    if "ValueError" not in names and (_NO_REFUSALS.intersection(names) or not _is_raised_by_hand(error)):
        return None
    if ANY_EXCEPTION in named_by_examples:
        return ANY_EXCEPTION
    if "ValueError" in names:
        return "ValueError"
    return next((name for name in names if hasattr(builtins, name)), ANY_EXCEPTION)


def _is_raised_by_hand(error: Exception) -> bool:
    """Whether `error` began at a `raise` statement in the contract or a package, and not in Python itself."""
    origin = error.__traceback__
    while origin and origin.tb_next:
        origin = origin.tb_next
    if origin is None:
        return False
    module = str(origin.tb_frame.f_globals.get("__name__"))
    instruction = origin.tb_frame.f_code.co_code[origin.tb_lasti]
    return instruction == opmap["RAISE_VARARGS"] and not is_standard(module)
