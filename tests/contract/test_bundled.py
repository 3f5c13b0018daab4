"""Users' lockfiles hold these digests, so a bundled version never changes. Add a new one."""

import pytest

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.folder import find_contracts
from tests.support import BUNDLED, write_contract

DIGESTS = {
    "core/csv-to-records@1": "8642199e897148f728fe7ef5fe31ce8f64a0e4336a22f1ddd0acd4db5b0f5f63",
    "core/csv-to-records@2": "ca31fef9da19b2b6335cedae63fd8476a070153ead99cf550e67a0ed840ab6e3",
    "core/csv-to-records@3": "934eead79fc4befd9cfdf07043cb3259f988057e325d0b0a642c6312ca3a2e60",
    "core/date-parse@1": "44b84fda572841bf5dc008706394f73e3a4deeba5a0782aabc2eccab1a4f590c",
    "core/date-parse@2": "6463809c5486a620405537f195870d0ce54366844c72a7130335301d539a37b4",
    "core/dedupe-lines@1": "3fd3c654c506538e9eb3aacb71f6a8c458d0191ad1786e8f0e2b841f96133e89",
    "core/dedupe-lines@2": "99f9fd274b6d734a2ef78a53ef49ac26bd0be66c64378e6966f1468f5c64386d",
    "core/lru-cache@1": "f77d79d50ea4d050ea8d51341d95d79432346b01f79951ca0208d80551a3f3bc",
    "core/semver-compare@1": "82d2c2610a9fbcbba4d2567014852d245d87a0f826d54688bbea208081118afe",
    "core/semver-compare@2": "8add89c4e211f150c57bafce3e7ce066a118b9e19ffb3ed96960d442b4ae12ad",
    "core/unit-convert@1": "2a3d5375e579fdc33254112b87330b901d31d3f792b60a16b6020c79b80c140d",
    "core/unit-convert@2": "651585cfd95ce59f9eb4b283237555431ebc1fdb001fedcc1cd6ea761cf45c25",
    "core/unit-convert@3": "0860132ad4d195ef6de0bdeed93a0a68a9f0f06e7ad1154713538a5d3e165dbd",
}


def test_the_digests_are_frozen():
    archives = map(Archive.from_folder, find_contracts(BUNDLED))
    assert {archive.identity.alias: archive.digest.hex for archive in archives} == DIGESTS


@pytest.mark.slow
@pytest.mark.shared_verdicts
def test_each_is_valid_and_thorough(symbolon):
    """They are vetted afresh, and later tests reuse the verdicts."""
    for report in symbolon.result("validate", BUNDLED, "--fresh")["contracts"]:
        counts = {check["name"]: check["detail"] for check in report["checks"] if check["status"] == "passed"}
        assert (len(counts), report["warnings"]) == (9, [])
        assert (
            min(int(counts["examples"]) / 12, int(counts["properties"]) / 5, report["mutants"]["total"] / 6)
            >= 1
        )


@pytest.mark.slow
@pytest.mark.shared_verdicts
@pytest.mark.parametrize("name", sorted({alias.partition("@")[0] for alias in DIGESTS}))
def test_the_latest_version_has_no_holes(symbolon, name):
    result = symbolon.result("harden", name, "--check")
    assert result["complete"]
    assert result["killed"] > 75


def test_the_first_tool_gives_the_same_digests(symbolon, symbola):
    odd = write_contract(
        symbolon.cwd, files={"a.md": "x\r\ny\r\r\n", "a/b": "", "é": "", ".hidden": "", "c.pyc": ""}
    )
    for folder in [*find_contracts(BUNDLED), odd]:
        assert symbola("digest", folder).stdout == symbolon("digest", folder).stdout


@pytest.mark.slow
def test_a_contract_from_the_first_tools_init_is_published_and_installed_here(symbolon, symbola):
    symbola("init", "acme/theirs", cwd=symbolon.cwd)
    symbolon("publish", "contracts/acme/theirs/versions/1")
    assert symbolon.result("add", "acme/theirs")["installed"] == ["acme/theirs@1"]


@pytest.mark.parametrize("driver", ["function", "cli"])
@pytest.mark.slow
def test_a_contract_from_our_init_is_valid_there(symbolon, symbola, driver):
    folder = symbolon.cwd / symbolon.result("init", "acme/ours", "--driver", driver)["path"]
    assert symbolon.result("digest", folder)["digest"] in "".join(symbola("validate", folder).stdout.split())
