"""Work that the supervisor does once, before it forks, and that every worker would otherwise repeat."""

import codecs
from typing import Literal

import pydantic

from symbolon_registry.engine.calls.interface import Shape
from symbolon_registry.engine.protocol import Assignment, reader_of
from symbolon_registry.engine.worker.interface import PydanticModel


def warm_up_models() -> None:
    """Fill the caches, and make the imports, that the first use of a model brings."""

    class Sample(pydantic.BaseModel):
        text: str = pydantic.Field(pattern="^a")
        kinds: list[Literal["a", "b"] | None] = []

    Shape(Sample.model_json_schema(), PydanticModel(Sample)).with_defaults({"text": "a"})
    reader_of(Assignment)
    codecs.lookup("utf-8-sig")
