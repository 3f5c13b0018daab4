"""Whether an interpreter, be it an implementation's or our own, has what `requirements.lock` pins."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, Self

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from symbolon_registry.environments.provided import is_provided
from symbolon_registry.support.errors import GrantAdvice, InvalidFileError, Problem, SymbolonError
from symbolon_registry.support.text import decode, hide_passwords

# It runs under the user's interpreter, which may be as old as 3.8.
_PROBE = """
import importlib.metadata, json, os, platform, sys
print(json.dumps({
    "markers": {
        "python_full_version": platform.python_version(),
        "python_version": "%d.%d" % sys.version_info[:2],
        "platform_python_implementation": platform.python_implementation(),
        "implementation_name": sys.implementation.name,
        "platform_machine": platform.machine(),
        "sys_platform": sys.platform,
    },
    "packages": [[each.metadata["Name"] or "", each.version] for each in importlib.metadata.distributions()],
    "paths": [entry for entry in sys.path if os.path.isdir(entry)],
}))
"""


class EnvironmentMismatchError(SymbolonError):
    """An interpreter does not have the packages that an implementation pins."""

    code = "environment_mismatch"


@dataclass(frozen=True)
class Environment:
    python: Path
    markers: Mapping[str, str]
    packages: Mapping[str, str]
    paths: list[Path]

    @classmethod
    def of(cls, python: Path, ask: Callable[[Path, str], str]) -> Self:
        try:
            found: Any = json.loads(ask(python, _PROBE).splitlines()[-1])
        except (IndexError, ValueError):
            message = f"{python} did not say which packages it has"
            raise EnvironmentMismatchError(
                message, hint=GrantAdvice("give --python a Python of 3.8 or later")
            ) from None
        # Of two with one name, the first on the path is the one that is imported.
        packages = {str(canonicalize_name(name)): version for name, version in reversed(found["packages"])}
        return cls(python, found["markers"], packages, [Path(entry) for entry in found["paths"]])

    def require(self, lock: bytes, file: str) -> dict[str, str]:
        """The pinned packages that apply here, each of which is installed at its version."""
        versions, faults = {}, []
        for pin in _pins(decode(lock, file), file, dict(self.markers)):
            name = str(canonicalize_name(pin.name))
            versions[name] = self.packages.get(name, "")
            if not (versions[name] and pin.specifier.contains(versions[name], prereleases=True)):
                faults.append(f"{name}{pin.specifier} is pinned, and it has {versions[name] or 'none'}")
        if faults:
            hint = GrantAdvice(f"install {file} into an environment, and name that with --python")
            raise EnvironmentMismatchError(
                f"{self.python} does not match {file}: {'; '.join(faults)}", hint=hint
            )
        return versions


def lacking_here(lock: bytes, file: str) -> list[str]:
    """List the pins that are not installed beside Symbolon. The engine's packages count in any version."""
    found = reversed(list(distributions()))
    installed = {canonicalize_name(each.name or ""): each.version for each in found}
    lacking = []
    for pin in _pins(decode(lock, file), file, {}):
        name = canonicalize_name(pin.name)
        is_met = name in installed and pin.specifier.contains(installed[name], prereleases=True)
        if not (is_met or is_provided(name)):
            lacking.append(f"{name}{pin.specifier}")
    return lacking


def _pins(text: str, file: str, markers: dict[str, str]) -> Iterator[Requirement]:
    """Yield the pins that apply under `markers`. Hashes are passed over, since the wheels are gone."""
    for number, line in enumerate(text.split("\n"), 1):
        if not (bare := re.sub(r"(^|\s)#.*|--hash[= ]\S+|\\\s*$", "", line).strip()):
            continue
        try:
            pin = Requirement(bare)
            applies = pin.marker is None or pin.marker.evaluate(markers)
        except (KeyError, ValueError):
            pin = None
        if pin is None or not re.fullmatch(r"===?[^*,]+", str(pin.specifier)):
            problem = Problem(
                f"{hide_passwords(bare)!r:.80} is not an exact pin such as `name==1.2.3`", file, number
            )
            raise InvalidFileError([problem], hint="`pip freeze` writes such a file")
        if applies:
            yield pin
