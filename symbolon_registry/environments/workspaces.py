"""Finds the npm, Yarn or pnpm workspace around a package. Its top folder holds what the package installs."""

import json
import re
from fnmatch import fnmatchcase
from pathlib import Path

from symbolon_registry.environments.interpreters import visible_entries

_LISTED_IN_YAML = re.compile(r"""^\s*-\s*["']?([^"'\s#]+)""", re.MULTILINE)


def workspace_around(folder: Path) -> Path | None:
    """Return the top of the nearest workspace that lists, as a member, a package that holds `folder`."""
    packages = [each for each in (folder, *folder.parents) if (each / "package.json").is_file()]
    for top in folder.parents if packages else ():
        members = [each.relative_to(top) for each in packages if top in each.parents]
        if any(_matches(member, pattern) for pattern in _member_patterns(top) for member in members):
            return top
    return None


def hoisted_packages(workspace: Path) -> list[Path]:
    """List the installed packages, without tools' caches and the links to the workspace's other members."""
    installed = workspace / "node_modules"
    if installed.is_symlink() or not installed.is_dir():
        return []
    of_pnpm = installed / ".pnpm"
    return visible_entries(installed) + ([] if of_pnpm.is_symlink() else [of_pnpm])


def _member_patterns(top: Path) -> list[str]:
    try:
        if (of_pnpm := top / "pnpm-workspace.yaml").is_file():
            return _LISTED_IN_YAML.findall(of_pnpm.read_text("utf-8-sig"))
        manifest = json.loads((top / "package.json").read_bytes())
    except (OSError, ValueError):
        return []
    match manifest:
        case {"workspaces": list(patterns) | {"packages": list(patterns)}}:
            return [*map(str, patterns)]
    return []


def _matches(member: Path, pattern: str) -> bool:
    glob = Path(pattern)
    has_its_depth = "**" in glob.parts or len(glob.parts) == len(member.parts)
    return has_its_depth and fnmatchcase(member.as_posix(), glob.as_posix())
