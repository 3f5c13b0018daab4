"""Loads the user's code, and answers the questions of `engine/calls/probing.py` with a line of JSON each."""

from __future__ import annotations

import doctest
import functools
import importlib
import json
import os
import signal
import socket
import sys
import time
import traceback
from types import FrameType
from typing import Any

from ..calling import CallingError, Target, exception_name
from ..python_host import arrange_import_path, breach_in, import_file, json_breach, take_standard_streams
from .needs import needs_of
from .recorder import Recorder
from .signatures import describe

_LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
_CLOCKS = ("date.today", "datetime.today", "datetime.now", "datetime.utcnow")


class _Effects:
    """Notes what the code does besides computing, and keeps it from the network even without a sandbox."""

    def __init__(self) -> None:
        self.opened: set[str] = set()
        self.tried_network = False
        self.clock: str | None = None
        sys.addaudithook(self._audit)

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(details[0], (str, os.PathLike)):
            self.opened.add(os.path.abspath(details[0]))
        elif event in _LOOKUPS or (
            event == "socket.__new__" and details[1] in (socket.AF_INET, socket.AF_INET6)
        ):
            self.tried_network = True
            raise PermissionError("a contract's reference has no network")

    def watch_clock(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call" and getattr(function, "__qualname__", None) in _CLOCKS:
            self.clock = function.__qualname__


class _Questions:
    """Each public method answers the question of its name."""

    def __init__(self, target: str, name: str, alias: str) -> None:
        self._preloaded, self._effects = set(sys.modules), _Effects()
        self._module = (
            import_file(target, alias) if os.path.isabs(target) else importlib.import_module(target)
        )
        *outer, last = name.split(".")
        self._holder = functools.reduce(getattr, outer, self._module)
        self._found = getattr(self._holder, last)
        self._target = Target.find(self._module, name)

    def describe(self) -> Any:
        return {**describe(self._found, self._holder), "module": self._module.__name__}

    def needs(self) -> Any:
        return needs_of(self._module, self._preloaded, self._effects.opened)

    def doctests(self, watched: dict[str, Any]) -> Any:
        """Run the doctests of the code and of its module's docstring, and return the recorder's events."""
        package = self._module.__name__.partition(".")[0]  # Doctests often use it without an import.
        names = {package: sys.modules[package], **vars(self._module)}
        tests = doctest.DocTestFinder().find(self._found, "", module=False, globs=names)
        tests += doctest.DocTestFinder(recurse=False).find(self._module, globs=names)
        events: list[Any] = []
        Recorder(watched, events.append).start()
        for test in tests:
            doctest.DocTestRunner().run(test, out=lambda text: None)
        sys.setprofile(None)
        return events

    def call(self, how: str, value: Any, watches_clock: bool) -> Any:
        self._effects.tried_network, self._effects.clock = False, None
        sys.setprofile(self._effects.watch_clock if watches_clock else None)
        started = time.process_time()
        reply = self._outcome(how, value)
        sys.setprofile(None)
        effects = {"tried_network": self._effects.tried_network, "clock": self._effects.clock}
        return {**reply, **effects, "seconds": time.process_time() - started}

    def _outcome(self, how: str, value: Any) -> dict[str, Any]:
        try:
            result = self._target.call(how, value)
        except (CallingError, ImportError) as error:
            return {"fault": str(error)[:300]}
        except BaseException as error:
            if breach := breach_in(error):
                return {"fault": breach, "is_costly": isinstance(error, MemoryError)}
            message = " ".join(f"{type(error).__name__}: {error}".encode(errors="replace").decode().split())
            return {
                "raises": exception_name(error),
                "message": message[:200],
                "is_costly": isinstance(error, RecursionError),
            }
        breach = json_breach(result)
        return {"fault": breach} if breach else {"result": result}


def main() -> None:
    requests, replies = take_standard_streams()
    _, target, name, alias, *paths = sys.argv
    arrange_import_path(paths)
    sys.argv = [target]
    questions = None
    for line in requests:
        question, seconds, arguments = json.loads(line)
        try:
            questions = questions or _Questions(target, name, alias)
            _limit_cpu(seconds)
            reply = {"answer": getattr(questions, question)(*arguments)}
        except BaseException as error:
            reply = {"error": traceback.format_exception_only(type(error), error)[-1].strip()}
        _limit_cpu(0)
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.flush()


def _limit_cpu(seconds: float) -> None:
    """Have the system end this process after so much CPU time, even inside C code."""
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, seconds)
