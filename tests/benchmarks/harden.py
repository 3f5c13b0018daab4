"""`harden` on each bundled contract, beside its cold `validate` and beside mutmut.

mutmut runs from a virtual environment of its own, which this makes in .tools/mutmut.
"""

import json
import os
import subprocess
import sys
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.folder import find_contracts
from symbolon_registry.contract.examples import read_examples
from symbolon_registry.support.parallel import cores
from tests.benchmarks.measuring import in_turn, program, remove, run, scratch
from tests.support import BUNDLED, ROOT, write_files

MUTMUT = ROOT / ".tools/mutmut"

# The same examples and properties, with the same seed and budget, for pytest.
CONFTEST = """
import pathlib, sys, tomllib
import hypothesis, pytest

ROOT = pathlib.Path(__file__).parent
sys.path.insert(0, str(ROOT / "spec"))
SPEC = tomllib.loads((ROOT / "spec/symbolon.toml").read_text())["spec"]
hypothesis.settings.register_profile(
    "spec", max_examples=SPEC["max_examples"], database=None, deadline=None, derandomize=True,
    phases=["generate"], suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("spec")

@pytest.fixture(scope="session")
def impl():
    from reference.impl import run
    from schema import Output
    return lambda value: Output(**run(value if type(value) is dict else value.model_dump(by_alias=True)))
"""
TESTS = """
import json, pathlib
import pytest
from schema import Input

@pytest.mark.parametrize("case", json.loads(pathlib.Path(__file__).with_name("cases.json").read_text()))
def test_example(impl, case):
    if case["raises"]:
        with pytest.raises(ValueError):
            impl(Input(**case["input"]))
    else:
        output = impl(Input(**case["input"])).model_dump()
        assert output == case["output"] or output == pytest.approx(case["output"], rel=1e-9, abs=1e-9)

from properties import *
"""
SETTINGS = """
[tool.mutmut]
source_paths = ["reference"]
also_copy = ["spec", "conftest.py", "test_spec.py", "cases.json"]
pytest_add_cli_args_test_selection = ["test_spec.py"]
"""


def install_mutmut():
    if not (MUTMUT / "bin/mutmut").exists():
        packages = ["mutmut==3.10.0", *(f"{name}=={version(name)}" for name in ("hypothesis", "pydantic"))]
        subprocess.run([sys.executable, "-m", "venv", MUTMUT], check=True)
        subprocess.run([MUTMUT / "bin/pip", "install", "-q", *packages], check=True)


def lay_out_for_mutmut(folder):
    files = Archive.from_folder(folder).files
    cases = json.dumps([vars(example) for example in read_examples(files.get)])
    spec = {f"spec/{path}": files[path] for path in files if not path.startswith(("reference/", "mutants/"))}
    own = {"conftest.py": CONFTEST, "test_spec.py": TESTS, "cases.json": cases, "pyproject.toml": SETTINGS}
    remove("project")
    return write_files(Path("project"), spec | own | {"reference/impl.py": files["reference/impl.py"]})


def cold(*arguments):
    remove("home")
    return run("symbolon", *arguments)


def mutmut(folder):
    with chdir(lay_out_for_mutmut(folder)):
        return run(str(MUTMUT / "bin/mutmut"), "run", "--max-children", cores())


def measure(folder, rounds):
    harden, validate, theirs = in_turn(
        rounds, lambda: cold("harden", folder), lambda: cold("validate", folder), lambda: mutmut(folder)
    )
    found = json.loads(subprocess.check_output([program("symbolon"), "harden", folder, "--json"]))["result"]
    mutants = json.loads(Path("project/mutants/reference/impl.py.meta").read_text())["exit_code_by_key"]
    ours, other = found["slips"] / harden, len(mutants) / theirs
    print(
        f"{os.path.relpath(folder, BUNDLED)}: {harden:.2f} s, {harden / validate:.1f} times a cold validate;"
        f" {found['slips']} slips at {ours:.0f} a second, {ours / other:.1f} times mutmut's {len(mutants)}",
        flush=True,
    )


if __name__ == "__main__":
    folders = [Path(each).absolute() for each in sys.argv[1:]]
    install_mutmut()
    with scratch():
        for folder in folders or find_contracts(BUNDLED):
            measure(folder, rounds=1 if folders else 3)
