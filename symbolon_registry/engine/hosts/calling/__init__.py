"""Calls ordinary Python code with JSON: builds its arguments, and turns its results into JSON.

    run = adapt(slugify, "keywords", member="slug")
    run({"text": "A b"})  # {"slug": "a-b"}

This package stands alone and needs only the standard library of Python 3.8. It is loaded under the user's own
interpreter, and is copied as it is into the reference of a contract that is made from code.
"""

from .arguments import from_json
from .results import CallingError, to_json
from .steps import exception_name
from .target import KEYWORDS, STEPS, Target, adapt
from .waiting import awaited

__all__ = [
    "KEYWORDS",
    "STEPS",
    "CallingError",
    "Target",
    "adapt",
    "awaited",
    "exception_name",
    "from_json",
    "to_json",
]
