"""The format's nine checks, and those two of them that run no code."""

from collections.abc import Iterable, Mapping

from symbolon_registry.contract import layout
from symbolon_registry.engine.report import Check
from symbolon_registry.support.errors import Problem, did_you_mean

MOST_PROBLEMS = 50
TITLES = {
    "files": "files: all that are required, and all portable",
    "manifest": "manifest: symbolon.toml is valid",
    "models": "models: schema.py defines Input and Output",
    "schemas": "schemas: schema/*.json matches schema.py",
    "examples": "examples: all are well-formed",
    "properties": "properties: all can be run",
    "reference": "reference: it passes the spec",
    "vacuity": "vacuity: the properties reject both stubs",
    "mutants": "mutants: the spec rejects every mutant",
}


def judged(name: str, problems: Iterable[Problem], detail: str = "", title: str | None = None) -> Check:
    """Return a check that was made. It failed if it has any problems. One of the nine needs no `title`."""
    distinct = list({repr(problem): problem for problem in problems}.values())
    if len(distinct) > MOST_PROBLEMS:
        distinct[MOST_PROBLEMS:] = [Problem(f"and {len(distinct) - MOST_PROBLEMS:,} more problems")]
    return Check(name, title or TITLES[name], "failed" if distinct else "passed", detail, distinct)


def skipped(name: str, reason: str = "not run until the problems above are corrected") -> Check:
    return Check(name, TITLES[name], "skipped", reason)


def missing_files(files: Mapping[str, bytes]) -> list[Problem]:
    strangers = [path for path in files if path not in (*layout.REQUIRED, layout.OBSERVE) and "/" not in path]
    problems = []
    for path in layout.REQUIRED:
        if path not in files:
            near = did_you_mean(path, strangers)
            advice = "run `symbolon schema DIR`" if path in layout.SCHEMAS.values() else near
            problems.append(Problem("; ".join(filter(None, ["this required file is missing", advice])), path))
    return problems
