"""What git ignores. The rules are read here, so that they hold where git is not installed too."""

import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

IGNORE_FILE = ".gitignore"


@dataclass(frozen=True)
class IgnoreRule:
    """One line of an ignore file. In a list of rules, later ones take precedence."""

    file: Path
    line: int
    start: Path
    """The folder that the pattern's paths start from."""
    pattern: Any
    folders_only: bool

    def matches(self, path: Path, *, is_folder: bool) -> bool:
        """Whether it names `path` itself, and not merely a folder above it."""
        found = self.pattern.match_file(path.relative_to(self.start).as_posix())
        # A group of the pattern holds the slash after a folder above.
        return bool(found) and not any(found.match.groups()) and (is_folder or not self.folders_only)


def rules_in(file: Path, start: Path) -> list[IgnoreRule]:
    """Read an ignore file. As in git, one that cannot be read, or a line that is no pattern, says nothing."""
    rules = []
    with suppress(OSError):
        for number, line in enumerate(file.read_text("utf-8-sig", errors="replace").splitlines(), 1):
            bare = re.sub(r"/ *$", "", line)
            with suppress(ValueError):
                for pattern in GitIgnoreSpec.from_lines([bare]).patterns:
                    if pattern.include is not None:
                        rules.append(IgnoreRule(file, number, start, pattern, folders_only=bare != line))
    return rules


def rules_above(folder: Path) -> list[IgnoreRule]:
    """Read the ignore files between the root of the repository, if there is one, and `folder`."""
    if not (repository := _repository_of(folder)):
        return []
    return [*rules_in(repository / ".git/info/exclude", repository), *_rules_between(repository, folder)]


def ignoring_rule(rules: Sequence[IgnoreRule], path: Path, *, is_folder: bool) -> IgnoreRule | None:
    """Return the rule that ignores `path`, if one does. The caller judges the folders above it."""
    last = next((rule for rule in reversed(rules) if rule.matches(path, is_folder=is_folder)), None)
    return last if last and last.pattern.include else None


def ignored_files(folder: Path, paths: Iterable[str], manifest: str) -> dict[str, IgnoreRule]:
    """Pick those of the `paths` in `folder` that git would leave out of a commit, each with its rule.

    The user has named `folder`, so a rule that ignores all of it, such as `dist/` or `*`, does not count.
    Outside a repository, the ignore files from the working folder downwards do.
    """
    folder = folder.resolve()
    repository = _repository_of(folder)
    outer = _private_rules(repository) if repository else []
    outer += _rules_between(repository or Path.cwd(), folder) + rules_in(folder / IGNORE_FILE, folder)
    if ignoring_rule(outer, folder / manifest, is_folder=False):
        outer = [rule for rule in outer if not rule.matches(folder / "any name", is_folder=False)]

    @cache
    def rules_for(place: Path) -> list[IgnoreRule]:
        return outer if place == folder else rules_for(place.parent) + rules_in(place / IGNORE_FILE, place)

    @cache
    def rule_for(path: Path, is_folder: bool) -> IgnoreRule | None:
        inherited = None if path.parent == folder else rule_for(path.parent, True)
        return inherited or ignoring_rule(rules_for(path.parent), path, is_folder=is_folder)

    ignored = {path: rule for path in paths if (rule := rule_for(folder / path, False))}
    # No rule applies to a file that was added with `git add --force`.
    tracked = set(_ask_git(folder, "ls-files", "-z").split("\0")) if ignored and repository else set()
    return {path: rule for path, rule in ignored.items() if path not in tracked}


def _repository_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def _rules_between(top: Path, folder: Path) -> list[IgnoreRule]:
    above = [each for each in reversed(folder.parents) if each.is_relative_to(top)]
    return [rule for each in above for rule in rules_in(each / IGNORE_FILE, each)]


def _private_rules(repository: Path) -> list[IgnoreRule]:
    """Read the two ignore files that are not committed: the user's own, and that of this clone."""
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git/ignore")
    users = _ask_git(repository, "config", "--path", "core.excludesFile") or usual
    clones = _ask_git(repository, "rev-parse", "--git-path", "info/exclude") or ".git/info/exclude"
    return [*rules_in(repository / users, repository), *rules_in(repository / clones, repository)]


def _ask_git(folder: Path, *arguments: str) -> str:
    """Return git's answer, or an empty text if it has none or is not installed."""
    # A repository's own `core.fsmonitor` could name any program, and git would run it.
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    with suppress(OSError):
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        return os.fsdecode(done.stdout).removesuffix("\n")
    return ""
