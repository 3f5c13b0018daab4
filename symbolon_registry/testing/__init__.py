"""Stand-ins for contracts, for the tests of code that calls them."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symbolon_registry.faking.answers import UnexpectedCall
    from symbolon_registry.faking.fake import Fake
    from symbolon_registry.testing.fakes import fake

__all__ = ["Fake", "UnexpectedCall", "fake"]


def __getattr__(name: str) -> Any:
    """Load the names on first use, since every run of pytest imports this package for its plugin."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"Fake": "faking.fake", "UnexpectedCall": "faking.answers", "fake": "testing.fakes"}[name]
    return getattr(importlib.import_module(f"symbolon_registry.{module}"), name)
