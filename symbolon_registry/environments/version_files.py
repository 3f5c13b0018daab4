"""Reads which versions of its runtimes a project asks for, and nothing else that its files say.

Those files can do more: mise runs the commands in a template, and asdf and rustup take a folder of the
project's for a version. So a version manager is only ever shown copies, which hold plain names alone.
"""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from symbolon_registry.environments.programs import up_to_home

_PLAIN_NAME = re.compile(r"\w[\w.+-]*(/[\w*][\w.+-]*)*", re.ASCII)
"""Such as `20`, `temurin-21.0.2+13` or `lts/*`. It cannot lead out of the manager's own folder."""
_MOST_BYTES = 1_000_000
_OF_ONE_TOOL = (".nvmrc", ".*-version")
_OF_RUSTUP = ("rust-toolchain", "rust-toolchain.toml")
_OF_MISE = ("{}.local.toml", "{}.toml", "{}/config.toml")
_NAMES_OF_MISE = (".mise", "mise", ".config/mise")


def plain_version_files(project: Path) -> dict[str, str]:
    """Return, by name, the texts of files that choose the same versions as those in and above `project`."""
    files: dict[str, list[str]] = {}
    tools: dict[str, list[str]] = {}
    for folder in up_to_home(project):  # The nearest choice counts.
        for file in (file for pattern in _OF_ONE_TOOL for file in folder.glob(pattern)):
            files.setdefault(file.name, [word for line in _lines(folder, file.name) for word in line])
        for channel in _rust_channels(folder):
            files.setdefault("rust-toolchain", [channel])
        for tool, *versions in (*_mise_tools(folder), *_lines(folder, ".tool-versions")):
            if _plain([tool]) and _plain(versions):
                tools.setdefault(tool, _plain(versions))
    texts = {name: "\n".join(_plain(versions)) for name, versions in files.items()}
    texts[".tool-versions"] = "\n".join(" ".join([tool, *versions]) for tool, versions in tools.items())
    return {name: f"{text}\n" for name, text in texts.items() if text}


def _plain(words: list[str]) -> list[str]:
    """Return `words`, or none of them if one is more than a name."""
    return words if all(map(_PLAIN_NAME.fullmatch, words)) else []


def _rust_channels(folder: Path) -> Iterator[str]:
    for name in _OF_RUSTUP:
        match _table(folder, name), _lines(folder, name):
            case ({"toolchain": {"channel": str(channel)}}, _) | (_, [[channel]]):
                yield channel


def _mise_tools(folder: Path) -> Iterator[list[str]]:
    """Yield what mise's own files list, each as the words of a line of `.tool-versions`."""
    for name in (form.format(name) for form in _OF_MISE for name in _NAMES_OF_MISE):
        tools = _table(folder, name).get("tools")
        for tool, chosen in tools.items() if isinstance(tools, dict) else ():
            versions = chosen if isinstance(chosen, list) else [chosen]
            yield [
                tool,
                *(str(each.get("version", "") if isinstance(each, dict) else each) for each in versions),
            ]


def _table(folder: Path, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(_text(folder, name))
    except tomllib.TOMLDecodeError:
        return {}


def _lines(folder: Path, name: str) -> list[list[str]]:
    """Return the words of each line that has any, without comments."""
    lines = (line.partition("#")[0].split() for line in _text(folder, name).splitlines())
    return [words for words in lines if words]


def _text(folder: Path, name: str) -> str:
    """A link out of `folder` is not followed: the manager would quote that file in its error."""
    file = folder / name
    try:
        if not (file.is_file() and file.resolve().is_relative_to(folder.resolve())):
            return ""
        with file.open(encoding="utf-8-sig", errors="replace") as opened:
            return opened.read(_MOST_BYTES)
    except OSError:
        return ""
