"""Loads the user's code, and answers the questions of `engine/calls/probing.py` with a line of JSON each."""

from __future__ import annotations

import doctest
import functools
import importlib
import os
import socket
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

from ..calling import Target
from ..python_host import arrange_import_path, breach_in, describe_error, import_file, reply_for_target, serve
from .needs import needs_of
from .recorder import Recorder
from .signatures import describe

_LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
_CLOCKS = ("date.today", "datetime.today", "datetime.now", "datetime.utcnow")


class _Effects:
    """Notes what the code does besides computing, and keeps it from the network even without a sandbox."""

    def __init__(self) -> None:
        self.opened: set[str] = set()
        self.of_latest_call: dict[str, Any] = {}
        sys.addaudithook(self._audit)

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(details[0], (str, os.PathLike)):
            self.opened.add(os.path.abspath(details[0]))
        elif event in _LOOKUPS or (
            event == "socket.__new__" and details[1] in (socket.AF_INET, socket.AF_INET6)
        ):
            self.of_latest_call["tried_network"] = True
            raise PermissionError("a contract's reference has no network")

    def watch_clock(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call" and getattr(function, "__qualname__", None) in _CLOCKS:
            self.of_latest_call["clock"] = function.__qualname__


class _Questions:
    """A question names the method that answers it."""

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

    def effects(self) -> Any:
        """Say what the latest call did besides answering."""
        return self._effects.of_latest_call

    def reply_to(self, request: list[Any]) -> dict[str, Any]:
        question, *arguments = request
        if question == "call":
            return self._call(*arguments)
        try:
            return {"output": getattr(self, question)(*arguments)}
        except BaseException as error:
            return {"error": describe_error(error)}

    def _call(self, how: str, watches_clock: bool, value: Any) -> dict[str, Any]:
        """Reply as the host of an implementation would."""
        effects = self._effects.of_latest_call = {}
        sys.setprofile(self._effects.watch_clock if watches_clock else None)
        started = time.process_time()
        reply = reply_for_target(self._target, how, value)
        sys.setprofile(None)
        effects["seconds"] = time.process_time() - started
        effects["is_costly"] = reply == {"breach": breach_in(MemoryError())}
        return reply


def main() -> None:
    serve(_load)


def _load() -> tuple[None, Callable[[Any], dict[str, Any]]]:
    _, target, name, alias, *paths = sys.argv
    arrange_import_path(paths)
    sys.argv = [target]
    return None, _Questions(target, name, alias).reply_to
