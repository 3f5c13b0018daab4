"""Waits for the results of asynchronous code."""

from __future__ import annotations

import functools
from typing import Any


def awaited(result: Any) -> Any:
    """Wait for the result of an `async def`. Anything else is returned as it is."""
    if not hasattr(type(result), "__await__") and not hasattr(type(result), "__anext__"):
        return result

    async def wait() -> Any:
        return [item async for item in result] if hasattr(type(result), "__anext__") else await result

    return _event_loop().run_until_complete(wait())


@functools.lru_cache(maxsize=None)  # noqa: UP033
def _event_loop() -> Any:
    """Return the one loop of all calls, since code may keep a lock or a connection between them."""
    import asyncio  # It takes longer to import than all the rest.

    return asyncio.new_event_loop()
