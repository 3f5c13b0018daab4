"""The pytest plugin. Every run of pytest loads it, so it imports nothing until it is used."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from symbolon_registry.faking.fake import Fake


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("symbolon").addoption
    add("--symbolon", action="store_true", help="also test each bound contract's examples and properties")
    add("--symbolon-python", metavar="PYTHON", action="append", default=[], help="run them with this Python")
    add("--symbolon-pass-env", metavar="NAME", action="append", default=[], help="give them this variable")
    add("--symbolon-allow-read", metavar="PATH", action="append", default=[], help="let them read this too")
    add("--symbolon-allow-network", action="store_true", help="let them use the network")
    add("--symbolon-no-compare", action="store_true", help="do not compare your own code with the reference")


def pytest_configure(config: pytest.Config) -> None:
    if len(pythons := dict.fromkeys(config.getoption("symbolon_python"))) > 1:
        raise pytest.UsageError(f"--symbolon-python takes one value, and was given {' and '.join(pythons)}")
    if config.getoption("symbolon"):
        from symbolon_registry.testing.items import ProjectPlugin

        config.pluginmanager.register(ProjectPlugin(config))


@pytest.fixture
def contract_fake(request: pytest.FixtureRequest) -> Iterator[Callable[..., Fake]]:
    """Makes a fake of a contract that the test's project pins, and closes it when the test ends.

    It takes what `symbolon_registry.testing.fake` does: `contract_fake("core/date-parse")`.
    """
    from symbolon_registry.ops.pins import nearest_project
    from symbolon_registry.testing.fakes import fake

    defaults: dict[str, Any] = {"project": nearest_project(request.path.parent)}
    with ExitStack() as stack:
        yield lambda name, **options: stack.enter_context(fake(name, **defaults | options))
