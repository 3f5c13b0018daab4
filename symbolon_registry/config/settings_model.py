"""The keys that config.toml may have, most of which a project file has too."""

from pathlib import Path
from typing import Annotated, Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import AfterValidator, Field, field_validator

from symbolon_registry import __version__
from symbolon_registry.artifacts.names import KeyId, Namespace
from symbolon_registry.config.indexes import BUILT_IN, IndexName
from symbolon_registry.config.urls import check_url
from symbolon_registry.support.errors import InvalidFileError, NewerFormatError, Problem, SymbolonError
from symbolon_registry.support.models import StrictModel, checked
from symbolon_registry.support.text import line_of_key


def _url(text: str) -> str:
    try:
        check_url(text)
    except SymbolonError as error:
        raise ValueError(error.message) from None
    return text


class IndexModel(StrictModel):
    url: Annotated[str, AfterValidator(_url)] = Field(
        min_length=1, description="A folder, or an https://, s3:// or oci:// URL."
    )
    namespaces: list[Namespace] | None = Field(
        default=None,
        description="The namespaces that resolve here; by default the one with the index's name.",
    )
    keys: list[KeyId] = Field(
        default=[], min_length=1, description="Releases must be signed by one of these."
    )
    admins: list[KeyId] = Field(
        default=[], min_length=1, description="Releases must be signed by these, or by keys that they allow."
    )


class SettingsModel(StrictModel):
    requires_symbolon: str | None = Field(default=None, alias="requires-symbolon")
    indexes: dict[IndexName, IndexModel] = {}

    @field_validator("indexes")
    @classmethod
    def _one_index_a_namespace(cls, indexes: dict[IndexName, IndexModel]) -> dict[IndexName, IndexModel]:
        owners: dict[str, str] = {}
        for name, index in indexes.items():
            if name in BUILT_IN:
                raise ValueError(f"`{name}` is a built-in index; choose another name")
            for namespace in [name] if index.namespaces is None else index.namespaces:
                if (owner := owners.setdefault(namespace, name)) != name:
                    raise ValueError(f"both `{owner}` and `{name}` take the namespace `{namespace}`")
        return indexes


class UserConfigModel(SettingsModel):
    no_sandbox: bool = Field(default=False, alias="no-sandbox", description="As --no-sandbox, always.")


def check_settings(
    model: type[SettingsModel], table: Any, text: str, path: Path, under: tuple[str, ...] = ()
) -> None:
    """Check `table` against `model`. `requires-symbolon` comes first: a newer Symbolon may know more keys."""
    if isinstance(table, dict) and (wanted := table.get("requires-symbolon")) is not None:
        try:
            met = SpecifierSet(str(wanted)).contains(__version__)
        except InvalidSpecifier:
            message = f"`requires-symbolon` is {wanted!r:.60}, not a version specifier such as '>=0.1'"
            line = line_of_key(text, [*under, "requires-symbolon"])
            raise InvalidFileError([Problem(message, str(path), line)]) from None
        if not met:
            raise NewerFormatError(f"{path} requires Symbolon {wanted}, and this is {__version__}")
    checked(model, table, str(path), toml=text, under=under)
