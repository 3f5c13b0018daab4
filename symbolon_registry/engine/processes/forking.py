"""Says whether the engine may fork on this system."""

import os
import sys

SIMULATE_NO_FORK = "SYMBOLON_SIMULATE_NO_FORK"


def can_fork() -> bool:
    """Windows has no `fork`. On macOS it is unsafe, since system libraries start threads of their own."""
    return hasattr(os, "fork") and sys.platform != "darwin" and os.environ.get(SIMULATE_NO_FORK) != "1"
