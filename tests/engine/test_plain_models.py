"""The shortcut for a model with no code of its own, held to the model itself."""

import datetime as dt
import enum
import json
from decimal import Decimal
from functools import reduce
from typing import Annotated, Any, Literal
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    computed_field,
    create_model,
    field_serializer,
    field_validator,
)
from typing_extensions import TypeAliasType

from symbolon_registry.engine.calls.interface import ShapeError
from symbolon_registry.engine.calls.plain_models import PlainModel, plain_description
from symbolon_registry.engine.worker.interface import PydanticModel


class Leaf(BaseModel):
    kind: Literal["leaf"] = "leaf"
    a: float = 0


class Branch(BaseModel):
    kind: Literal["branch"]
    b: list[Leaf] = Field(default_factory=list)


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)
    a: str = Field("x", pattern="^[a-z0-9]*$", max_length=3)


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")
    a: int | None = Field(None, ge=0)
    b: Leaf = Leaf(a=2)


PLAIN = [
    *(
        int,
        float,
        bool,
        str,
        Any,
        Literal[1, "a", None],
        int | float | str,
        dt.date,
        dt.datetime,
        Decimal,
        UUID,
    ),
    *(Leaf, Branch, Closed, Open, Leaf | Closed | Open, list[Open | Leaf], dict[str, Leaf], dict[int, float]),
    Annotated[Leaf | Branch, Field(discriminator="kind")],
]
TEXTS = [
    "leaf",
    "branch",
    "a",
    " a ",
    "1",
    "1.50",
    "2024-02-29",
    "2024-02-29T10:00:00+00:00",
    str(UUID(int=10)),
]
values = st.recursive(
    st.sampled_from([None, True, 0, 1, -1, 2.0, 2.5, 2**70, *TEXTS]),
    lambda below: (
        st.lists(below, max_size=2) | st.dictionaries(st.sampled_from(["kind", "a", "b", "1"]), below)
    ),
    max_leaves=5,
)


def outcome(model, value):
    try:
        return json.dumps(model.dump(model.parse(value)))
    except ShapeError:
        return None


@pytest.mark.parametrize("annotation", PLAIN, ids=str)
def test_it_gives_the_answers_of_the_model(annotation):
    model = create_model("Input", value=(annotation, ...))
    plain = PlainModel(json.loads(json.dumps(plain_description(model.__pydantic_core_schema__))))
    samples = [*TEXTS, 1, 2.0, True, {}, [{}], {"1": 1}, {"1": {}}, {"kind": "branch", "b": [{"a": 1}]}]
    assert any(outcome(plain, {"value": each}) for each in [*samples, {"kind": "leaf"}])

    @settings(max_examples=60)
    @given(values | st.sampled_from(samples))
    def agree(value):
        assert outcome(plain, {"value": value}) == outcome(PydanticModel(model), {"value": value})

    agree()


class Validated(BaseModel):
    a: int
    _check = field_validator("a")(lambda cls, a: a)


class Serialized(BaseModel):
    a: int
    _spell = field_serializer("a")(lambda self, a: a)


class Computed(BaseModel):
    @computed_field
    @property
    def a(self) -> int:
        return 1


class Initialised(BaseModel):
    def model_post_init(self, context):
        pass


class Redumped(BaseModel):
    def model_dump(self, **options):
        return {"a": 1}


class Recursive(BaseModel):
    a: "list[Recursive]"


class Colour(enum.Enum):
    RED = "red"


@pytest.mark.parametrize(
    "field",
    [
        *((each, ...) for each in (Validated, Serialized, Computed, Initialised, Colour, set[int])),
        *((each, ...) for each in (Redumped, Recursive)),
        (int, Field(default_factory=lambda: 1)),
        (int, Field(alias="other")),
        (int, Field(exclude=True)),
        (float, float("inf")),
    ],
    ids=str,
)
def test_a_model_with_code_of_its_own_is_left_to_the_worker(field):
    assert plain_description(create_model("Input", value=field).__pydantic_core_schema__) is None


def test_a_shared_type_alias_is_left_to_the_worker():
    name = TypeAliasType("Name", str)
    config = ConfigDict(str_strip_whitespace=True)
    model = create_model("Input", __config__=config, a=(name, ...), b=(name, ...))
    assert plain_description(model.__pydantic_core_schema__) is None


def test_a_refusal_names_the_place_as_the_model_does():
    model = create_model("Input", value=(create_model("Day", a=(dt.date, ...)) | Branch, ...))
    for each in (PydanticModel(model), PlainModel(plain_description(model.__pydantic_core_schema__))):
        with pytest.raises(ShapeError, match=r"`value\.Day\.a`"):
            each.parse({"value": {"a": "soon"}})


ITSELF = {"type": "definition-ref", "schema_ref": "a"}


@pytest.mark.parametrize(
    "description",
    [
        None,
        [],
        {"type": "json"},
        {"type": "list", "items_schema": 5},
        {"type": "str", "regex_engine": "python-re"},
        {"type": "definitions", "schema": ITSELF, "definitions": [{**ITSELF, "ref": "a"}]},
        {"type": "uuid", "version": 99},
        {"type": "int", "multiple_of": 0},
        {"type": "union", "choices": [{"type": "int"}] * 3000},
        reduce(lambda inner, _: {"type": "nullable", "schema": inner}, range(100), {"type": "int"}),
    ],
)
def test_only_a_plain_description_is_taken_from_a_worker(description):
    with pytest.raises(ValueError, match="no plain model"):
        PlainModel(description)
