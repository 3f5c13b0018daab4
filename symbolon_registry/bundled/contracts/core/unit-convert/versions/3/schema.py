from pydantic import BaseModel, ConfigDict, Field


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid")

    value: float = Field(ge=-1e100, le=1e100, description="The amount, in `from_unit`.")
    from_unit: str = Field(description="A unit's symbol, such as `km`.")
    to_unit: str = Field(description="A unit of the same quantity.")


class Output(BaseModel):
    model_config = ConfigDict(extra="forbid")

    value: float = Field(description="The same amount, in `to_unit`.")
