"""Indexes: the places that bind aliases to digests and hold archives.

`protocol` says what every index offers, and `open` picks the back end for a URL. `records` and `layout` are
what an index holds, `log` is its history, `catalog` is its search,
and `audit` verifies it.

`records` loads pydantic, which a search or a download should not wait for. So back ends import it, and the
modules built on it, only inside the methods that need it.
"""
