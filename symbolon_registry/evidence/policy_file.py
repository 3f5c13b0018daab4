"""Reads a policy from its TOML file."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from symbolon_registry.artifacts.names import InvalidNameError, KeyId
from symbolon_registry.evidence.keys import PublicKey
from symbolon_registry.evidence.policy import Policy
from symbolon_registry.support.errors import InvalidFileError, Problem
from symbolon_registry.support.files import MIB, read_at_most
from symbolon_registry.support.models import StrictModel, checked
from symbolon_registry.support.text import decode, line_of_key, parse_toml, require_format

POLICY_FORMAT = "symbolon.policy/1"
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class TrustedKey(StrictModel):
    key: _Text = Field(description="A key's id, or the path of its .pub file from this file's folder.")
    group: _Text | None = Field(default=None, description="Keys of one group count as one source.")


class PolicyModel(StrictModel):
    format: Literal["symbolon.policy/1"] = "symbolon.policy/1"
    min_sources: int = Field(default=1, ge=1, alias="min-independent-sources")
    max_age_seconds: int | None = Field(default=None, ge=0, alias="max-age-seconds")
    reject_future: bool = Field(default=True, alias="reject-future-evidence")
    require_comparison: bool = Field(default=False, alias="require-comparison")
    trusted: list[TrustedKey] = Field(min_length=1)


def read_policy(path: Path) -> Policy:
    text = decode(read_at_most(path, MIB, "a policy"), str(path))
    document = parse_toml(text, str(path))
    require_format({"format": POLICY_FORMAT} | document, POLICY_FORMAT, str(path))
    model = checked(PolicyModel, document, str(path), toml=text)
    groups: dict[KeyId, set[str]] = {}
    for place, entry in enumerate(model.trusted):
        try:
            key = key_named(entry.key, path.parent)
        except InvalidNameError as error:
            problem = Problem(error.message, str(path), line_of_key(text, ["trusted", place, "key"]))
            raise InvalidFileError([problem], hint=error.hint) from None
        groups.setdefault(key, set()).update(filter(None, [entry.group]))
    keys = {key: sorted(labels) for key, labels in sorted(groups.items())}
    return Policy(
        keys, model.min_sources, model.max_age_seconds, model.reject_future, model.require_comparison
    )


def key_named(text: str, base: Path) -> KeyId:
    """Return the id of a key that is given by its id, or by the path of its .pub file from `base`."""
    if not text.startswith("ed25519:"):
        return PublicKey.read(base / os.path.expanduser(text)).id
    try:
        return KeyId(text)
    except InvalidNameError as error:
        raise InvalidNameError(error.message, hint="give the whole id, or the key's .pub file") from None
