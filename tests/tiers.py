"""Splits the suite into fast and slow tests, and fails a test that is on the wrong side.

A test is `slow` if it needs a server program or a full vetting. A fixture that starts a server asks for
`starts_server`, which marks its tests. A scripted `Host` is only a thread, and does not count.

A test of something else, such as pins or indexes, still needs admitted contracts. Marked `shared_verdicts`,
its users keep the product's own cache of verdicts in one folder, so a contract that passes is vetted once
for all such tests. The folder is new for each run, and the keys are the product's. A test of what was
vetted, where or how often must not share.
"""

import pytest

from symbolon_registry.engine.engine import Engine
from tests import servers
from tests.users import VERDICTS


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: needs a server program or a full vetting")
    config.addinivalue_line("markers", "readme: runs the README's commands, or the rest of the main job")
    config.addinivalue_line("markers", "shared_verdicts: reuses the vettings that other such tests passed")


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    for item in items:
        if "starts_server" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.slow)


def pytest_runtest_setup(item):
    servers.started.clear()


@pytest.fixture(scope="session")
def starts_server():
    """Marks as slow every test that depends on it."""


@pytest.fixture(scope="session")
def _verdicts_of_this_run(pytestconfig, tmp_path_factory):
    folder = tmp_path_factory.getbasetemp()
    if hasattr(pytestconfig, "workerinput"):  # With `-n`, each worker's folder lies inside that of the run.
        folder = folder.parent
    (folder / "verdicts").mkdir(exist_ok=True)
    return folder / "verdicts"


@pytest.fixture
def shared_verdicts(request, _verdicts_of_this_run):
    """The folder of verdicts that this test's users share, or None if each has their own."""
    return _verdicts_of_this_run if request.node.get_closest_marker("shared_verdicts") else None


@pytest.fixture(autouse=True)
def _fast_unless_marked(request, tmp_path, monkeypatch, shared_verdicts):
    if request.node.get_closest_marker("slow"):
        yield
        return
    reports, vet = [], Engine.vet

    def recorded(*arguments, **options):
        reports.append(report := vet(*arguments, **options))
        return report

    monkeypatch.setattr(Engine, "vet", recorded)
    yield
    if servers.started:
        pytest.fail(f"mark this test `slow`: it started {servers.started[0]}", pytrace=False)
    if not all(report.ok for report in reports):
        pytest.fail("mark this test `slow`: it ran a vetting that failed, and none is shared", pytrace=False)
    # A command in a process of its own is out of sight, but leaves its verdict in its user's home.
    homes = [tmp_path / "home", *tmp_path.glob("*/home")]
    if not shared_verdicts and (reports or any((home / VERDICTS).is_dir() for home in homes)):
        pytest.fail("mark this test `slow`, or `shared_verdicts`: it ran a vetting", pytrace=False)
