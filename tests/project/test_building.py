import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.support import REFERENCE, ROOT, mutant, write_files

pytestmark = pytest.mark.shared_verdicts


@pytest.fixture
def bound(symbolon):
    """A project with one right implementation, one wrong one, and one pin without any."""
    write_files(
        symbolon.cwd,
        {
            "right.py": REFERENCE,
            "wrong.py": mutant("    if not", "    assert len(words) < 3, '<\\x01>'\n    if not"),
        },
    )
    for name in ("right", "wrong", "unbound"):
        symbolon.publish(f"acme/{name}@1")
        symbolon("add", f"acme/{name}", *(["--impl", f"{name}.py"] if name != "unbound" else []))
    return symbolon


def run_pytest(user, *arguments):
    unneeded = ["-p", "no:cacheprovider", "-p", "no:hypothesispytest", "-p", "no:anyio"]
    command = [sys.executable, "-m", "pytest", "-q", *unneeded, *arguments]
    return subprocess.run(command, cwd=user.cwd, env=user.environment(), capture_output=True, text=True)


def test_build_prints_one_table_and_the_counterexample_and_writes_junit(bound):
    lines = bound("build", "--junit", "out/report.xml", status=1).stdout.splitlines()
    assert [line.split() for line in lines[1:4]] == [
        ["acme/right@1", "right.py", "passed", "4/4"],
        ["acme/unbound@1", "-", "no", "implementation"],
        ["acme/wrong@1", "wrong.py", "failed", "3/5"],
    ]
    assert '{"text": "a a a"}' in "".join(lines[4:])
    report = ElementTree.parse(bound.cwd / "out/report.xml").getroot()
    assert [report.get(name) for name in ("tests", "failures", "errors")] == ["10", "2", "0"]
    assert sorted(suite.get("skipped") for suite in report) == ["0", "0", "1"]
    assert "<\\x01>" in report.find(".//failure").text


def test_junit_has_each_cause_in_its_text_and_the_time_that_was_taken(bound):
    (bound.cwd / "wrong.py").unlink()
    write_files(bound.cwd, {"right.py": "import time\ndef run(data): time.sleep(0.05)"})
    bound("build", "--junit", "report.xml", "-k", "examples", status=1)
    report = ElementTree.parse(bound.cwd / "report.xml").getroot()
    outcomes = report.findall(".//testcase/*")
    assert {each.tag for each in outcomes} == {"failure", "error", "skipped"}
    assert all(each.get("message") and each.get("message") in each.text for each in outcomes)
    times = [float(case.get("time")) for case in report.find("testsuite")]
    assert min(times) >= 0.05
    assert float(report.get("time")) == pytest.approx(sum(times))


def test_one_missing_implementation_does_not_stop_the_others(bound):
    (bound.cwd / "wrong.py").unlink()
    assert [each["status"] for each in bound.result("build", status=1)["contracts"]] == [
        "passed",
        "unbound",
        "error",
    ]


def test_build_needs_a_fresh_lockfile_and_no_stray_binding(bound):
    project = bound.cwd / "symbolon-project.toml"
    project.write_text(project.read_text().replace('    "acme/wrong@1",\n', ""))
    assert bound.error("build")["code"] == "stale_lockfile"
    bound("sync")
    assert "acme/wrong@1, which is not pinned" in bound.error("build")["message"]


@pytest.mark.slow
def test_with_the_flag_each_check_is_a_pytest_item(bound):
    done = run_pytest(bound, "--symbolon")
    assert "2 failed, 8 passed" in done.stdout
    assert "FAILED symbolon-project.toml::acme/wrong@1::test_counts_what_was_joined" in done.stdout
    assert "was ignored" in run_pytest(bound, "--symbolon", "--ignore-glob=*.toml").stderr
    assert "6 passed" in run_pytest(bound, "--symbolon", "-k", "examples", "-n", "1").stdout
    assert (
        "1 passed"
        in run_pytest(bound, "--symbolon", "symbolon-project.toml::acme/wrong@1::examples.jsonl:1").stdout
    )


@pytest.fixture
def monorepo(symbolon):
    """A right project at the root and in services/web, and a wrong one in services/api."""
    symbolon.publish()
    for folder, code in ((".", REFERENCE), ("services/web", REFERENCE), ("services/api", "run = dict")):
        write_files(symbolon.cwd / folder, {"words.py": code, "tests/__init__.py": ""})
        symbolon("add", "acme/words", "--impl", "words.py", "--project", ".", cwd=symbolon.cwd / folder)
    return symbolon


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "projects"),
    [
        ([], ["."]),
        (["services/api/tests", "services/web"], ["services/api", "services/web"]),
        (["services"], [".", "services/api", "services/web"]),
        (["-o", "testpaths=services/web/tests", "--rootdir=."], [".", "services/web"]),
    ],
)
def test_pytest_collects_the_projects_that_its_paths_mean(monorepo, arguments, projects):
    lines = run_pytest(monorepo, "--symbolon", "--collect-only", *arguments).stdout.splitlines()
    files = {line.partition("::")[0] for line in lines if "::" in line}
    assert sorted(os.path.dirname(file) or "." for file in files) == projects


@pytest.mark.slow
def test_pytest_fails_with_the_project_that_was_named_and_can_skip_its_items(monorepo):
    skip = "import pytest\ndef pytest_collection_modifyitems(items): items[0].add_marker(pytest.mark.skip)"
    write_files(monorepo.cwd, {"services/api/conftest.py": skip})
    done = run_pytest(monorepo, "--symbolon", "-rs", "services/api")
    assert (done.returncode, "4 failed, 1 skipped" in done.stdout) == (1, True), done.stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [([], "there is no project"), (["--symbolon-python=a", "--symbolon-python=b"], "takes one value")],
)
def test_pytest_refuses_what_it_would_not_honour(symbolon, arguments, said):
    done = run_pytest(symbolon, "--symbolon", *arguments)
    assert (done.returncode, said in done.stderr) == (4, True), done.stderr


def test_unused_the_plugin_loads_next_to_nothing(symbolon):
    check = (
        "import sys\n"
        "def test_it():\n"
        "    print(sorted(name for name in sys.modules if name.startswith('symbolon')))\n"
    )
    write_files(symbolon.cwd, {"test_it.py": check})
    loaded = ["symbolon_registry", "symbolon_registry.testing", "symbolon_registry.testing.plugin"]
    assert str(loaded) in run_pytest(symbolon, "-s").stdout


@pytest.mark.slow
def test_the_example_project_goes_through_add_build_a_failing_change_and_update(symbolon, program):
    """The example project is built, upgraded and corrected."""
    program("node")
    shutil.copytree(ROOT / "fixtures/example-project", symbolon.cwd, dirs_exist_ok=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", symbolon.cwd / ".venv"], check=True)
    shutil.copy(symbolon.cwd / "packages/rowsplit.py", next(symbolon.cwd.glob(".venv/lib/*/site-packages")))
    symbolon("add", "core/csv-to-records@1", "--impl", "src/records.py")
    symbolon("add", "core/semver-compare@1", "--impl", "node src/versions.js")
    symbolon("add", "core/date-parse@1")
    assert [each["status"] for each in symbolon.result("build")["contracts"]] == [
        "passed",
        "unbound",
        "passed",
    ]
    assert "2 passed" in run_pytest(symbolon, "tests").stdout

    (move,) = symbolon.result("update", "core/csv-to-records", "--dry-run")["moves"]
    assert (move["diff"]["callers"], move["implementation"]["status"]) == ("breaking", "failed")
    symbolon("update", "core/csv-to-records")
    symbolon("remove", "core/semver-compare")
    assert "did not raise ValueError" in symbolon("build", status=1).stdout

    provider = symbolon.cwd / "src/records.py"
    strict = provider.read_text().replace("len(row) > len(header)", "len(row) != len(header)")
    strict = strict.replace('["delimiter"])', '["delimiter"], strict=True)').replace(
        "if len(set", 'if "" in header or len(set'
    )
    provider.write_text(strict)
    assert "core/csv-to-records@3  src/records.py  passed" in symbolon("build").stdout
