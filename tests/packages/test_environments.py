"""Locking, installing and cleaning, with the real uv and no contract code."""

import io
import os
import signal
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from symbolon_registry.environments.cache import EnvironmentCache
from symbolon_registry.environments.errors import PackageError
from symbolon_registry.environments.limits import disk_use
from symbolon_registry.environments.lock import PackageLock
from symbolon_registry.environments.package_index import index_settings
from symbolon_registry.support.observer import Observer
from tests.support import snapshot, write_contract, write_files
from tests.wheels import PackageIndex, sha256

LOCK = "requirements.lock"


@pytest.fixture
def cache(tmp_path):
    return EnvironmentCache(tmp_path / "environments", Observer(), offline=False)


@pytest.fixture
def folder(symbolon):
    return write_contract(symbolon.cwd)


def pins(text):
    return PackageLock.parse(text.encode(), LOCK).for_this_python()


def built(user):
    return sorted((user.home / "cache/environments/built").glob("[!.]*"))


def test_require_adds_keeps_upgrades_and_removes(symbolon, index, folder):
    def require(*arguments):
        return symbolon.result("require", folder, *arguments)

    index.add("base", "1")
    index.add("windows", "1", tag="py3-none-win_amd64")
    index.add("top", "1", requires=["base", "windows; sys_platform == 'win32'"])
    index.add("other", "1")
    assert require("top<3")["added"] == ["base==1", "top==1", "windows==1"]
    assert 'windows==1 ; sys_platform == "win32"' in (folder / LOCK).read_text()
    for name, version in (("base", "2"), ("top", "2"), ("top", "3")):
        index.add(name, version, requires=["base"] if name == "top" else [])
    assert not require("top")["changed"]
    assert require("other")["added"] == ["other==1"]
    upgraded = require("--upgrade", "base")
    assert (upgraded["added"], upgraded["requires"]) == (["base==2"], ["other", "top<3"])
    assert require("--upgrade")["added"] == ["top==2"]
    assert require("--remove", "Top")["pins"] == ["other==1"]
    assert symbolon.error("require", folder, "--remove", "othr")["hint"] == "did you mean `other`?"
    require("--remove", "other")
    assert not (folder / LOCK).exists()


@pytest.mark.parametrize(
    ("asked", "status", "said"),
    [
        ("absent", 5, "no versions that fit"),
        ("foreign", 5, "no wheel for this machine"),
        ("source", 5, "no wheel for this machine"),
        ("./local", 2, "does not name a package"),
        ("thing @ http://127.0.0.1:1/thing.whl", 2, "does not name a package"),
    ],
)
def test_a_failed_require_changes_nothing_and_builds_no_source(symbolon, index, folder, asked, status, said):
    index.add("foreign", "1", tag="py3-none-win_amd64")
    (index.folder / "source").mkdir()
    setup = f"open({str(folder / 'ran')!r}, 'w')".encode()
    with tarfile.open(index.folder / "source/source-1.tar.gz", "w:gz") as sdist:
        member = tarfile.TarInfo("source-1/setup.py")
        member.size = len(setup)
        sdist.addfile(member, io.BytesIO(setup))
    index.list_files("source")
    before = snapshot(folder)
    assert said in symbolon.error("require", folder, asked, status=status)["message"]
    assert (snapshot(folder), built(symbolon)) == (before, [])


def test_each_failure_to_install_names_its_cause_and_leaves_nothing(cache, index, tmp_path):
    def failure(line, of=cache):
        with pytest.raises(PackageError) as caught, of.use(pins(line)):
            pass
        assert not list((tmp_path / "environments/built").iterdir())
        return caught.value.message

    good = index.add("thing", "1")
    offline = EnvironmentCache(tmp_path / "environments", Observer(), offline=True)
    assert "thing==1 cannot be installed offline" in failure(good, offline)
    assert not index.requests
    assert "does not have the hash" in failure(f"thing==1 --hash=sha256:{'0' * 64}")
    assert "no wheel for this machine" in failure(index.add("foreign", "1", tag="py3-none-win_amd64"))
    unfetched = index.add("later", "1")
    index.close()
    assert "cannot be reached" in failure(unfetched)


def test_offline_makes_a_new_environment_of_cached_wheels(cache, index, tmp_path):
    one, two = index.add("one", "1"), index.add("two", "1")
    with cache.use(pins(one + two)):
        index.close()
    with EnvironmentCache(tmp_path / "environments", Observer(), offline=True).use(pins(two)) as environment:
        assert [file.name for file in environment.site_packages.glob("*.py")] == ["two.py"]


def test_installing_runs_nothing_of_a_package(cache, index, tmp_path, monkeypatch):
    code = f"import os; open({str(tmp_path / 'ran')!r}, 'w')\n"
    line = index.add("eager", "1", dict.fromkeys(["eager.pth", "sitecustomize.py", "compileall.py"], code))
    monkeypatch.setenv("PYTHONPATH", ".")
    with cache.use(pins(line)) as environment:
        assert list(environment.site_packages.glob("__pycache__/sitecustomize.*.pyc"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("file", ["uv.toml", "pyproject.toml"])
def test_a_strangers_settings_do_not_choose_the_index(symbolon, index, folder, tmp_path, monkeypatch, file):
    index.add("thing", "1")
    with closing(PackageIndex(tmp_path / "theirs")) as theirs:
        theirs.add("thing", "666")
        settings = f'extra-index-url = ["{theirs.url}"]\n'
        if file == "pyproject.toml":
            settings = (
                f'[project]\nname = "p"\nversion = "1"\n[tool.uv]\n{settings}workspace.members = ["*"]\n'
            )
        for place in (folder, symbolon.cwd):
            write_files(place, {file: settings})
        monkeypatch.setattr(tempfile, "tempdir", str(symbolon.cwd))
        assert symbolon.result("require", folder, "thing")["pins"] == ["thing==1"]
        assert not theirs.requests


@pytest.mark.parametrize("way", ["uv.toml", "pip.conf", "PIP_INDEX_URL"])
def test_the_users_index_is_used_however_it_is_set(cache, index, tmp_path, monkeypatch, way):
    line = index.add("symbolon-test-thing", "1")
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.setenv("HTTPS_PROXY", index.url)  # So that a failure here asks no public index.
    if way == "uv.toml":
        write_files(tmp_path, {"config/uv/uv.toml": f'[[index]]\nurl = "{index.url}"\ndefault = true\n'})
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{index.url}/not-for-uv")
    elif way == "pip.conf":
        write_files(
            tmp_path, {way: f"[global]\nindex-url = {index.url}/old\n[install]\nindex_url = {index.url}"}
        )
        monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / way))
    else:
        monkeypatch.setenv(way, index.url)
    assert list(cache.installer.lock(["symbolon-test-thing"]).pins) == pins(line)
    assert all(path.startswith("/symbolon-test-thing/") for path in index.requests)


def test_a_mirror_of_one_platform_still_gives_a_lock_for_all(cache, index, tmp_path, monkeypatch):
    for tag in ("py3-none-any", "py3-none-win_amd64"):
        index.add("thing", "1", tag=tag)
    index.add("private", "1")
    with closing(PackageIndex(tmp_path / "mirror")) as mirror:
        mirror.add("private", "1", {"ours.py": ""})
        write_files(
            mirror.folder,
            {
                "thing/thing-1-py3-none-any.whl": (
                    index.folder / "thing/thing-1-py3-none-any.whl"
                ).read_bytes()
            },
        )
        mirror.list_files("thing")
        monkeypatch.delenv("UV_DEFAULT_INDEX")
        monkeypatch.setenv("PIP_INDEX_URL", index.url)
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", mirror.url)
        private, thing = cache.installer.lock(["thing", "private"]).pins
    assert len(thing.hashes) == 2
    assert private.hashes == (f"sha256:{sha256(next(mirror.folder.glob('private/*.whl')))}",)


def test_an_interrupted_install_leaves_none_and_concurrent_ones_share_one(symbolon, index, folder):
    write_files(folder, {LOCK: index.add("thing", "1")})
    for ending in (signal.SIGINT, signal.SIGKILL):
        index.may_send_wheels.clear()
        index.asked_for_wheel.clear()
        with symbolon.start("schema", folder, start_new_session=True) as process:
            assert index.asked_for_wheel.wait(60)
            process.send_signal(ending)
            process.wait()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        assert built(symbolon) == []
    processes = [symbolon.start("schema", folder) for _ in range(3)]
    index.may_send_wheels.set()
    said = [process.communicate(timeout=120) for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], said
    (environment,) = built(symbolon)
    assert list(environment.glob("lib/*/site-packages/thing.py"))


def test_cleaning_spares_what_is_in_use_or_recent(cache, index, tmp_path):
    with cache.use(pins(index.add("thing", "1"))) as environment:
        assert cache.collect([], 0, dry_run=False) == []
        assert (environment.site_packages / "thing.py").read_text()
    assert cache.collect([], 3600, dry_run=False) == []
    litter = write_files(environment.folder.with_name(".symbolon-killed.tmp"), {"half": ""})
    os.utime(litter, (0, 0))
    assert [each.packages for each in cache.collect([], 0, dry_run=True)] == [["thing==1"]]
    assert len(cache.collect([], 0, dry_run=False)) == 1
    left = {path for path, content in snapshot(tmp_path / "environments").items() if content}
    assert left <= {"downloads/CACHEDIR.TAG"}  # Some versions of uv keep their cache's marker.


def test_a_folder_that_is_pips_index_and_is_gone_is_not_replaced_by_another(
    cache, index, tmp_path, monkeypatch
):
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.setenv("PIP_INDEX_URL", str(tmp_path / "unmounted"))
    assert index_settings().variables["UV_DEFAULT_INDEX"] == (tmp_path / "unmounted").as_uri()


@pytest.mark.parametrize("setting", ["UV_OFFLINE", "UV_FIND_LINKS", "UV_CONFIG_FILE"])
def test_uvs_variables_mean_what_they_do_in_the_working_folder(cache, index, tmp_path, monkeypatch, setting):
    line = index.add("thing", "1")
    write_files(tmp_path, {"mine.toml": "concurrent-downloads = 1\n"})
    with cache.use(pins(line + index.add("other", "1"))):
        monkeypatch.chdir(tmp_path)
    values = {"UV_OFFLINE": "1", "UV_FIND_LINKS": "package-index/thing", "UV_CONFIG_FILE": "mine.toml"}
    monkeypatch.setenv(setting, values[setting])
    with cache.use(pins(line)) as environment:
        assert (environment.site_packages / "thing.py").exists()


@pytest.mark.parametrize(
    ("wheels", "files", "scope"),
    [
        (1, {"zeros": bytes(2 << 20)}, "one wheel is 1 MiB"),
        (1, {f"empty/{n}": "" for n in range(300)}, "one wheel is 1 MiB"),
        (5, {"zeros": bytes(900 << 10)}, "all wheels together is 4 MiB"),
    ],
    ids=["large", "many files", "many wheels"],
)
def test_packages_past_the_limit_are_refused_and_leave_little(
    cache, index, tmp_path, monkeypatch, wheels, files, scope
):
    lock = pins("".join(index.add(f"big{n}", "1", files) for n in range(wheels)))
    monkeypatch.setenv("SYMBOLON_MAX_WHEEL_MIB", "1")
    for _ in range(2):
        with pytest.raises(PackageError, match=scope), cache.use(lock):
            pass
        assert disk_use(tmp_path / "environments") < 1 << 20
    monkeypatch.delenv("SYMBOLON_MAX_WHEEL_MIB")
    with cache.use(lock) as environment:
        assert (environment.site_packages / next(iter(files))).exists()


def test_two_requires_at_once_keep_both_pins(symbolon, index, folder):
    for name in ("slow", "quick"):
        index.add(name, "1")
    index.may_send_wheels.clear()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(symbolon.spawned, "require", folder, "slow")
        assert index.asked_for_wheel.wait(60)
        (folder / LOCK).write_text("# requires: quick\n" + index.add("quick", "1"))
        index.may_send_wheels.set()
        first.result()
    assert [pin.name for pin in pins((folder / LOCK).read_text())] == ["quick", "slow"]
