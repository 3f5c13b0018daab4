"""Projects that use offers of the small contract, and what can happen to those offers at their index."""

import shutil
from pathlib import Path
from types import SimpleNamespace

from symbolon_registry.artifacts.implementations import pack_implementation
from symbolon_registry.artifacts.names import Alias, ContractId
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.backends.folder import FolderFiles
from symbolon_registry.index.offers import AttestationFile, Submission
from tests.offers.publishers import (
    CONTRACT,
    implementation,
    new_key,
    plant,
    sharing_passes,
    signed_by,
    statement_about,
    write_policy,
)
from tests.support import REFERENCE, contract

PROJECT_FILE = "symbolon-project.toml"
WRONG = REFERENCE.replace("len(words)}", "1}")
DIFFERENT = REFERENCE.replace(
    "    if not words:", '    if not data["text"].isascii():\n        return {"words": 99}\n    if not words:'
)
"""It passes the spec, which has only ASCII."""


def variant(remark):
    """The right code, with a digest of its own."""
    return f"{REFERENCE}# {remark}\n"


def offer_untested(user, index, name, source, alias=CONTRACT, files=None):
    """List code without the test that `offer` makes, as whoever can write to the folder `index` could."""
    folder = implementation(user, f"untested-{name.replace('/', '-')}", source, files, alias)
    made_for, archive = contract(alias), pack_implementation(folder)
    submission = Submission(ContractId(name), archive, AttestationFile(b"{}", user.key), [], made_for)
    FileIndex(FolderFiles(index)).offers(Alias(alias), made_for.digest).publish(submission)
    return archive.digest


def use(user, name="ann/words"):
    """Make the project use an offer, as the scene for a test of something else."""
    with sharing_passes("offers.trial"):
        user("add", CONTRACT, "--use", name)


def new_auditor():
    """Someone who has only a key."""
    private = new_key()
    return SimpleNamespace(private=private, key=private.public.id)


def add_evidence(auditor, index, offered, failure=None):
    """Add a pass, or a failure, to an offer's evidence."""
    attestation = signed_by(auditor.private, statement_about(offered, index), failure=failure)
    plant(index, offered, (auditor.key, attestation))


def trust(user, *trusted, settings=""):
    """Give the project a policy that trusts these people."""
    write_policy(user, *trusted, settings=settings)
    set_key(user, 'policy = "policy.toml"')


def set_key(user, line):
    """Put a top-level key into the project file."""
    file = user.cwd / PROJECT_FILE
    text = file.read_text() if file.exists() else ""
    file.write_text(text if line in text else f"{line}\n{text}")


def rewrite(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def clone(user, to):
    """Give the user `to` what git would keep of a project."""
    shutil.copytree(user.cwd, to.cwd, ignore=shutil.ignore_patterns(".symbolon"), dirs_exist_ok=True)
    return to


def offer_of(user):
    """The pinned offer of the project's first contract, as `list` gives it."""
    return user.result("list")["contracts"][0]["offer"]


def copy_of(user):
    return Path(offer_of(user)["path"])
