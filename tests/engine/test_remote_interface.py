"""Which schemas are validated with in the caller's own process, and which are left to the worker."""

import json

import pytest

from symbolon_registry.contract.layout import SCHEMAS
from symbolon_registry.engine.calls.remote_interface import RemoteInterface
from symbolon_registry.engine.protocol import Returned


def unions(depth):
    """Each definition is a union of the next one with itself."""
    definitions = {f"d{at}": {"anyOf": [{"$ref": f"#/$defs/d{at + 1}"}] * 2} for at in range(depth)}
    return {"$defs": definitions | {f"d{depth}": {"type": "integer"}}, "$ref": "#/$defs/d0"}


@pytest.mark.parametrize(
    ("schema", "questions"),
    [
        (unions(2), []),
        (unions(40), ["parse_and_dump", "refused_places"]),
        ({"items": {"$ref": "#"}}, ["parse_and_dump", "refused_places"]),
    ],
    ids=["small", "exponential", "recursive"],
)
def test_only_a_small_tree_is_validated_with_outside_the_sandbox(schema, questions):
    asked = []

    def worker(line):
        asked.append(json.loads(line)[0])
        return Returned(output=[])

    files = dict.fromkeys(SCHEMAS.values(), json.dumps(schema).encode())
    shape = RemoteInterface(files, worker, {"Input": {"type": "any"}}).input
    shape.parse(1)
    assert shape.refused_places(1) == []
    assert asked == questions
