from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, create_model

from symbolon_registry.contract.schema_tree import parse_schema


class Circle(BaseModel):
    kind: Literal["circle"] = "circle"
    radius: int = 1


class Square(BaseModel):
    kind: Literal["square"] = "square"
    side: int = 2


class Short(BaseModel):
    x: int
    unit: str = "mm"


class Long(BaseModel):
    x: int
    y: int = 0
    scale: int = 10


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")
    x: int
    is_closed: bool = True


class Debit(BaseModel):
    amount: int = Field(lt=0)
    sign: str = "-"


class Credit(BaseModel):
    amount: int = Field(ge=0)
    sign: str = "+"


class Tree(BaseModel):
    children: list["Tree"] = []
    label: str = ""


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (Circle | Square, {"kind": "square"}),
        (Annotated[Circle | Square, Field(discriminator="kind")] | None, {"kind": "square"}),
        (Short | Long, {"x": 1}),
        (Short | Long, {"x": 1, "y": 2}),
        (Closed | Long, {"x": 1, "y": 2}),
        (Debit | Credit, {"amount": 5}),
        (list[Circle] | list[Square], [{"kind": "square"}]),
        (tuple[Circle, Square], [{}, {}]),
        (dict[Annotated[str, StringConstraints(pattern="^a")], Circle], {"a": {}}),
        (Tree | None, {"children": [{"children": [{}]}]}),
    ],
)
def test_defaults_come_from_the_branch_that_pydantic_chooses(annotation, value):
    model = create_model("Input", it=(annotation, ...))
    filled = parse_schema(model.model_json_schema()).with_defaults({"it": value})
    assert filled == model.model_validate({"it": value}).model_dump(mode="json")


def test_a_recursive_schema_is_a_finite_graph():
    root = parse_schema(Tree.model_json_schema())
    child = root.member("children").other_items
    assert child.member("children").other_items is child
    assert (child.reference, child.definition) == ("Tree", root.definitions["Tree"])


def test_a_default_is_never_shared():
    root = parse_schema(Tree.model_json_schema())
    root.with_defaults({})["children"].append(1)
    assert root.with_defaults({}) == {"children": [], "label": ""}


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#"},
        {"$ref": "#/$defs/nowhere"},
        {"anyOf": [{"$ref": "#"}, {}]},
        {"properties": 3, "required": "a", "items": [], "anyOf": {}, "minItems": "2", "$defs": 1},
    ],
)
def test_a_malformed_or_circular_schema_asks_for_nothing(schema):
    root = parse_schema(schema)
    assert root.fits([1])
    assert root.with_defaults({"a": [1]}) == {"a": [1]}


def test_true_is_not_one():
    assert not parse_schema({"enum": [1]}).fits(True)
    assert parse_schema({"enum": [1]}).fits(1.0)
