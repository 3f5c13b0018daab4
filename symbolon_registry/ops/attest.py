"""`keygen`, `impl-init` and `attest`: make signed evidence that an implementation keeps a contract."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from symbolon_registry.admission import Admission
from symbolon_registry.artifacts.names import Alias, Digest, KeyId, Ref
from symbolon_registry.config.home import Home
from symbolon_registry.contract.implementation import IMPL_MANIFEST
from symbolon_registry.contract.manifest import read_manifest
from symbolon_registry.engine.grants import Access
from symbolon_registry.engine.implementation import (
    NODE_FILES,
    Calling,
    check_positions,
)
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.engine.report import Check
from symbolon_registry.evidence.attestations import sealed
from symbolon_registry.evidence.keys import PrivateKey, public_file_of
from symbolon_registry.evidence.runs import AttestedRun
from symbolon_registry.evidence.snapshots import pin_implementation
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.running.isolated import run_snapshot
from symbolon_registry.support.errors import AlreadyExistsError, SymbolonError
from symbolon_registry.support.files import write_file
from symbolon_registry.support.observer import Observer
from symbolon_registry.support.strict_json import NOT_IN_JSON


@dataclass(frozen=True)
class NewKey:
    key_id: KeyId
    """What others name to trust this key."""
    private_key: Path
    """The file to keep secret."""
    public_key: Path
    """The file to hand out."""


@dataclass(frozen=True)
class ImplInitResult:
    path: Path
    """The implementation's manifest."""
    alias: Alias
    """The contract that it is now pinned to."""
    contract: Digest
    """That contract's digest."""
    created: bool
    """The manifest is new. If not, it was pinned anew."""


@dataclass(frozen=True)
class AttestResult:
    path: Path | None
    """The attestation's file. None only with `--publish` and no `--out`."""
    passed: bool
    """The implementation passed. A failure is signed too."""
    key: KeyId
    """The key that signed."""
    alias: Alias
    """The contract."""
    contract: Digest
    """The contract's digest."""
    implementation: Digest
    """The digest of the implementation's folder."""
    checks: list[Check]
    """One for each example and each property that was run."""
    error: SymbolonError | None = field(metadata=NOT_IN_JSON)
    offer: Alias | None = None
    """With `--publish`, the offer whose evidence it has joined."""
    index: str | None = None
    """The name of the index that has that offer."""

    @classmethod
    def of(cls, run: AttestedRun, key: KeyId, path: Path | None) -> Self:
        report = run.trial
        return cls(
            path, report.ok, key, report.alias, report.digest, run.implementation, report.checks, report.error
        )


def keygen(home: Home) -> NewKey:
    return NewKey(PrivateKey.generate(home.key_file).public.id, home.key_file, public_file_of(home.key_file))


def impl_init(
    project: ProjectFolder,
    folder: Path,
    ref: Ref,
    calling: Calling | None = None,
    entrypoint: str | None = None,
) -> ImplInitResult:
    """Write an implementation folder's manifest, or pin the one that is there to this contract.

    `entrypoint` is a file in the folder, with `:name` after it for another function than the contract's.
    """
    archive = project.locate(ref).archive
    manifest = read_manifest(archive.files)
    members: dict[str, object] = {}
    if entrypoint:
        file, _, function = entrypoint.partition(":")
        members = {"language": "javascript" if file.endswith(NODE_FILES) else "python", "entrypoint": file}
        members |= {"function": function} if function else {}
    if calling:
        check_positions(calling, archive.files)
        members |= calling.to_table()
    created = pin_implementation(folder, archive.digest, manifest.entrypoint.driver, members)
    return ImplInitResult(folder / IMPL_MANIFEST, manifest.alias, archive.digest, created)


def attest(
    project: ProjectFolder,
    admission: Admission,
    engine: LazyEngine,
    ref: Ref,
    folder: Path,
    calling: Calling,
    access: Access,
    out: Path,
) -> AttestResult:
    """Test a snapshot of `folder`, and write the signed result to `out`, be it a pass or a failure."""
    contract, key = project.locate(ref), PrivateKey.read(project.home.key_file)
    check_output(out)
    if out.resolve().is_relative_to(folder.resolve()):
        engine.observer.warn(f"{out} lies inside {folder}, whose digest it changes; move it out")
    run = run_snapshot(project, admission, engine, contract, folder, calling, access)
    write_file(out, signed(run, key, engine.observer))
    return AttestResult.of(run, key.public.id, out)


def check_output(out: Path) -> None:
    """Raise if writing an attestation to `out` would destroy a file of another kind."""
    if out.is_file() and out.stat().st_size and b'"payloadType"' not in out.read_bytes():
        raise AlreadyExistsError(f"{out} already exists, and is no attestation")


def signed(run: AttestedRun, key: PrivateKey, observer: Observer) -> bytes:
    """Make the attestation's file."""
    if not run.confinement.available:
        observer.warn("the attestation records that the implementation ran unconfined")
    return sealed(run.statement(key.public), key)
