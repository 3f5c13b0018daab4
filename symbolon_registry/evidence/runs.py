"""Turns a test of an implementation's snapshot into the statement that an attestation signs."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from symbolon_registry import __version__
from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.names import Digest
from symbolon_registry.contract.examples import read_examples
from symbolon_registry.contract.manifest import read_manifest
from symbolon_registry.engine.grants import Access
from symbolon_registry.engine.implementation import Calling
from symbolon_registry.engine.report import COMPARISON, Check, ImplementationReport
from symbolon_registry.evidence import attestations
from symbolon_registry.evidence.keys import PublicKey, to_base64
from symbolon_registry.sandbox import Support
from symbolon_registry.support.times import timestamp

_MOST_FAILURES, _LONGEST_FAILURE = 50, 1000


@dataclass(frozen=True)
class AttestedRun:
    """One test of a snapshot against a contract, with the conditions that it ran under."""

    contract: Archive
    implementation: Digest
    manifest: Mapping[str, Any]
    """The implementation's manifest."""
    trial: ImplementationReport
    environment: Mapping[str, Any]
    confinement: Support
    access: Access
    calling: Calling
    started: datetime
    finished: datetime

    def names(self) -> dict[str, str]:
        """Map each check's name in the report to its name in a statement."""
        examples = {
            each.name: f"example:line {each.line}" + (f" ({each.note})" if each.note else "")
            for each in read_examples(self.contract.files.get)
        }
        names = examples | {COMPARISON: COMPARISON}
        return {check.name: names.get(check.name, f"property:{check.name}") for check in self.trial.checks}

    def outcomes(self) -> dict[str, bool]:
        """Return whether each finished check passed, under the keys that `Attestation.checks` uses."""
        names = self.names()
        return {
            attestations.check_key(names[check.name]): check.status == "passed"
            for check in self.trial.checks
            if check.status in ("passed", "failed")
        }

    def statement(self, key: PublicKey) -> dict[str, Any]:
        """Build the in-toto statement for `key` to sign."""
        alias, names = self.contract.identity.alias, self.names()
        failed = self.trial.failures
        environment = Digest.of(attestations.canonical_json(self.environment))
        failures = {
            names[each.name]: _failure_of(each)
            for each in failed[:_MOST_FAILURES]
            if not self._had_outside_input  # A failure may well quote a secret from there.
        }
        return {
            "_type": attestations.STATEMENT_TYPE,
            "subject": [_resource(f"implementation-of:{alias}", self.implementation)],
            "predicateType": attestations.PREDICATE_TYPE,
            "predicate": {
                "result": "PASSED" if self.trial.ok else "FAILED",
                "configuration": [
                    _resource(f"contract:{alias}", self.contract.digest),
                    _resource("environment", environment),
                ],
                "passedTests": [names[check.name] for check in self.trial.checks if check.status == "passed"],
                "warnedTests": [],
                "failedTests": [names[check.name] for check in failed],
                "symbolon": self._details(key) | {"failures": failures},
            },
        }

    @property
    def _had_outside_input(self) -> bool:
        return bool(self.access.pass_env or self.access.allow_read or self.access.allow_network)

    def _details(self, key: PublicKey) -> dict[str, Any]:
        """Build the part of the predicate that is Symbolon's own."""
        spec, confined = read_manifest(self.contract.files).spec, self.confinement.available
        access = self.access
        is_offline = confined and not access.allow_network
        is_reproducible = is_offline and not (access.pass_env or access.allow_read)
        files = f"{'the paths allowed,' if access.allow_read else 'only'} the snapshot and the interpreter"
        calling: dict[str, Any] = {"call": self.trial.call, "raises": dict(self.calling.raises)}
        if self.trial.call and not self.calling.call:
            calling["inferred"] = True
        return {
            "format": attestations.ATTESTATION_FORMAT,
            "version": __version__,
            "evidence": "reproducible" if is_reproducible else "observed",
            "implementation": self.manifest,
            "calling": calling,
            "compared": self.trial.compared,
            "runner": {"keyid": key.id, "publicKey": to_base64(key.raw)},
            "spec": {"seed": spec.seed, "max_examples": spec.max_examples},
            "sandbox": {
                "environment": self.environment,
                "mechanism": self.confinement.description,
                "filesystem": files if confined else "not isolated",
                "network": "none" if is_offline else "allowed",
                "variables": sorted(access.pass_env),
            },
            "resources": {"wall_seconds": round((self.finished - self.started).total_seconds(), 3)},
            "startedOn": timestamp(self.started),
            "finishedOn": timestamp(self.finished),
        }


def _failure_of(check: Check) -> str:
    """Say why a check failed, with its counterexample. A traceback would tell of this machine's paths."""
    if not check.problems:
        return check.detail[:_LONGEST_FAILURE]
    problem = check.problems[0]
    given = None if problem.input is None else json.dumps(problem.input, ensure_ascii=False)
    facts = {"input": given, "expected": problem.expected, "actual": problem.actual}
    facts["arguments"] = problem.arguments
    lines = [str(problem), *(f"{label}: {fact}" for label, fact in facts.items() if fact)]
    return "\n".join(line[: _LONGEST_FAILURE // len(lines) - 1] for line in lines)


def _resource(name: str, digest: Digest) -> dict[str, Any]:
    return {"name": name, "digest": {"sha256": digest.hex}}
