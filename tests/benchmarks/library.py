"""`init --from` on real libraries, which are installed for the trial. Its arguments choose among three parts.

`targets` tries 30 functions and classes, and `suites` five whole libraries, each with their own tests.
`cost` times a module of twelve functions beside one. Both lists were written before anything was tried.
"""

import json
import re
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.benchmarks.measuring import compare, program, remove, run, scratch

TARGETS = {
    "semver": ["semver:Version", "semver:Version.parse", "semver:compare"],
    "cachetools": ["cachetools:TTLCache", "cachetools:LRUCache", "cachetools:LFUCache"],
    "humanize": ["humanize:naturaldelta", "humanize:precisedelta", "humanize:intword"],
    "inflection": ["inflection:pluralize", "inflection:camelize", "inflection:parameterize"],
    "python-slugify": ["slugify:slugify", "slugify:smart_truncate"],
    "packaging": [
        "packaging.version:Version",
        "packaging.specifiers:SpecifierSet",
        "packaging.utils:parse_wheel_filename",
        "packaging.requirements:Requirement",
    ],
    "more-itertools": ["more_itertools:chunked", "more_itertools:windowed", "more_itertools:peekable"],
    "idna": ["idna:encode", "idna:decode", "idna:uts46_remap"],
    "isodate": ["isodate:parse_duration", "isodate:duration_isoformat", "isodate:Duration"],
    "python-dateutil": [
        "dateutil.easter:easter",
        "dateutil.relativedelta:relativedelta",
        "dateutil.parser:isoparse",
    ],
}
SUITES = {
    "semver": "semver",
    "inflection": "inflection",
    "python-slugify": "slugify",
    "humanize": "humanize",
    "isodate": "isodate",
}
_FOR_THEIR_TESTS = [
    "pip",
    "pytest",
    "pytest-cov",
    "pytest-benchmark",
    "freezegun",
    "pretend",
    "hypothesis",
    "tomli_w",
]
_TESTS_OF = {
    "packaging.version": "tests/test_version.py -k not(comparison)",
    "packaging.specifiers": "tests/test_specifiers.py -k TestSpecifierSet",
    "packaging.utils": "tests/test_utils.py",
    "packaging.requirements": "tests/test_requirements.py",
    "more_itertools": "tests/test_more.py -k ChunkedTests|WindowedTests|PeekableTests",
    "idna": "tests/test_idna.py",
    "dateutil.easter": "tests/test_easter.py",
    "dateutil.relativedelta": "tests/test_relativedelta.py",
    "dateutil.parser": "tests/test_isoparser.py",
    "inflection": "test_inflection.py",
    "slugify": "tests --ignore tests/test_properties.py",
}
"""Where a library's tests are not all of `tests`."""


def install():
    """Install the libraries, and unpack only the tests from their source releases."""
    run("uv", "venv", "-q", "env")
    run("uv", "pip", "install", "-q", "-p", "env", *TARGETS, *_FOR_THEIR_TESTS)
    for package in TARGETS:
        fetch = ["download", "-q", "--no-deps", "--no-binary", package, "-d", package, package]
        subprocess.run(["env/bin/python", "-m", "pip", *fetch], check=True)
        with tarfile.open(next(Path(package).glob("*.tar.gz"))) as release:
            for member in release.getmembers():
                member.name = member.name.partition("/")[2]
                if member.name.startswith("test"):
                    release.extract(member, package, filter="data")


def adopt(package, target):
    """Return the result of `init`, or None after printing why there is none."""
    python, tests = (
        Path("env/bin/python").absolute(),
        _TESTS_OF.get(target.partition(":")[0], "tests").split(),
    )
    command = [
        python,
        "-m",
        "pytest",
        "-q",
        "--benchmark-disable",
        *(each.replace("|", " or ") for each in tests),
    ]
    name = f"trial/{re.sub('[^a-z0-9]+', '-', target.lower())}"
    words = [
        program("symbolon"),
        "init",
        name,
        "--json",
        "--from",
        target,
        "--python",
        python,
        "--",
        *command,
    ]
    answer = json.loads(subprocess.run(words, cwd=package, capture_output=True, text=True).stdout)
    if not (made := answer.get("result")):
        print(f"{target}: refused: {answer['error']['message']:.300}", flush=True)
        return None
    covered = (
        made["coverage"]
        and f", {len(made['coverage']['covered'])} functions, left out {made['coverage']['left_out']}"
    )
    lost = "".join(f"\n    {each['place']}: {each['reason']:.200}" for each in made["skipped"][:2])
    print(
        f"{target}: {made['usable_calls']} of {made['calls']} calls usable{covered or ''}{lost}", flush=True
    )
    return made


def tally(label, results):
    made = [each for each in results if each]
    usable, calls = (sum(each[key] for each in made) for key in ("usable_calls", "calls"))
    print(f"{label}: {len(made)} of {len(results)} go in, and {usable:,} of {calls:,} calls are usable")


def cost():
    body = "def f{0}(text: str, n: int = 2) -> str:\n    return text[{0} % 3 :] * (n % 3) + '{0}'\n"
    Path("twelve.py").write_text("\n".join(map(body.format, range(12))))
    Path("use.py").write_text(
        "import twelve\n" + "".join(f"twelve.f{n}('ab'), twelve.f{n}('c d', 1)\n" for n in range(12))
    )

    def init(name, target):
        remove(f"contracts/t/{name}", "home")
        return run("symbolon", "init", f"t/{name}", "--from", target, "--", sys.executable, "use.py")

    def test(name, *code):
        return run("symbolon", "test", f"contracts/t/{name}/versions/1", *code, "--fresh")

    def validate():
        remove("home")
        return run("symbolon", "validate", "contracts/t/one/versions/1")

    compare(
        "init of twelve, and of one", 1, lambda: init("all", "twelve.py"), lambda: init("one", "twelve.py:f1")
    )
    compare(
        "test of twelve, and of one",
        1,
        lambda: test("all", "twelve.py", "--call", "steps"),
        lambda: test("one", "twelve.py:f1", "--call", "keywords"),
    )
    compare("init of one, and a cold validate", 1, lambda: init("one", "twelve.py:f1"), validate)
    Path("paths.py").write_text(
        "def paths(n: int):\n    return 1 if n < 2 else paths(n - 1) + paths(n - 2)\n"
    )
    compare("the same, where cost grows fast", 1, lambda: init("one", "paths.py:paths"), validate)


if __name__ == "__main__":
    parts = sys.argv[1:] or ["cost", "targets", "suites"]
    with scratch():
        if "cost" in parts:
            cost()
        if {"targets", "suites"} & set(parts):
            install()
        if "suites" in parts:
            tally("Whole libraries", [adopt(*pair) for pair in SUITES.items()])
        if "targets" in parts:
            tally(
                "Functions and classes",
                [adopt(package, each) for package, some in TARGETS.items() for each in some],
            )
