"""Makes every Python that an implementation starts compile the user's own files afresh.

Python trusts cached bytecode if the source has the same size and the same time to the second, which an edit
by a coding agent often has. This folder is put on PYTHONPATH, so the file runs at start-up under the user's
interpreter, which may be as old as 3.8. Installed packages and the standard library keep their bytecode.
"""

from __future__ import annotations

import os
import site
import sys
from importlib.machinery import SourceFileLoader

_INSTALLED = tuple(folder + os.sep for folder in (os.path.dirname(os.__file__), *site.getsitepackages()))
_path_stats = SourceFileLoader.path_stats


def _path_stats_if_installed(loader: SourceFileLoader, path: str) -> object:
    if path.startswith(_INSTALLED):
        return _path_stats(loader, path)
    raise OSError("not cached")  # A loader that cannot tell a file's time neither reads nor writes bytecode.


setattr(SourceFileLoader, "path_stats", _path_stats_if_installed)  # noqa: B010
sys.pycache_prefix = None  # It was set only for a Python that does not get to run this file.

# Step aside, and run the environment's own sitecustomize, if it has one.
sys.path.remove(os.path.dirname(__file__))
_this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError:
    sys.modules[__name__] = _this
