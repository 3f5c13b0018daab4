"""Who uses what: reports of pins, and the commands that name a release's users."""

import pytest

from symbolon_registry.index.usage_records import UsageReport, UsageReports
from symbolon_registry.support.errors import LimitError
from tests.support import EXAMPLES, REFERENCE, snapshot, write_contract, write_files

pytestmark = pytest.mark.shared_verdicts
LENIENT = {
    "reference/impl.py": REFERENCE.replace('raise ValueError("no words")', "pass"),
    "examples.jsonl": EXAMPLES.replace('"raises": "ValueError"', '"output": {"words": 0}'),
}
"""A version in which a text with no words is no longer an error."""


@pytest.fixture
def owner(new_user):
    user = new_user("owner")
    user.index = user.cwd / "index"
    user("index", "add", "acme", user.index)
    user.publish()
    return user


@pytest.fixture
def app(symbolon, owner):
    write_files(symbolon.cwd, {"symbolon-project.toml": ""})
    symbolon("index", "add", "acme", owner.index)
    symbolon("add", "acme/words@1")
    return symbolon


def users(owner):
    return {each["version"]: each["users"] for each in owner.result("show", "acme/words@1")["versions"]}


def test_a_report_takes_the_place_of_its_names_last(app, owner):
    owner.publish("acme/words@2")
    for name in ("checkout/production", "checkout/staging"):
        assert app.result("build", "--report-as", name)["reported"] == ["acme"]
    app("update")
    app("build", "--report-as", "checkout/staging")
    assert users(owner) == {1: ["checkout/production"], 2: ["checkout/staging"]}
    assert owner.result("yank", "acme/words@1", "--reason", "old")["users"] == ["checkout/production"]
    app("remove", "acme/words")
    app("build", "--report-as", "checkout/production")
    assert users(owner) == {1: [], 2: ["checkout/staging"]}
    owner("push", "--all", "--from", "acme", "--index", mirror := owner.cwd / "mirror")
    assert (mirror / "usage/reports.json").read_bytes() == (owner.index / "usage/reports.json").read_bytes()
    assert owner.result("index", "check", mirror)["problems"] == []


def test_nothing_is_written_unasked_twice_or_for_a_build_that_did_not_pass(app, owner):
    app("build", "--report-as", "first")
    before = snapshot(owner.index)
    app("build", "--report-as", "first")
    app("build")
    for refused in (["-k", "examples"], ["--all"], ["--watch"]):
        app("build", "--report-as", "second", *refused, status=2)
    assert app.error("build", "--report-as", "two words", status=None)["code"] == "invalid_name"
    write_files(app.cwd, {"wrong.py": REFERENCE.replace("len(words)", "1")})
    app("add", "acme/words@1", "--impl", "wrong.py:run", status=None)
    app("build", "--report-as", "second", status=1)
    assert snapshot(owner.index) == before


def test_a_report_that_cannot_be_made_fails_the_command(app, owner, host):
    env = {"SYMBOLON_INDEX_ACME_URL": host(owner.index).url}
    assert "not reported" in app.error("build", "--report-as", "app", env=env, status=None)["message"]


def test_a_report_too_large_for_the_log_is_refused_and_not_cut():
    pins = [f"acme/contract-{number}@1" for number in range(2000)]
    with pytest.raises(LimitError):
        UsageReports.of([]).with_report(UsageReport(name="app", pins=pins, reported=""))


def test_a_backup_keeps_the_reports_at_the_local_index(symbolon, new_user):
    symbolon.publish()
    symbolon("add", "acme/words@1")
    symbolon("build", "--report-as", "app")
    symbolon("backup", "create", "home.backup")
    (other := new_user("other")).publish("acme/other@1")
    other("add", "acme/other@1")
    other("build", "--report-as", "other")
    other("backup", "restore", symbolon.cwd / "home.backup")
    assert users(other) == {1: ["app"]}


@pytest.mark.slow
def test_only_a_breaking_publish_names_the_users(app, owner):
    app("build", "--report-as", "app")

    def breaks(alias, files):
        return owner.result("publish", write_contract(owner.cwd, alias, files=files))["releases"][0]["breaks"]

    more = EXAMPLES + '{"input": {"text": "a b c"}, "output": {"words": 3}}\n'
    assert breaks("acme/words@2", {"examples.jsonl": more}) == {}
    assert breaks("acme/words@3", LENIENT) == {"acme/words@1": ["app"]}


@pytest.mark.slow
def test_code_is_held_to_every_version_in_use_and_to_no_other(app, owner):
    owner.publish("acme/words@2", files=LENIENT)
    write_files(owner.cwd, {"lenient.py": LENIENT["reference/impl.py"]})

    def failures(status):
        result = owner.result("test", "acme/words", "lenient.py:run", "--in-use", status=status)
        return {each["alias"]: each["error"] is not None for each in result["versions"]}

    assert failures(0) == {}
    app("build", "--report-as", "old")
    app("update")
    app("build", "--report-as", "new")
    owner("yank", "acme/words@1", "--reason", "strict")
    assert failures(1) == {"acme/words@1": True, "acme/words@2": False}
    app("build", "--report-as", "old")
    assert failures(0) == {"acme/words@2": False}
    assert owner.error("test", "acme/wrods", "lenient.py:run", "--in-use")["code"] == "not_found"
