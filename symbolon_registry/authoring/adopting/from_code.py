"""Makes a contract's blueprint of a Python function or class.

The calls that were seen give only the inputs. Each is made again with JSON, confined, as `test` would make
it, and becomes an example only if it ends as it did before.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from symbolon_registry.authoring.adopting import trials
from symbolon_registry.authoring.adopting.blueprint import Blueprint, Omission
from symbolon_registry.authoring.adopting.cases import Case, contrasting, spelling, varied
from symbolon_registry.authoring.adopting.generators import sampled
from symbolon_registry.authoring.adopting.parameters import CannotAdoptError
from symbolon_registry.authoring.adopting.properties import reference_properties
from symbolon_registry.authoring.adopting.reference import reference_files
from symbolon_registry.authoring.adopting.source_text import Expression
from symbolon_registry.authoring.adopting.styles import SeenInput, Style
from symbolon_registry.contract.schema_tree import parse_schema
from symbolon_registry.contract.schemas import Schema
from symbolon_registry.contract.values import same, show
from symbolon_registry.engine.calls.probing import CodeFacts, CodeNeeds, Probe, Replay, SeenCall
from symbolon_registry.engine.hosts.calling import STEPS
from symbolon_registry.engine.hosts.calling.refusals import SIGNS_OF_A_BUG
from symbolon_registry.support.observer import Observer
from symbolon_registry.support.text import plural, shorten

_CRASHES = {
    *trials.TYPE_ERRORS,
    *SIGNS_OF_A_BUG,
    *("AssertionError", "IndexError", "KeyError", "NotImplementedError", "OverflowError"),
    *("StopIteration", "UnboundLocalError", "ZeroDivisionError"),
}
_MOST_EXAMPLES = 36
_MOST_GENERATED = 16
_MOST_REPLAYS = 1000
_LONGEST_TITLE = 100


@dataclass(frozen=True)
class CodeContract:
    blueprint: Blueprint
    needs: CodeNeeds
    generated: int
    """How many of the examples have generated inputs."""
    omissions: list[Omission]


class CodeStudy:
    """Learns from some code what its contract says. `name` is the code's name within its module."""

    def __init__(self, probe: Probe, facts: CodeFacts, name: str, style: Style, observer: Observer) -> None:
        self._probe = probe
        self._facts = facts
        self._name = name
        self._style = style
        self._observer = observer
        self._caller = trials.TrialCaller(probe, style.how)
        self._unusable: Counter[str] = Counter()

    def contract(self, calls: Sequence[SeenCall]) -> CodeContract:
        recorded = self._recorded_cases(calls)
        cases = varied(recorded, _MOST_EXAMPLES)
        seen = [case.input for case in cases]
        inputs = self._input_schema([case.input for case in recorded])
        strategy, tried = trials.widest_quick_range(self._caller, inputs, seen)
        generated = _cases_of(tried)
        if not contrasting(cases):
            small = _presentable(_cases_of(trials.small_draws(self._caller, inputs, seen)), cases)
            generated += small
            cases += varied(small if contrasting(small) else _presentable(generated, cases), _MOST_GENERATED)
        cases = [_in_order(case, inputs) for case in cases]
        pair = contrasting(cases) or self._refuse_constant_code(inputs)
        self._require_repeatable(cases)
        outputs, member = self._style.output_schema(
            [each.output for each in recorded + generated if not each.raises]
        )
        needs = self._probe.needs()
        blueprint = Blueprint(
            *_title_and_description(self._facts.doc, self._name),
            inputs,
            outputs,
            [replace(case, output={member: case.output}) if member else case for case in cases],
            self._properties(inputs, strategy, cases, pair),
            reference_files(needs, self._facts.module, self._name, self._style.how, member),
        )
        omissions = [
            Omission(plural(count, "call"), reason) for reason, count in self._unusable.most_common()
        ]
        return CodeContract(blueprint, needs, len(cases) - len(seen), omissions)

    def _recorded_cases(self, calls: Sequence[SeenCall]) -> list[Case]:
        distinct = {spelling(each.input): each for each in self._style.inputs_in(calls, self._unusable)}
        step = 1 + len(distinct) // _MOST_REPLAYS
        cases = [case for each in list(distinct.values())[::step] if (case := self._replayed(each))]
        if self._unusable and not cases:
            reason = self._unusable.most_common(1)[0][0]
            has_secret = any(
                "secret" in each for call in calls for each in (call.outcome, *call.arguments.values())
            )
            hint = "have the command pass a made-up value that is in no variable" if has_secret else None
            raise CannotAdoptError(f"no call of {self._probe.label} can be an example: {reason}", hint=hint)
        return cases

    def _replayed(self, seen: SeenInput) -> Case | None:
        replay = self._caller.call(seen.input)
        if reason := f"it {replay.fault}" if replay.fault else self._style.contradiction(seen, replay):
            self._unusable[reason] += 1
            return None
        return _case(seen.input, replay)

    def _input_schema(self, seen: Sequence[Any]) -> Schema:
        inputs = self._style.input_schema(seen)
        self._require_a_method(inputs)
        if guessed := trials.guess_unknown_types(self._caller, inputs):
            names = ", ".join(f"`{name}`" for name in guessed)
            self._observer.warn(f"no annotation or call shows the type of {names}, so schema.py has a guess")
        if self._style.how == STEPS:
            for name, fault in trials.drop_unfit_methods(self._caller, inputs, seen).items():
                self._observer.warn(f"the method `{name}` is left out: it {fault}")
            self._require_a_method(inputs)
        return inputs

    def _require_a_method(self, inputs: Schema) -> None:
        if self._style.how == STEPS and not inputs["properties"][STEPS]["items"]["anyOf"]:
            raise CannotAdoptError(f"{self._probe.label} has no public method that takes and returns data")

    def _refuse_constant_code(self, inputs: Schema) -> NoReturn:
        """Raise, with one call that shows why there are not two different results."""
        value, replay = trials.call_to_show(self._caller, inputs)
        ended = replay.fault or (
            f"raised {replay.message}" if replay.raises else f"gave {show(replay.result):.100}"
        )
        message = f"{self._probe.label} gave no two different results; for {show(value):.200} it {ended}"
        hint = "after `--`, give a command that calls it with varied arguments, such as its tests"
        raise CannotAdoptError(message, hint=None if replay.fault else hint)

    def _require_repeatable(self, cases: Sequence[Case]) -> None:
        """Make the calls again, backwards and in a new process."""
        self._probe.start_afresh()
        for case in reversed(cases):
            replay = self._caller.call(case.input, watch_clock=True)
            if replay.clock:
                self._observer.warn(
                    f"it reads the clock by {replay.clock}(), so its examples may stop holding"
                )
            if not replay.fault and (
                replay.raises != case.raises or not same(case.output, replay.result, 1e-9)
            ):
                before, after = case.raises or show(case.output), replay.raises or show(replay.result)
                raise CannotAdoptError(
                    f"the result of {self._probe.label} changes from run to run:"
                    f" {show(case.input):.200} gave {before:.100}, and then {after:.100}",
                    hint="pass the time, seed or state as an argument, and sort what comes from a set",
                )

    def _properties(
        self, inputs: Schema, strategy: Expression | None, cases: Sequence[Case], pair: Sequence[Case]
    ) -> str:
        tree = parse_schema(inputs)

        def spelled_out(case: Case) -> Case:
            return replace(case, input=tree.with_defaults(case.input))

        if not strategy:
            self._observer.warn(
                "it stalls or fails on generated inputs, so the property takes only the examples'"
            )
            strategy = sampled([spelled_out(case).input for case in cases if tree.fits(case.input)])
        return reference_properties(strategy, [*map(spelled_out, pair)])


def _case(value: Any, replay: Replay) -> Case:
    return Case(
        value, replay.result, replay.raises, replay.message.removeprefix(f"{replay.raises}: ") or None
    )


def _in_order(case: Case, inputs: Schema) -> Case:
    """Put the members in the order of the parameters, since Hypothesis shuffles them."""
    known = {name: case.input[name] for name in inputs["properties"] if name in case.input}
    return replace(case, input=known | case.input)


def _cases_of(tried: trials.Tried) -> list[Case]:
    return [_case(value, replay) for value, replay in tried if not replay.fault]


def _presentable(generated: Sequence[Case], others: Sequence[Case]) -> list[Case]:
    """Drop repeats, long cases, and the exceptions that look like a crash and not like a refusal."""
    taken = {spelling(case.input) for case in others}
    fit = (case for case in generated if case.raises not in _CRASHES and case.size < 1000)
    return [case for key, case in {spelling(case.input): case for case in fit}.items() if key not in taken]


def _title_and_description(doc: str, name: str) -> tuple[str, str]:
    """The title is the docstring's first sentence. The description is all of it, with doctests as code."""
    opening = " ".join(re.split(r"\n\s*\n|^\s*>>>", doc, maxsplit=1, flags=re.MULTILINE)[0].split())
    title = re.split(r"(?<=\w\w)\.(?: |$)", opening, maxsplit=1)[0].removesuffix(".") or name
    description = re.sub(r"(?m)^>>> .*(\n.+)*", lambda block: f"```pycon\n{block[0]}\n```", doc)
    return shorten(
        title, _LONGEST_TITLE
    ), description or f"Behaves as `{name}` did when this contract was made."
