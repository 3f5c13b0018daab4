"""Reads and writes attestations: in-toto Statements with the test-result predicate, in DSSE envelopes.

The statement carries its signer's public key, so a signature can be checked before anyone decides on trust.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field

from symbolon_registry.artifacts.names import Alias, Digest, KeyId
from symbolon_registry.contract.implementation import CallName, ExceptionRenames
from symbolon_registry.engine.implementation import Calling
from symbolon_registry.evidence.keys import PrivateKey, PublicKey, from_base64, to_base64
from symbolon_registry.support.errors import InvalidFileError, LimitError, SymbolonError
from symbolon_registry.support.files import MIB
from symbolon_registry.support.models import OpenModel, checked
from symbolon_registry.support.strict_json import dump_json, parse_json
from symbolon_registry.support.text import require_format
from symbolon_registry.support.times import parse_instant

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "https://in-toto.io/attestation/test-result/v0.1"
ATTESTATION_FORMAT = "symbolon.attestation/1"
MAX_EVIDENCE_BYTES = MIB
MAX_EVIDENCE_FILES = 1000


class InvalidEvidenceError(SymbolonError):
    """A file is not a well-formed, well-signed attestation."""

    code = "invalid_evidence"
    hint = "it was changed or damaged; ask for the file again"


class _Signature(OpenModel):
    sig: str


class _Envelope(OpenModel):
    payloadType: Literal["application/vnd.in-toto+json"]
    payload: str
    signatures: list[_Signature] = Field(min_length=1, max_length=16)


class _Hashes(OpenModel):
    sha256: Annotated[str, AfterValidator(Digest.from_hex)]


class _Resource(OpenModel):
    name: str
    digest: _Hashes


class _Signer(OpenModel):
    keyid: KeyId
    publicKey: str


class _Sandbox(OpenModel):
    filesystem: str
    network: str


class _CallingFacts(OpenModel):
    call: CallName | None = None
    raises: ExceptionRenames = {}
    inferred: bool = False
    """Nobody asked for this `call`: it follows from the function's signature."""


class _Details(OpenModel):
    calling: _CallingFacts | None = None
    compared: int = Field(default=0, ge=0)
    finishedOn: str
    runner: _Signer
    sandbox: _Sandbox
    implementation: Any = None
    failures: Any = None


class _Predicate(OpenModel):
    result: Literal["PASSED", "WARNED", "FAILED"]
    configuration: list[_Resource]
    passedTests: list[str] = []
    warnedTests: list[str] = []
    failedTests: list[str] = []
    symbolon: _Details


class _Statement(OpenModel):
    type: Literal["https://in-toto.io/Statement/v1"] = Field(alias="_type")
    predicateType: Literal["https://in-toto.io/attestation/test-result/v0.1"]
    subject: list[_Resource] = Field(min_length=1, max_length=1)
    predicate: _Predicate


@dataclass(frozen=True)
class Attestation:
    """The facts in a well-signed attestation. Nothing here says that its key is trusted."""

    key: KeyId
    alias: Alias
    contract: Digest
    implementation: Digest
    passed: bool
    checks: Mapping[str, bool]
    finished: datetime
    confinement: str
    calling: Calling = field(default_factory=Calling)
    called_otherwise: bool = False
    """`calling` is not the way that the implementation's own manifest gives."""
    failures: Mapping[str, str] = field(default_factory=dict)
    """For the checks that failed, the counterexample or the reason."""
    compared: int = 0
    """On how many inputs it was compared with the reference. One made by 0.2.0 or earlier says none."""

    @classmethod
    def opened(cls, content: bytes) -> Self:
        """Parse an envelope and check its signature.

        Errors name no file, so that a policy's receipt is the same wherever the files lie.
        """
        if len(content) > MAX_EVIDENCE_BYTES:
            raise LimitError("larger than 1 MiB, the limit for an attestation, so only its start was hashed")
        try:
            envelope = checked(_Envelope, parse_json(content, "the envelope"), "the envelope")
            document = parse_json(payload := from_base64(envelope.payload), "the statement")
            try:
                statement = checked(_Statement, document, "the statement")
            except InvalidFileError:
                _require_known_format(document)
                raise
            _signature_by(statement.predicate.symbolon.runner, envelope, payload)
            _require_known_format(document)  # After the signature, so that damage is not called newer.
            return cls._from_statement(statement)
        except (InvalidFileError, ValueError) as error:
            raise InvalidEvidenceError(f"not an attestation: {error}") from None

    @classmethod
    def _from_statement(cls, statement: _Statement) -> Self:
        predicate, details = statement.predicate, statement.predicate.symbolon
        contracts = [each for each in predicate.configuration if each.name.startswith("contract:")]
        if len(contracts) != 1:
            raise ValueError("it must name exactly one contract")
        if predicate.result == "WARNED" and not predicate.failedTests:
            raise InvalidEvidenceError("its result is WARNED, which is neither a pass nor a failure")
        not_passed = [*predicate.failedTests, *predicate.warnedTests]
        if predicate.result == "PASSED" and (not_passed or not predicate.passedTests):
            raise ValueError("it says PASSED, and its list of checks does not")
        calling = details.calling or _CallingFacts()
        asked = None if calling.inferred else calling.call
        failures = details.failures if isinstance(details.failures, dict) else {}
        return cls(
            key=details.runner.keyid,
            alias=Alias(contracts[0].name.removeprefix("contract:")),
            contract=Digest(contracts[0].digest.sha256),
            implementation=Digest(statement.subject[0].digest.sha256),
            passed=predicate.result == "PASSED",
            checks={check_key(name): True for name in predicate.passedTests}
            | {check_key(name): False for name in not_passed},
            finished=parse_instant(details.finishedOn),
            confinement=f"files: {details.sandbox.filesystem}; network: {details.sandbox.network}",
            calling=Calling(calling.call, tuple(calling.raises.items())),
            called_otherwise=(asked, calling.raises) != _declared_calling(details.implementation),
            failures={name: str(text) for name, text in failures.items()},
            compared=details.compared,
        )


def _signature_by(runner: _Signer, envelope: _Envelope, payload: bytes) -> bytes:
    """Return the runner's signature of the payload, or raise InvalidEvidenceError."""
    key = PublicKey(from_base64(runner.publicKey))
    for signature in (from_base64(one.sig) for one in envelope.signatures):
        if key.id == runner.keyid and key.signed(PAYLOAD_TYPE, payload, signature):
            return signature
    raise InvalidEvidenceError("the signature does not match the statement")


def _declared_calling(manifest: object) -> tuple[object, object]:
    """Return `call` and `raises` from a statement's copy of the implementation's manifest."""
    match manifest:
        case {"implementation": dict(table)}:
            return table.get("call"), table.get("raises", {})
    return None, {}


def _require_known_format(document: object) -> None:
    """Raise NewerFormatError if a later Symbolon wrote this statement."""
    match document:
        case {"predicate": {"symbolon": {"format": _} as details}}:
            require_format(details, ATTESTATION_FORMAT, "the statement")


def check_key(name: str) -> str:
    """Drop the note from a check's name: `example:line 2 (a note)` becomes `example:line 2`."""
    return name.partition(" (")[0]


def canonical_json(value: Any) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def sealed(statement: Mapping[str, Any], key: PrivateKey) -> bytes:
    """Sign a statement and return the envelope, as the bytes of a file."""
    payload = canonical_json(statement)
    return _envelope_of(payload, key.public.id, key.sign(PAYLOAD_TYPE, payload))


def resealed(content: bytes) -> bytes:
    """Return an attestation that has been opened, with its envelope as `sealed` writes it.

    Nothing signs the envelope. So anyone can pad an attestation, or make any number of files from it,
    and all of those give the same bytes here.
    """
    envelope = checked(_Envelope, parse_json(content, "the envelope"), "the envelope")
    payload = from_base64(envelope.payload)
    statement = checked(_Statement, parse_json(payload, "the statement"), "the statement")
    runner = statement.predicate.symbolon.runner
    return _envelope_of(payload, runner.keyid, _signature_by(runner, envelope, payload))


def _envelope_of(payload: bytes, key: KeyId, signature: bytes) -> bytes:
    signatures = [{"keyid": key, "sig": to_base64(signature)}]
    content = dump_json(
        {"payloadType": PAYLOAD_TYPE, "payload": to_base64(payload), "signatures": signatures}
    )
    if len(content) > MAX_EVIDENCE_BYTES:
        raise LimitError(
            "the attestation would be larger than the limit of 1 MiB", hint="shorten the examples' notes"
        )
    return content
