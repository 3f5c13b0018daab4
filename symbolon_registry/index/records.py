"""What an index says about a contract. Members that a newer tool added are kept."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.names import MAX_VERSION, ContractId, Digest
from symbolon_registry.index.errors import MalformedIndexError, blaming_the_index
from symbolon_registry.index.layout import RELEASES_FORMAT
from symbolon_registry.support.models import Model, OpenModel, checked
from symbolon_registry.support.strict_json import parse_json
from symbolon_registry.support.text import require_format
from symbolon_registry.support.times import timestamp

YANK_REASON = "a text in UTF-8 of up to 1,000 characters"


def is_yank_reason(text: str) -> bool:
    return bool(text.strip()) and len(text) <= 1000 and not re.search("[\ud800-\udfff]", text)


def parse_list(model: type[Model], list_format: str, content: bytes, source: str) -> Model:
    """Check one of an index's lists against its model. `source` names it in errors."""
    with blaming_the_index():
        document = parse_json(content, source)
        require_format(document, list_format, source)
        return checked(model, document, source)


class Signature(OpenModel):
    """An Ed25519 signature over a release's alias and digest. Both members are base64."""

    public_key: str
    sig: str


class Publisher(OpenModel):
    """Whose token a server took a release from. No client has a say in it, and it holds no secret."""

    token: str
    """The token's id."""
    name: str = ""
    """What the server's operator called the token."""


class Revocable(OpenModel):
    """The two things that may change in a release or an offer."""

    yanked: str | None = None
    """The reason, if this version was withdrawn."""
    signatures: list[Signature] = []

    @model_serializer(mode="wrap")
    def _with_these_last(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A repair finds a release by its first members, and reads it only up to the damage."""
        members = serialize(self).items()
        return dict(sorted(members, key=lambda member: member[0] in Revocable.model_fields))

    def signed(self, signatures: Iterable[Signature]) -> Self:
        """Copy this record, adding those of `signatures` that it lacks."""
        merged = {(one.public_key, one.sig): one for one in self.signatures}
        known = len(merged)
        for signature in signatures:
            merged.setdefault((signature.public_key, signature.sig), signature)
        return self.model_copy(update={"signatures": [*merged.values()]}) if len(merged) > known else self

    def yanked_for(self, reason: str | None) -> Self:
        """Copy this record, yanked for `reason`, or with None not yanked."""
        members = {name: value for name, value in self.to_json().items() if name != "yanked"}
        return self.model_validate(members if reason is None else members | {"yanked": reason})


class Release(Revocable):
    version: int = Field(ge=1, le=MAX_VERSION)
    digest: Digest
    size: int = Field(ge=0)
    title: str
    published: str
    forked_from: Digest | None = None
    publisher: Publisher | None = None

    @classmethod
    def of(cls, archive: Archive, publisher: Publisher | None = None) -> Self:
        """The record of publishing `archive` now."""
        identity = archive.identity
        release = cls(
            version=identity.alias.version,
            digest=archive.digest,
            size=len(archive.body),
            title=identity.title,
            published=timestamp(datetime.now(UTC)),
        )
        optional = {"forked_from": identity.forked_from, "publisher": publisher}
        return release.model_copy(update={name: value for name, value in optional.items() if value})


class Releases(OpenModel):
    """Every version of one contract."""

    format: Literal["symbolon.releases/1"]
    id: ContractId
    releases: list[Release]

    def get(self, version: int) -> Release | None:
        return next((release for release in self.releases if release.version == version), None)

    def newest(self) -> Release | None:
        """The highest version that is not yanked."""
        live = (release for release in self.releases if release.yanked is None)
        return max(live, key=lambda release: release.version, default=None)

    def shown(self) -> Release | None:
        """The version that stands for the contract in a search: the newest, even if all are yanked."""
        return self.newest() or max(self.releases, key=lambda release: release.version, default=None)

    def with_release(self, release: Release) -> Self:
        """Copy this list, with `release` added or in the place of its version."""
        others = (other for other in self.releases if other.version != release.version)
        return self.model_copy(update={"releases": sorted([*others, release], key=lambda one: one.version)})

    @classmethod
    def of(cls, contract: ContractId, releases: Iterable[Release] = ()) -> Self:
        ordered = sorted(releases, key=lambda release: release.version)
        return cls(format="symbolon.releases/1", id=contract, releases=ordered)

    @classmethod
    def parse(cls, content: bytes, contract: ContractId, source: str) -> Self:
        """Check a list of releases, which must be that of `contract`. `source` names it in errors."""
        releases = parse_list(cls, RELEASES_FORMAT, content, source)
        if releases.id != contract:
            raise MalformedIndexError(f"{source} lists the releases of {releases.id}, not of {contract}")
        if len({release.version for release in releases.releases}) < len(releases.releases):
            raise MalformedIndexError(f"{source} lists a version twice")
        return releases
