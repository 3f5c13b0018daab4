"""Runs uv to lock and to install packages, in such a way that no code of theirs runs.

Only wheels are taken, so nothing is built. The one interpreter that uv starts is our own, which never has the
packages on its path. uv works in an empty project of ours, so it finds nobody else's settings.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import tomlkit
from uv import find_uv_bin

from symbolon_registry.environments.errors import PackageError
from symbolon_registry.environments.limits import UnpackingWatch
from symbolon_registry.environments.lock import PackageLock, PackagePin
from symbolon_registry.environments.package_index import IndexSettings, index_settings
from symbolon_registry.environments.requirements import merged
from symbolon_registry.environments.uv_settings import as_url
from symbolon_registry.support.text import hide_passwords
from symbolon_registry.support.waiting import stop_if_asked

OLDEST_PYTHON = "3.11"

# A workspace's root ends uv's search for settings, even if a folder above it holds a project.
_EMPTY_PROJECT = "[tool.uv.workspace]\nmembers = []\n"
# These would choose other packages than the pins, another project, or what our interpreter imports,
# or would rule out wheels, which are all that we install.
_IGNORED = re.compile(
    r"PYTHON(?!HOME).*|UV_(CONSTRAINT|OVERRIDE|EXCLUDE|PROJECT|WORKING_DIR.*|NO_VERIFY_HASHES|CONFIG_FILE|NO_CONFIG)"
    r"|UV_NO_BINARY.*"
)
_HASH = re.compile(r"--hash=(\S+)")
_STRONG_HASHES = ("sha256", "sha384", "sha512")
_LONGEST_CAUSE = 600
_WHERE = "packages come from the index that you have set for uv or pip"
_UV_IS_OFFLINE = "UV_OFFLINE or your uv.toml keeps uv offline; run the command once with UV_OFFLINE=0"
_CAUSES = {
    r"hash mismatch": (
        "a file does not have the hash that is pinned",
        "the index serves other bytes than were locked; find out why before you lock them again",
    ),
    r"unsupported hash algorithm|invalid hash digest length": (
        "the package index's links have a kind of hash that uv cannot read",
        "have the index's operator switch its links to `#sha256=`",
    ),
    r"invalid peer certificate": (
        "the package index's certificate is not trusted",
        "add its authority to the system's store, or name that one's file in PIP_CERT or SSL_CERT_FILE",
    ),
    r"failed to fetch|failed to download|error sending request|could not be queried": (
        "the package index cannot be reached",
        f"check the network and your login; {_WHERE}",
    ),
    r"\{[^{}]*(sys_platform|platform_system|os_name)[^{}]*\}\S* ha(s|ve) no usable wheels": (
        "a package that it needs on some platforms has no wheel",
        "a lock holds wheels for every platform; choose a version that does without that package",
    ),
    r"no (usable )?wheels|building from source is disabled|no binary distribution": (
        "there is no wheel for this machine",
        "only wheels are installed, since a build runs a package's code; choose a version that has one",
    ),
    r"python version .* does not satisfy": (
        "a newer Python is needed",
        "choose an older version, or raise `python` under [runtime] in the contract's manifest",
    ),
    r"no solution found": ("the index has no versions that fit", f"check the names and versions; {_WHERE}"),
}

_Check = Callable[[], None] | None
"""Is called again and again while uv runs, and ends it by raising."""


@dataclass(frozen=True)
class Installer:
    downloads: Path
    """Where uv keeps what it has fetched."""
    offline: bool = False

    def lock(
        self,
        requires: Sequence[str],
        *,
        keeping: Sequence[PackagePin] = (),
        oldest_python: str = OLDEST_PYTHON,
    ) -> PackageLock:
        """Pin `requires` and all that they need, for every platform and each Python from `oldest_python` on.

        The versions in `keeping` stay where they still fit. `dump` makes the file of the result.
        """
        if not (requires := merged([], requires)):
            return PackageLock((), ())
        options, index = ["--python-version", oldest_python], index_settings()
        pins = self._compile(requires, keeping, options, index)
        if main := index.main_index_alone():
            pins = tuple(self._with_every_hash(pin, options, main) for pin in pins)
        return PackageLock(tuple(requires), pins)

    def install(self, pins: Sequence[PackagePin], target: Path) -> None:
        """Unpack exactly these wheels into `target`, and compile their bytecode. Raises past a limit."""
        with _empty_project() as folder, self._watching(folder, _listed(pins), target) as check:
            (folder / "pins.txt").write_text("\n".join(pin.entry() for pin in pins), "utf-8")
            command = ["install", "--requirements", "pins.txt", "--require-hashes", "--no-deps"]
            command += ["--target", str(target), "--link-mode", "hardlink", "--compile-bytecode"]
            self._pip(folder, command, f"{_listed(pins)} cannot be installed", index_settings(), check)

    def drop_downloads(self) -> None:
        """Empty uv's cache. What is installed stays whole."""
        with _empty_project() as folder:
            self._run(folder, ["cache", "clean"], IndexSettings())

    @contextmanager
    def _watching(self, folder: Path, packages: str, target: Path | None = None) -> Iterator[_Check]:
        """Hold what uv unpacks meanwhile to the limits. Past one, that is removed, and `target` with it."""
        watch = UnpackingWatch(self.downloads, packages)
        try:
            yield watch.check_now_and_then
            watch.check()
        finally:
            if watch.discard():
                if target:  # uv keeps a link of its own to each file, until no other is left.
                    shutil.rmtree(target, ignore_errors=True)
                self._run(folder, ["cache", "prune"], IndexSettings())

    def _compile(
        self, requires: Sequence[str], keeping: Sequence[PackagePin], options: list[str], index: IndexSettings
    ) -> tuple[PackagePin, ...]:
        # Without hashes: uv would copy them, and so never learn of wheels that were added since.
        preferred = "\n".join(replace(pin, hashes=()).entry() for pin in keeping)
        answer = self._resolve(requires, options, index, "locked.txt", preferred)
        entries = answer.replace("\\\n", " ").splitlines()
        # Where an index gives no hashes, uv takes that of one wheel, which may be another platform's.
        if doubtful := [each for each in entries if len(_strong_hashes(each)) < max(2, each.count("--hash"))]:
            entries = [*set(entries).difference(doubtful), *self._hashed_afresh(doubtful, options, index)]
        return PackageLock.parse("\n".join(entries).encode(), "the answer of uv").pins

    def _hashed_afresh(self, entries: list[str], options: list[str], index: IndexSettings) -> Iterator[str]:
        """Give these pins a strong hash for each of their wheels. An index may have only MD5, or none."""
        bare = [_HASH.sub("", entry).strip() for entry in entries]
        options = [*dict.fromkeys([*options, "--no-deps"])]
        packages = tomllib.loads(self._resolve(bare, options, index, "pylock.toml")).get("packages", [])
        wheels = {f"{each['name']}=={each['version']}": each.get("wheels", []) for each in packages}
        for pin, entry in zip(bare, entries, strict=True):
            hashes = _strong_hashes(entry)
            for wheel in wheels.get(pin.split()[0], []):
                known = [
                    f"{kind}:{digest}"
                    for kind, digest in wheel.get("hashes", {}).items()
                    if kind in _STRONG_HASHES
                ]
                url = wheel.get("url") or as_url(wheel["path"])
                # uv fetches and hashes a wheel that is named by its URL, with the user's login and proxy.
                direct = [f"{pin.partition('==')[0]} @ {url}"]
                hashes += known or _strong_hashes(self._resolve(direct, options, index, "locked.txt"))
            yield " --hash=".join([pin, *hashes])

    def _resolve(
        self,
        requires: Sequence[str],
        options: list[str],
        index: IndexSettings,
        file: str,
        preferred: str = "",
    ) -> str:
        """Return uv's lock, in the format that the name `file` implies. `preferred` is an earlier one."""
        packages = hide_passwords(_listed(requires))
        with _empty_project() as folder, self._watching(folder, packages) as check:
            (folder / "wanted.in").write_text("\n".join(requires), "utf-8")
            if preferred:
                (folder / file).write_text(preferred, "utf-8")
            command = ["compile", "wanted.in", "--output-file", file, "--universal", *options]
            command += ["--generate-hashes", "--no-header", "--no-annotate"]
            self._pip(folder, command, f"{packages} cannot be locked", index, check)
            return (folder / file).read_text("utf-8")

    def _with_every_hash(self, pin: PackagePin, options: list[str], main: IndexSettings) -> PackagePin:
        """Add the main index's other wheels to a pin from a mirror that holds only this machine's.

        A shared hash shows that it is the same release, and no stranger's package of that name.
        """
        with suppress(PackageError):
            wanted = replace(pin, hashes=()).entry()
            for found in self._compile([wanted], (), [*options, "--no-deps"], main):
                if set(pin.hashes) <= set(found.hashes):
                    return replace(pin, hashes=found.hashes)
        return pin

    def _pip(
        self, folder: Path, command: list[str], failure: str, index: IndexSettings, check: _Check = None
    ) -> None:
        options = [
            "--only-binary",
            ":all:",
            "--python",
            sys.executable,
            "--no-python-downloads",
            *index.flags,
        ]
        if not (self.offline or index.is_offline):
            options.append("--refresh")  # So that a release of a minute ago is found.
        if (complaint := self._run(folder, ["pip", *command, *options], index, check)) is not None:
            raise self._error(failure, complaint)

    def _run(
        self, folder: Path, command: list[str], index: IndexSettings, check: _Check = None
    ) -> str | None:
        """Run uv, and return what it said if it failed."""
        argv = [find_uv_bin(), *command, "--cache-dir", str(self.downloads), "--quiet", "--color", "never"]
        argv += ["--offline"] if self.offline else []
        env = {name: value for name, value in os.environ.items() if not _IGNORED.fullmatch(name)}
        env |= index.variables | {"UV_NO_WRAP": "1", "UV_CONFIG_FILE": str(folder / "settings.toml")}
        (folder / "settings.toml").write_text(tomlkit.dumps(index.uv_toml), "utf-8")
        if index.authorities:
            env["SSL_CERT_FILE"] = str(folder / "authorities.pem")
            (folder / "authorities.pem").write_bytes(index.authorities)
        nothing = subprocess.DEVNULL
        with open(folder / "log", "w+", encoding="utf-8", errors="replace") as log:
            process = subprocess.Popen(argv, cwd=folder, env=env, stdin=nothing, stdout=nothing, stderr=log)
            _wait_for(process, check)
            log.seek(0)
            return log.read() if process.returncode else None

    def _error(self, failure: str, complaint: str) -> PackageError:
        said = hide_passwords(" ".join(re.sub(r"[^\x20-\x7e]|error:", " ", complaint).split()))
        if re.search(r"network (connectivity is|was) disabled", said, re.IGNORECASE):
            hint = "run the command once without --offline" if self.offline else _UV_IS_OFFLINE
            return PackageError(f"{failure} offline: {said:.{_LONGEST_CAUSE}}", hint=hint)
        known = (words for pattern, words in _CAUSES.items() if re.search(pattern, said, re.IGNORECASE))
        cause, hint = next(known, ("uv failed", _WHERE))
        return PackageError(f"{failure}: {cause} ({said:.{_LONGEST_CAUSE}})", hint=hint)


def _strong_hashes(entry: str) -> list[str]:
    return [each for each in _HASH.findall(entry) if each.startswith(_STRONG_HASHES)]


def _listed(packages: Sequence[object]) -> str:
    more = f" and {len(packages) - 10} more" if len(packages) > 10 else ""
    return ", ".join(map(str, packages[:10])) + more


@contextmanager
def _empty_project() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="symbolon-") as folder:
        Path(folder, "pyproject.toml").write_text(_EMPTY_PROJECT, "utf-8")
        yield Path(folder)


def _wait_for(process: subprocess.Popen[bytes], check: _Check) -> None:
    """Wait for the process to end, and end it if the wait is interrupted."""
    try:
        while process.returncode is None:
            stop_if_asked()
            if check:
                check()
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
    finally:
        process.kill()
        process.wait()
