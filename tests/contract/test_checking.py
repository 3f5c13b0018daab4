"""The quick ways of `SchemaCheck`, held to the long way."""

import pytest

from symbolon_registry.contract.checking import SchemaCheck
from symbolon_registry.contract.schema_tree import read_tree
from tests.support import contract_files, with_models

MODELS = """\
from typing import Literal
from pydantic import BaseModel

class Leaf(BaseModel):
    kind: Literal["leaf"]
    size: int = 1

class Branch(BaseModel):
    kind: Literal["branch"]
    parts: "list[Leaf | Branch]" = []

class Input(BaseModel):
    tree: Leaf | Branch | None = None
    named: dict[str, Leaf] = {}
    pair: tuple[Leaf, int] | None = None
    properties: Leaf = Leaf(kind="leaf")
    rows: list[Branch] = []

class Output(BaseModel):
    words: int
"""
LEAF, WHOLE = {"kind": "leaf"}, {"kind": "leaf", "size": 2}


@pytest.mark.parametrize(
    "value",
    [
        {},
        {"tree": LEAF},
        {"tree": {"kind": "branch", "parts": [WHOLE, {"kind": "branch", "parts": [LEAF]}]}},
        {"named": {"a": WHOLE, "b": LEAF}},
        {"pair": [LEAF, 1]},
        {"rows": [{"kind": "branch"}, {"kind": "branch", "parts": [LEAF]}]},
        {"properties": LEAF},
        {"properties": WHOLE, "unknown": {"kind": "leaf"}},
    ],
)
def test_defaults_are_filled_in_at_every_depth(value):
    files = contract_files(files=with_models(MODELS))
    check, schema = SchemaCheck(files, "Input"), read_tree(files, "Input")
    assert check.fault(value) is None
    assert check.with_defaults(value) == schema.with_defaults(value)


def test_no_two_records_share_a_default():
    check = SchemaCheck(contract_files(files=with_models(MODELS)), "Input")
    first, second = check.with_defaults({"rows": [{"kind": "branch"}] * 2})["rows"]
    first["parts"].append(LEAF)
    assert second["parts"] == []


def test_a_member_that_is_left_out_is_noticed_at_every_depth():
    check = SchemaCheck(contract_files(files=with_models(MODELS)), "Input")
    whole = {"tree": None, "named": {"a": WHOLE}, "pair": [WHOLE, 1], "properties": WHOLE, "rows": []}
    assert not check.may_lack_members(whole)
    changes = [{"tree": LEAF}, {"named": {"a": LEAF}}, {"pair": [LEAF, 1]}, {"properties": LEAF}]
    assert all(check.may_lack_members(whole | change) for change in changes)
