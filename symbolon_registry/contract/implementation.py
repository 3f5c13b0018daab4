"""Reading `symbolon-impl.toml`, which makes a folder an implementation of one exact contract."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from symbolon_registry.artifacts.kinds import IMPLEMENTATION
from symbolon_registry.artifacts.names import Digest
from symbolon_registry.support.errors import NotFoundError
from symbolon_registry.support.files import read_if_present
from symbolon_registry.support.hints import as_command
from symbolon_registry.support.models import StrictModel

IMPL_MANIFEST = IMPLEMENTATION.manifest

_ClassName = Annotated[str, Field(pattern=r"^\w+(\.\w+)*$")]
CallName = Annotated[
    str, Field(pattern=r"^[^,]+(,[^,]+)*,?$", description="keywords, steps, or members by position: a,b.")
]
ExceptionRenames = Annotated[
    dict[_ClassName, _ClassName], Field(description="For an exception of the code's, what it counts as.")
]


class ImplementationTable(StrictModel):
    contract: Digest
    language: Literal["python", "javascript", "command"] = "python"
    entrypoint: str = Field(default="impl.py", min_length=1)
    function: str | None = Field(default=None, pattern=r"^[\w$.]+$", description="By default the contract's.")
    call: CallName | None = None
    raises: ExceptionRenames = {}
    command: list[str] = []
    license: str
    authors: list[str]

    @model_validator(mode="after")
    def _can_be_started(self) -> Self:
        if (self.language == "command") != bool(self.command):
            raise ValueError('give `command`, a list of words, exactly when `language` is "command"')
        if Path(self.entrypoint).is_absolute() or ".." in Path(self.entrypoint).parts:
            raise ValueError("`entrypoint` must be a file inside the folder")
        return self


class Generator(StrictModel):
    """What wrote the implementation, by its own account."""

    model: str | None = None
    family: str | None = None
    language: str | None = None
    prompt_digest: str | None = None


class ImplementationManifest(StrictModel):
    implementation: ImplementationTable
    generator: Generator | None = None


def read_impl_manifest(folder: Path) -> ImplementationManifest:
    path = folder / IMPL_MANIFEST
    if (content := read_if_present(path)) is None:
        hint = f"name a Python file, or run {as_command('impl-init', folder, '--contract', 'REF')}"
        raise NotFoundError(f"{folder} has no {IMPL_MANIFEST}", hint=hint)
    return ImplementationManifest.from_toml(content, str(path))
