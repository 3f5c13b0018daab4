"""Tells an exception with which the reference refuses an input from one with which it crashes."""

import builtins
import sys
from collections.abc import Collection
from opcode import opmap

from symbolon_registry.engine.judge.differences import ANY_EXCEPTION, SIGNS_OF_A_BUG
from symbolon_registry.engine.worker.exceptions import names_of

# These may come from a `raise` too, but say that the code has no answer, not that the input is bad.
_NO_REFUSALS = SIGNS_OF_A_BUG | {"AssertionError", "NotImplementedError", "CallingError"}


def refusal_in(error: Exception, named_by_examples: Collection[str]) -> str | None:
    """Return the class that an example would demand for this refusal, or None if `error` is a crash."""
    names = [name for name in names_of(error) if name not in (ANY_EXCEPTION, "BaseException")]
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
    module = str(origin.tb_frame.f_globals.get("__name__")).partition(".")[0]
    instruction = origin.tb_frame.f_code.co_code[origin.tb_lasti]
    return instruction == opmap["RAISE_VARARGS"] and module not in sys.stdlib_module_names
