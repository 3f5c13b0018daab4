"""An index's log: every change to one of its lists, in a Merkle tree that can only grow.

The log is the truth, and a list is a copy of what its entries add up to. See docs/reference/log.md.

With no I/O: `tree` (hashes and tiles), `checkpoint` (the signed note), `entries` (and how to find a list's
newest), `changes` (what entries do to a list) and `commits` (one write).

Over `Files`: `kinds` says which lists are logged, `tiles` and `snapshot` read the log, `reader` holds lists
to it, `writer` appends, `audit` replays, and `mirror` copies.
"""
