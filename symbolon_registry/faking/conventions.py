"""The ways to call a fake or a loaded implementation: with the input, with its members, or as a class."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.contract.changed_arguments import CHANGED, result_members
from symbolon_registry.contract.examples import read_examples
from symbolon_registry.contract.schema_tree import input_members, read_tree
from symbolon_registry.contract.steps import NEW, STEPS, Scenario, Step
from symbolon_registry.engine.calls.exceptions import rebuild_exception
from symbolon_registry.engine.hosts.calling import KEYWORDS, CallingError, to_json
from symbolon_registry.faking.answers import Answers
from symbolon_registry.support.errors import UsageError, did_you_mean
from symbolon_registry.support.strict_json import MAX_DEPTH, depth_of

Note = Callable[[Any], None] | None
"""Is told of each call before it is answered, and may raise in its place."""
Convention = Callable[[Answers, Note, Sequence[Any], Mapping[str, Any]], Any]
"""Answers a call that has these arguments by position, and these by name."""

_SCALARS = frozenset([str, float, bool, type(None)])
_USUAL_DEPTH = 20


def convention_named(call: str | None, archive: Archive) -> Convention:
    """Choose a way of calling, as `--call` names it. Raises if the contract does not suit it."""
    alias, members = archive.identity.alias, input_members(archive.files)
    if call is None:
        return whole_input
    if call == STEPS:
        if STEPS not in members:
            raise UsageError(f"{alias} describes no object: its input has no `{STEPS}`")
        scenarios = (Scenario.of(example.input) for example in read_examples(archive.files.get))
        return AsClass([each for each in scenarios if each])
    positions = [] if call == KEYWORDS else [name.strip() for name in call.split(",") if name.strip()]
    if unknown := next((name for name in positions if name not in members), None):
        hint = did_you_mean(unknown, [KEYWORDS, STEPS, *members])
        raise UsageError(
            f"`{unknown}` is neither a way to call nor a member of the input of {alias}", hint=hint
        )
    results = result_members(read_tree(archive.files, "Output").members)
    return AsFunction(positions, results[0] if len(results) == 1 else None)


def whole_input(answers: Answers, note: Note, arguments: Sequence[Any], members: Mapping[str, Any]) -> Any:
    """Takes one input, which is given whole or as its members by name."""
    if len(arguments) > 1 or (arguments and members):
        raise TypeError(
            f"{answers.alias} takes one input, or its members by name; `call=` chooses another way"
        )
    value = _plain(answers, arguments[0]) if arguments else converted(answers, members)
    if note:
        note(value)
    return answers.answer(value)


@dataclass(frozen=True)
class AsFunction:
    """Takes members by name, and `positions` by position too. With a `result`, returns just that member."""

    positions: Sequence[str]
    result: str | None

    def __call__(
        self, answers: Answers, note: Note, arguments: Sequence[Any], members: Mapping[str, Any]
    ) -> Any:
        if arguments and not self.positions:
            raise TypeError(
                f'{answers.alias} takes keywords; to pass members by position, list them: call="a,b"'
            )
        if arguments:
            members = _by_name(answers, answers.alias, self.positions, arguments, members)
        output = whole_input(answers, note, (), members)
        if isinstance(output, dict) and CHANGED in output:
            _change(members, output[CHANGED])
            output = {name: item for name, item in output.items() if name != CHANGED}
        return output.get(self.result) if self.result else output


def _change(arguments: Mapping[str, Any], looks: Mapping[str, Any]) -> None:
    """Do to the caller's lists and dicts what the code did to its copies of them."""
    for name, look in looks.items():
        argument = arguments.get(name)
        if isinstance(argument, list) and isinstance(look, list):
            argument[:] = look
        elif isinstance(argument, dict) and isinstance(look, dict):
            argument.clear()
            argument.update(look)


class AsClass:
    """Stands for a class: calling it makes an object, each of whose calls is a step of one scenario.

    Arguments by position take the names that the examples give them, in the examples' order.
    """

    def __init__(self, examples: Sequence[Scenario]) -> None:
        self._constructor = _longest([scenario.new for scenario in examples])
        self._has_new = any(scenario.new is not None for scenario in examples)
        self._arguments: dict[str, list[Any]] = {}
        for step in (step for scenario in examples for step in scenario.steps):
            self._arguments.setdefault(step.call, []).append(step.args)
        # Python looks for a method such as `__len__` on the class, and never asks `__getattr__`.
        special = {name: _method(name) for name in self._arguments if name.startswith("__")}
        self._class = type(PlayedObject.__name__, (PlayedObject,), special)

    def __call__(
        self, answers: Answers, note: Note, arguments: Sequence[Any], members: Mapping[str, Any]
    ) -> Any:
        new = converted(answers, _by_name(answers, answers.alias, self._constructor, arguments, members))
        if note:
            note({NEW: new})
        answers.play(so_far := Scenario(new if new or self._has_new else None))
        lock = threading.Lock()

        def take_step(name: str, arguments: Sequence[Any], members: Mapping[str, Any]) -> Any:
            nonlocal so_far
            step = self._step(answers, name, arguments, members)
            if note:
                note(step.to_json())
            with lock:
                result = answers.play(longer := so_far.followed_by(step))[-1]
                so_far = longer
            if result.changed and isinstance(step.args, dict):
                _change(dict(zip(step.args, arguments, strict=False)) | dict(members), result.changed)
            if result.raises:
                raise rebuild_exception([result.raises], f"as {answers.alias} says of {name}")
            return result.value

        return self._class(take_step)

    def _step(
        self, answers: Answers, name: str, arguments: Sequence[Any], members: Mapping[str, Any]
    ) -> Step:
        """Spell a call as the examples spell its method's: with names, as a list, or with no `args`."""
        examples = self._arguments.get(name, [{}])
        if any(isinstance(each, list) for each in examples) and not members:
            return Step(name, converted(answers, arguments))
        if not (arguments or members) and all(each is None for each in examples):
            return Step(name)
        return Step(name, converted(answers, _by_name(answers, name, _longest(examples), arguments, members)))


class PlayedObject:
    """Has every method. Whether a call of one is right is for the contract to say."""

    def __init__(self, take_step: Callable[[str, Sequence[Any], Mapping[str, Any]], Any]) -> None:
        self._take_step = take_step

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *arguments, **members: self._take_step(name, arguments, members)


def _method(name: str) -> Callable[..., Any]:
    return lambda self, /, *arguments, **members: self._take_step(name, arguments, members)


def _longest(arguments: Sequence[Any]) -> list[str]:
    """Take the names of a call's parameters from the example that has the most."""
    return max((list(each) for each in arguments if isinstance(each, dict)), key=len, default=[])


def _by_name(
    answers: Answers, callee: str, names: Sequence[str], arguments: Sequence[Any], members: Mapping[str, Any]
) -> dict[str, Any]:
    named = dict(zip(names, arguments, strict=False))
    if len(arguments) > len(names) or named.keys() & members.keys():
        raise answers.unusable(f"{callee} takes ({', '.join(names)}), which these arguments do not fit")
    return {**named, **members}


def converted(answers: Answers, arguments: Any) -> Any:
    """Turn the arguments of ordinary code, such as dates and dataclasses, into JSON."""
    try:
        return _copy_of(arguments)
    except TypeError:
        pass
    try:
        _encode(plain := to_json(arguments))
        return plain
    except ValueError as error:
        raise answers.unusable(f"{answers.alias} takes plain JSON values: {error}") from None
    except CallingError as error:
        raise answers.unusable(f"{answers.alias} was given {str(error).removeprefix('returned ')}") from None


def _plain(answers: Answers, request: Any) -> Any:
    """Return a copy of a whole input that is made of JSON values."""
    try:
        return _copy_of(request)
    except TypeError:
        pass
    try:
        if depth_of(plain := json.loads(_encode(request))) > MAX_DEPTH:
            raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
        return plain
    except (TypeError, ValueError, RecursionError) as error:
        raise answers.unusable(f"{answers.alias} takes plain JSON values: {error}") from None


def _copy_of(value: Any, depth: int = 0) -> Any:
    """Copy what plainly is JSON already, as most inputs are. Raises TypeError for all else."""
    kind = type(value)
    if kind is dict and depth < _USUAL_DEPTH:
        copy = value.copy()
        for name, item in value.items():
            if type(name) is not str:
                raise TypeError
            if type(item) not in _SCALARS:
                copy[name] = _copy_of(item, depth + 1)
        return copy
    if kind is int and value.bit_length() <= 64:  # Python refuses to spell a very long one.
        return value
    if kind is list and depth < _USUAL_DEPTH:
        return [item if type(item) in _SCALARS else _copy_of(item, depth + 1) for item in value]
    raise TypeError


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    raise TypeError(f"a {type(value).__name__} is none")


_encode = json.JSONEncoder(default=_as_json).encode
