"""Judges what came of the slips: which are holes, and how few examples close them all."""

import json
from collections.abc import Mapping, Sequence

from symbolon_registry.engine.judge.differences import example_for
from symbolon_registry.engine.search.inputs.shrinking import complexity
from symbolon_registry.engine.search_protocol import Disagreement, Slip, SlipVerdict
from symbolon_registry.engine.strength import HardeningReport, Hole, Survivor


def judge_slips(
    slips: Sequence[Slip], verdicts: Mapping[Slip, SlipVerdict], *, is_thorough: bool
) -> HardeningReport:
    """A slip with no verdict was not reached in time. `is_thorough` says that nothing else was cut short."""
    survivors = {slip: verdicts[slip].disagreements for slip in slips if _has(verdicts.get(slip), "survived")}
    shown = {slip: found for slip, found in survivors.items() if found}
    examples = _fewest_examples(shown)
    causes = {slip: number for number, closed in enumerate(examples.values()) for slip in closed}
    holes = [_hole(slip, found[0], causes[slip]) for slip, found in shown.items()]
    silent = [Survivor(slip.file, slip.line, slip.change) for slip in survivors if slip not in shown]
    killed = sum(_has(verdict, "killed") for verdict in verdicts.values())
    return HardeningReport(
        slips=killed + len(survivors),
        killed=killed,
        undecided=len(silent),
        holes=holes,
        no_difference_found=silent,
        examples=list(examples),
        untried=len(slips) - len(verdicts),
        complete=is_thorough and len(slips) == len(verdicts),
    )


def _has(verdict: SlipVerdict | None, status: str) -> bool:
    return verdict is not None and verdict.status == status


def _hole(slip: Slip, found: Disagreement, cause: int) -> Hole:
    example = example_for(found, _note([slip]))
    return Hole(slip.file, slip.line, slip.change, found.input, found.expected, found.actual, example, cause)


def _fewest_examples(shown: Mapping[Slip, Sequence[Disagreement]]) -> dict[str, list[Slip]]:
    """Again and again, take the input that closes the most holes that are left, and of those the simplest.

    Returns each line for examples.jsonl, with the slips that it was chosen for.
    """
    closes: dict[str, list[Slip]] = {}
    cases: dict[str, Disagreement] = {}
    for slip, all_found in shown.items():
        for text, found in {json.dumps(each.input): each for each in all_found}.items():
            closes.setdefault(text, []).append(slip)
            cases[text] = found
    chosen = []
    while closes:
        text = min(closes, key=lambda each: (-len(closes[each]), complexity(each)))
        closed = closes.pop(text)
        chosen.append((example_for(cases[text], _note(closed)), closed))
        left = {other: [slip for slip in slips if slip not in closed] for other, slips in closes.items()}
        closes = {other: slips for other, slips in left.items() if slips}
    return dict(sorted(chosen, key=lambda each: (each[1][0].file, each[1][0].line, each[0])))


def _note(closed: Sequence[Slip]) -> str:
    slip, others = closed[0], len(closed) - 1
    note = f"rules out a slip at {slip.file}:{slip.line}, where {slip.change}"
    return f"{note}, and {others} more" if others else note
