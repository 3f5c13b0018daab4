"""People who offer implementations of the small contract, and the policies that trust them."""

import base64
import copy
import json
from dataclasses import replace
from datetime import UTC, datetime
from unittest import mock

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from symbolon_registry.artifacts.names import Digest
from symbolon_registry.evidence.attestations import sealed
from symbolon_registry.evidence.keys import PrivateKey, to_base64
from symbolon_registry.index import layout
from symbolon_registry.running.isolated import run_offered
from tests.support import REFERENCE, write_files

CONTRACT = "acme/words@1"


def join(user, index):
    """Give `user` a key, as `user.key`, and make `index` the home of `acme`, named `team`."""
    user.key = user.result("keygen")["key_id"]
    config = f'[indexes.team]\nurl = "{index}"\nnamespaces = ["acme"]\n'
    write_files(user.home, {"config.toml": config})
    return user


def implementation(user, name="words", source=REFERENCE, files=None, contract=CONTRACT):
    """Write an implementation's folder, with its manifest."""
    folder = write_files(user.cwd / name, {"impl.py": source} | (files or {}))
    user("impl-init", folder, "--contract", contract)
    manifest = folder / "symbolon-impl.toml"
    manifest.write_text(manifest.read_text().replace("NOASSERTION", "MIT"))
    return folder


def offer(user, name="ann/words", source=REFERENCE, files=None, index="team"):
    """Offer this code, and return the result."""
    folder = implementation(user, name.replace("/", "-"), source, files)
    with sharing_passes("ops.offer"):
        return user.result("offer", folder, "--as", name, "--index", index)


_passes = {}


def sharing_passes(operation):
    """Have the module `operation` test each archive once in this process, and then reuse that pass.

    It is for setting the scene. A test of what the operation runs calls the command itself.
    """

    def run_once(project, engine, contract, archive, label):
        key = (contract.archive.digest, archive.digest)
        if not (run := _passes.get(key)):
            run = run_offered(project, engine, contract, archive, label)
        if run.trial.ok:
            _passes[key] = run
        now = datetime.now(UTC)
        return replace(run, trial=replace(run.trial, implementation=label), started=now, finished=now)

    return mock.patch(f"symbolon_registry.{operation}.run_offered", run_once)


def write_policy(user, *trusted, settings=""):
    """Write policy.toml, which trusts the keys of these users."""
    tables = "".join(f'[[trusted]]\nkey = "{each.key}"\n' for each in trusted)
    return write_files(user.cwd, {"policy.toml": f"{settings}\n{tables}"}) / "policy.toml"


def statement_about(offered, index):
    """Read the statement of the first attestation about an offer in the folder `index`."""
    listed = json.loads((index / layout.evidence_path(Digest(offered["implementation"]))).read_text())
    envelope = (index / layout.attestation_path(Digest(listed["attestations"][0]["digest"]))).read_text()
    return json.loads(base64.b64decode(json.loads(envelope)["payload"]))


def new_key():
    return PrivateKey(Ed25519PrivateKey.generate())


def signed_by(key, statement, *, failure=None, **details):
    """Make the attestation in which `key` says the same, or with `failure` that a property failed."""
    statement = copy.deepcopy(statement)
    predicate = statement["predicate"]
    runner = {"keyid": key.public.id, "publicKey": to_base64(key.public.raw)}
    predicate["symbolon"] |= {"runner": runner, **details}
    if failure:
        failed = predicate["passedTests"].pop()
        predicate |= {"result": "FAILED", "failedTests": [failed]}
        predicate["symbolon"]["failures"] = {failed: failure}
    return sealed(statement, key)


def plant(index, offered, *files):
    """List each (key id, content) as evidence about an offer, as whoever can write to the folder could."""
    path = index / layout.evidence_path(Digest(offered["implementation"]))
    listed = json.loads(path.read_text())
    for key, content in files:
        (index / layout.attestation_path(Digest.of(content))).write_bytes(content)
        listed["attestations"].append({"digest": Digest.of(content), "key": key})
    path.write_text(json.dumps(listed))
