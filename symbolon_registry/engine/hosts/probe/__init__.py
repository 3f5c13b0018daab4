"""Looks at a Python function or class from inside the user's interpreter, for `init --from`.

That interpreter has no Symbolon and may be as old as 3.8. So these modules use only the standard library and
relative imports, and `engine/calls/probing.py` loads them there under a private name.
"""

CLOCK_AHEAD = "SYMBOLON_PROBE_CLOCK_AHEAD"
"""If this variable is set, the code is loaded with the clock far ahead."""
