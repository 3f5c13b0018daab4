"""`add --use`: an offer is pinned only after it has passed here, and it runs confined or not at all."""

import sys

import pytest

from symbolon_registry.artifacts.names import Digest
from symbolon_registry.index import layout
from tests.index.logs import without_log
from tests.offers.consumers import (
    DIFFERENT,
    PROJECT_FILE,
    WRONG,
    add_evidence,
    copy_of,
    new_auditor,
    offer_of,
    offer_untested,
    rewrite,
    set_key,
    trust,
    variant,
)
from tests.offers.publishers import CONTRACT, offer
from tests.support import REFERENCE, flip_a_bit, snapshot, write_contract, write_files

pytestmark = [pytest.mark.shared_verdicts, pytest.mark.usefixtures("sandbox")]


def refusal(user, *arguments, status=1):
    """Run an `add` of the contract that must fail and change nothing, and return its error."""
    before = snapshot(user.cwd)
    error = user.error("add", CONTRACT, *arguments, status=status)
    assert snapshot(user.cwd) == before
    return error


def test_an_offer_is_tested_pinned_bound_and_built(ann, bob):
    digest = offer(ann)["implementation"]
    result = bob.result("add", CONTRACT, "--use", "ann/words")
    (used,) = result["used"]
    assert [check["status"] for check in used["checks"]] == ["passed"] * 4
    assert used["compared"] > 0
    assert (used["differences"], used["verdict"], used["trusted"]) == ([], None, False)
    assert result["offers"]["added"] == [used["pin"]]
    assert (bob.cwd / "symbolon.lock").read_text() == (
        'format = "symbolon.lock/2"\n\n[[contract]]\n'
        f'alias = "{CONTRACT}"\ndigest = "{ann.contract}"\nindex = "team"\n'
        f'offer = {{ alias = "ann/words@1", digest = "{digest}", index = "team" }}\n'
    )
    assert f'"{CONTRACT}" = {{use = "ann/words@1"}}' in (bob.cwd / PROJECT_FILE).read_text()
    assert (copy_of(bob) / "impl.py").read_text() == REFERENCE
    (built,) = bob.result("build")["contracts"]
    assert (built["implementation"], built["status"], len(built["checks"])) == ("ann/words@1", "passed", 4)


def test_a_name_means_its_newest_offer_that_is_not_yanked(ann, bob):
    digests = [offer(ann, source=variant(number))["implementation"] for number in range(3)]
    ann("yank", "ann/words@3", "--for", CONTRACT, "--reason", "slow")
    assert bob.result("add", CONTRACT, "--use", "ann/words")["used"][0]["pin"]["digest"] == digests[1]
    assert refusal(bob, "--use", "ann/words@3")["code"] == "yanked"
    bob("add", CONTRACT, "--use", "ann/words@1")
    assert [path.name for path in copy_of(bob).parent.glob("[!.]*")] == [Digest(digests[0]).hex]


def test_an_offer_that_fails_here_is_refused_with_its_counterexample(ann, bob, team):
    offer_untested(ann, team, "ann/words", WRONG)
    error = refusal(bob, "--use", "ann/words")
    assert error["code"] == "implementation_failed"
    assert error["details"]["evidence"]["input"] == {"text": "one  two"}
    assert "one  two" in bob("add", CONTRACT, "--use", "ann/words", status=1).text


def test_an_offer_that_differs_from_the_reference_is_refused(ann, bob, team):
    offer_untested(ann, team, "ann/words", DIFFERENT)
    error = refusal(bob, "--use", "ann/words")
    assert "differs from its reference" in error["message"]
    assert error["details"]["evidence"]["actual_json"] == {"output": {"words": 99}}


def test_a_swapped_archive_is_refused(ann, bob, team):
    flip_a_bit(team / layout.blob_path(Digest(offer(ann)["implementation"])))
    assert refusal(bob, "--use", "ann/words")["code"] == "digest_mismatch"


def test_an_index_cannot_give_a_pinned_offer_other_code(ann, bob, team):
    first, second = offer(ann), offer(ann, "ann/other", variant("other"))
    bob("add", CONTRACT, "--use", "ann/words")
    listed = team / layout.offers_path(Digest(ann.contract))
    rewrite(listed, first["implementation"], second["implementation"])
    assert refusal(bob, "--use", "ann/words")["code"] == "lost_history"
    without_log(team, bob)
    assert refusal(bob, "--use", "ann/words")["code"] == "alias_rebound"


def test_an_index_with_keys_demands_a_signed_offer(new_user, ann, bob, team):
    offer(ann)
    offer(bob, "bob/words", variant("bob"))
    config = bob.home / "config.toml"
    config.write_text(f'{config.read_text()}keys = ["{ann.key}"]\n')
    assert refusal(bob, "--use", "bob/words")["code"] == "unsigned_release"
    bob("add", CONTRACT, "--use", "ann/words")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--use", "ann/words", "--impl", "words.py"], "--use and --impl"),
        (["--use", "ann/words", "--allow-network"], "--use and --allow-network"),
        (["--use", "ann/words", "--allow-read", "."], "--use and --allow-read"),
        (["--use", "ann/words", "--pass-env", "HOME"], "--use and --pass-env"),
        (["--use", "ann/words", "--python", sys.executable], "--use and --python"),
        (["--use", "ann/words", "--call", "keywords"], "--use and --call"),
        (["--use", "ann/words", "--editable"], "--editable and --use"),
        (["--use", "ann/words", "core/slugify@1"], "exactly one contract"),
        (["--use", "src/words.py"], "not the name of an offer"),
        (["--use", ""], "not the name of an offer"),
    ],
)
def test_what_does_not_go_with_use_is_refused(symbolon, arguments, said):
    assert said in refusal(symbolon, *arguments, status=2)["message"]


@pytest.mark.parametrize(
    "option", ["allow-network = true", 'allow-read = ["/"]', 'pass-env = ["HOME"]', 'python = "python3"']
)
def test_a_project_file_cannot_grant_an_offer_anything(symbolon, option):
    binding = f'[implementations]\n"{CONTRACT}" = {{ use = "ann/words@1", {option} }}\n'
    write_files(symbolon.cwd, {PROJECT_FILE: binding})
    assert f"`{option.split()[0]}` does not go with `use`" in symbolon.error("build")["message"]


def test_without_a_sandbox_an_offer_is_neither_added_nor_built(ann, bob):
    offer(ann)
    bob("add", CONTRACT)
    assert refusal(bob, "--use", "ann/words", "--no-sandbox", status=5)["code"] == "no_sandbox"
    bob("add", CONTRACT, "--use", "ann/words")
    assert bob.error("build", "--no-sandbox", status=5)["code"] == "no_sandbox"


def test_an_offer_gets_nothing_of_the_project_or_of_the_flags(ann, bob, team):
    secret = write_files(bob.cwd, {"secret.txt": "x"}) / "secret.txt"
    checks = f"import os\nassert 'WORD' not in os.environ\ntry:\n    open({str(secret)!r})\n"
    offer_untested(ann, team, "ann/words", f"{checks}except PermissionError:\n{_indented(REFERENCE)}")
    bob("add", CONTRACT, "--use", "ann/words")
    assert bob.result("allow")["grants"] == {}
    document = bob.json("build", "--allow-read", bob.cwd, "--pass-env", "WORD", env={"WORD": "x"})
    assert document["result"]["contracts"][0]["status"] == "passed"
    assert document["warnings"] == [
        "ann/words@1 is fetched code, so it runs without --pass-env, --allow-read"
    ]


def _indented(source):
    return "".join(f"    {line}\n" for line in source.splitlines())


def test_an_offer_takes_the_place_of_own_code_and_of_its_known_failures(ann, bob):
    offer(ann)
    write_files(bob.cwd, {"words.py": WRONG})
    bob("add", CONTRACT, "--impl", "words.py")
    plain = (bob.cwd / "symbolon.lock").read_bytes()
    bob("build", "--accept")
    bob("add", CONTRACT, "--use", "ann/words")
    bob("build")
    installed = copy_of(bob)
    result = bob.result("add", CONTRACT, "--impl", "words.py")
    assert [pin["alias"] for pin in result["offers"]["removed"]] == ["ann/words@1"]
    assert (bob.cwd / "symbolon.lock").read_bytes() == plain
    assert not installed.parent.exists()


def test_an_editable_contract_cannot_keep_an_offer(ann, bob):
    offer(ann)
    bob("add", CONTRACT, "--use", "ann/words")
    error = bob.error("add", "--editable", write_contract(bob.cwd))
    assert "cannot be editable and use ann/words@1" in error["message"]
    assert offer_of(bob)["alias"] == "ann/words@1"


def test_trusted_needs_a_policy_and_an_offer_that_it_establishes(ann, bob):
    assert "has no policy" in refusal(bob, "--use", "trusted")["message"]
    set_key(bob, 'policy = "policy.toml"')
    assert "policy.toml does not exist" in refusal(bob, "--use", "trusted")["message"]
    trust(bob, bob)
    assert "none of your indexes has an offer" in refusal(bob, "--use", "trusted")["message"]
    offer(ann)
    error = refusal(bob, "--use", "trusted")
    assert error["code"] == "not_established"
    assert "ann/words@1 is UNKNOWN (0 of the 1 independent sources" in error["message"]


def test_trusted_takes_the_most_sources_then_the_first_name_then_the_newest(ann, bob, team):
    names = ["ann/alpha", "ann/beta", "ann/beta", "ann/gamma"]
    alpha, _, _, gamma = (offer(ann, name, variant(place)) for place, name in enumerate(names))
    trust(bob, ann, auditor := new_auditor())

    def chosen():
        (used,) = bob.result("add", CONTRACT, "--use", "trusted")["used"]
        assert (used["trusted"], used["verdict"]) == (True, "FACT")
        return used["pin"]["alias"], used["reason"]

    add_evidence(auditor, team, gamma)
    add_evidence(new_auditor(), team, alpha)
    assert chosen() == (
        "ann/gamma@1",
        "of the 4 offers that the policy establishes, it has the most sources:"
        " 2 trusted independent sources saw it pass, and none saw it fail",
    )
    ann("yank", "ann/gamma@1", "--for", CONTRACT, "--reason", "slow")
    alias, reason = chosen()
    assert (alias, "comes first by name" in reason) == ("ann/alpha@1", True)
    add_evidence(auditor, team, alpha, failure="it miscounts")
    alias, reason = chosen()
    assert (alias, "as ann/beta@1, and is newer" in reason) == ("ann/beta@2", True)
    assert '{use = "ann/beta@2", trusted = true}' in (bob.cwd / PROJECT_FILE).read_text()


def test_to_name_a_refuted_offer_is_refused(ann, bob, team):
    add_evidence(auditor := new_auditor(), team, offer(ann), failure="it miscounts")
    trust(bob, auditor)
    assert refusal(bob, "--use", "ann/words", "--strict")["code"] == "not_established"
    assert "ann/words@1 is REFUTED" in refusal(bob, "--use", "ann/words")["message"]
