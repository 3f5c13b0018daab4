"""An index with no log whose list of releases lacks one: restored from an old copy, or badly merged."""

import json

import pytest

from tests.index.logs import without_log
from tests.support import write_contract

pytestmark = pytest.mark.shared_verdicts


@pytest.fixture
def lose(symbolon):
    """Publishes two versions and pins the second. Returns a function that takes one out of the list."""
    symbolon("index", "add", "acme", "./index")
    for version in (1, 2):
        symbolon.publish(f"acme/words@{version}")
    symbolon("add", "acme/words")

    def without(version):
        without_log(symbolon.cwd / "index", symbolon)
        listing = json.loads((path := symbolon.cwd / "index/index/acme/words.json").read_text())
        del listing["releases"][version - 1]
        path.write_text(json.dumps(listing))

    return without


def test_a_pin_moves_back_only_when_asked_to(symbolon, lose):
    lose(2)
    for command in (["update"], ["update", "--repin"], ["add", "acme/words"]):
        assert "no longer has acme/words@2" in symbolon.error(*command)["message"]
        assert list(symbolon.pins()) == ["acme/words@2"]
    symbolon("add", "acme/words@1")
    assert list(symbolon.pins()) == ["acme/words@1"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_lost_release_is_named_until_it_is_published_again(symbolon, lose, version):
    lose(version)
    for flags in ([], ["--repair"], []):
        assert (
            f"acme/words@{version} was released" in symbolon("index", "check", "acme", *flags, status=1).text
        )
    symbolon.publish(f"acme/words@{version}")
    symbolon("index", "check", "acme")


def test_a_repair_names_a_release_that_only_the_catalog_remembers(symbolon, lose):
    lose(2)
    for report in symbolon.cwd.glob("index/reports/*/*"):
        report.unlink()
    assert "acme/words@2 was released" in symbolon("index", "check", "acme", "--repair", status=1).text


def test_its_publisher_cannot_give_the_number_to_other_content(symbolon, lose):
    lose(2)
    folder = write_contract(symbolon.cwd, "acme/words@2", title="Another")
    assert symbolon.error("publish", folder)["code"] == "version_taken"


def test_a_release_is_not_copied_without_asking_for_its_yank(symbolon, lose):
    symbolon("yank", "acme/words@2", "--reason", "wrong")
    symbolon.publish("acme/words@1", "--index", "local")
    (symbolon.cwd / "index").rename(symbolon.cwd / "away")
    for ref in ("acme/words@2", "acme/words@1"):
        assert symbolon.error("push", ref, "--index", "./mirror")["code"] == "no_index"
