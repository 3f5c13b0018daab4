"""Reads the operands of the reference's comparisons and roundings as it runs, so that inputs can be aimed.

A gauge is such an operand, as an expression without effects. It is evaluated in the running frame, just
before its line. So all parts of a condition are read, also those that `and` would not come to.
"""

import ast
import linecache
import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any, Literal, NamedTuple

from symbolon_registry.engine.hosts.python_tracing import MOST_LINES

Kind = Literal["compare", "divide", "round", "startswith", "endswith"]

_MOST_PASSES = 12
"""How often a gauge in a loop is read."""
_PURE_FUNCTIONS = {"abs", "float", "int", "len", "max", "min", "ord", "round", "str", "sum", "Decimal"}
_PURE_METHODS = {"casefold", "count", "get", "lower", "lstrip", "rstrip", "strip", "total_seconds", "upper"}
_IMPURE = (ast.Await, ast.Lambda, ast.NamedExpr, ast.Starred, ast.Yield, ast.YieldFrom, ast.comprehension)
_DECIMALS = re.compile(r"\.([0-9])f")
_WORTH_PARSING = re.compile(r"[<>%/]|[=!]=| in |round|divmod|quantize|swith|f}")


class Gauge(NamedTuple):
    kind: Kind
    operands: CodeType
    """Evaluates to a pair. For a rounding, that is the number and the size of its last digit."""
    statement: tuple[str, int]


class GaugeReading(NamedTuple):
    gauge: Gauge
    left: Any
    right: Any


Readings = dict[tuple[int, int], GaugeReading]
"""By the gauge's identity, and by how often the call has passed it before."""


class Gauges:
    def __init__(self) -> None:
        self.readings: Readings = {}
        self.lines_run = 0
        self._by_line: dict[str, dict[int, list[Gauge]]] = {}
        self._functions: set[tuple[str, int]] = set()
        self._passes = Counter[int]()

    def following(self, function: Callable[[Any], Any], value: Any) -> Any:
        self.readings, self.lines_run = {}, 0
        self._passes.clear()
        sys.settrace(self._enter)
        try:
            return function(value)
        finally:
            sys.settrace(None)

    def prepare(self, functions: Collection[CodeType]) -> None:
        """Find the gauges of those functions that are new. Only their own lines are parsed."""
        for code in functions:
            file, first = code.co_filename, code.co_firstlineno
            if (file, first) in self._functions or code.co_name.startswith("<"):
                continue
            self._functions.add((file, first))
            last = max(end or first for _, end, _, _ in code.co_positions())
            source = "".join(linecache.getlines(file)[first - 1 : last])
            by_line = self._by_line.setdefault(file, {})
            with suppress(SyntaxError, ValueError, RecursionError):
                for line, gauge in _gauges_in(source, file, first) if _WORTH_PARSING.search(source) else ():
                    by_line.setdefault(line, []).append(gauge)

    def _enter(self, frame: FrameType, event: str, detail: object) -> Any:
        return self._follow if frame.f_code.co_filename in self._by_line else None

    def _follow(self, frame: FrameType, event: str, detail: object) -> Any:
        self.lines_run += 1
        if self.lines_run > MOST_LINES:
            sys.settrace(None)
        elif event == "line":
            for gauge in self._by_line[frame.f_code.co_filename].get(frame.f_lineno, ()):
                if (passes := self._passes[id(gauge)]) < _MOST_PASSES:
                    self._passes[id(gauge)] += 1
                    with suppress(Exception):
                        left, right = eval(gauge.operands, frame.f_globals, frame.f_locals)
                        self.readings[id(gauge), passes] = GaugeReading(gauge, left, right)
        return self._follow


def _gauges_in(source: str, file: str, first_line: int) -> Iterator[tuple[int, Gauge]]:
    """Yield each gauge of a function's source, after the line of the file that it is on."""
    is_indented = source[:1].isspace()
    tree = ast.parse(f"if 1:\n{source}" if is_indented else source)
    offset = first_line - 1 - is_indented
    pending: list[tuple[ast.AST, int]] = [(tree, 0)]
    for node, statement in pending:
        statement = node.lineno if isinstance(node, ast.stmt) else statement
        if not isinstance(node, ast.Raise):
            pending += ((child, statement) for child in ast.iter_child_nodes(node))
        for kind, *operands in _operands_of(node):
            if all(map(_is_pure, operands)):
                pair = ast.fix_missing_locations(ast.Expression(ast.Tuple(operands, ast.Load())))
                gauge = Gauge(kind, compile(pair, "<gauge>", "eval"), (file, statement + offset))
                yield operands[0].lineno + offset, gauge


def _operands_of(node: ast.AST) -> Iterator[tuple[Kind, ast.expr, ast.expr]]:
    match node:
        case ast.Compare(left=left, ops=operators, comparators=others):
            for operator, one, other in zip(operators, [left, *others], others, strict=False):
                if not isinstance(operator, ast.Is | ast.IsNot):
                    yield "compare", one, other
        case ast.BinOp(op=ast.Mod(), left=ast.Constant(value=str(form)), right=number):
            yield from _rounding_by(form, number)
        case ast.FormattedValue(value=number, format_spec=ast.JoinedStr(values=[ast.Constant(value=form)])):
            yield from _rounding_by(str(form), number)
        case ast.BinOp(op=ast.Div() | ast.FloorDiv() | ast.Mod(), left=one, right=other):
            yield "divide", one, other
        case ast.Call(func=ast.Name(id="divmod"), args=[one, other]):
            yield "divide", one, other
        case ast.Call(func=ast.Name(id="min" | "max"), args=[one, other]):
            yield "compare", one, other
        case ast.Call(func=ast.Name(id="round"), args=[number, *digits]):
            power = ast.UnaryOp(ast.USub(), digits[0] if digits else ast.Constant(0))
            yield "round", number, ast.BinOp(ast.Constant(10), ast.Pow(), power)
        case ast.Call(func=ast.Attribute(value=number, attr="quantize"), args=[unit, *_]):
            yield "round", number, unit
        case ast.Call(func=ast.Attribute(value=text, attr="startswith"), args=[start]):
            yield "startswith", text, start
        case ast.Call(func=ast.Attribute(value=text, attr="endswith"), args=[end]):
            yield "endswith", text, end


def _rounding_by(form: str, number: ast.expr) -> Iterator[tuple[Kind, ast.expr, ast.expr]]:
    if decimals := _DECIMALS.search(form):
        yield "round", number, ast.Constant(10 ** -int(decimals[1]))


def _is_pure(expression: ast.expr) -> bool:
    for node in ast.walk(expression):
        match node:
            case ast.Call(func=ast.Name(id=name)) if name in _PURE_FUNCTIONS:
                continue
            case ast.Call(func=ast.Attribute(attr=name)) if name in _PURE_METHODS:
                continue
            case _ if isinstance(node, (ast.Call, *_IMPURE)):
                return False
    return True
