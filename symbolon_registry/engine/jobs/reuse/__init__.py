"""Ways around work that an earlier run has done. None of them may change an answer.

`findings` serves `validate`, and `replay` serves `test` and `build`. docs/reference/caches.md has the rules.
"""
