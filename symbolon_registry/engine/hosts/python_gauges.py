"""Reads the operands of comparisons and roundings as code runs, so that inputs can be aimed at them.

A gauge is such an operand, as an expression without effects. It is evaluated in the running frame, just
before its line. So all parts of a condition are read, also those that `and` would not come to.

A worker reads the reference's with it, and python_host.py an implementation's. So it stands alone, and needs
only the standard library of Python 3.11.
"""

import ast
import json
import linecache
import re
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from copy import deepcopy
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from types import CodeType, FrameType
from typing import Any, Literal, NamedTuple

Kind = Literal["compare", "divide", "round", "startswith", "endswith"]

NUMBERS = (int, float, Decimal, Fraction)

_MOST_LINES = 20_000
_LARGEST_EXPONENT = 1000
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
    statement: int
    """A checksum of the statement's gauges, so the same in any program that has the same condition."""


class GaugeReading(NamedTuple):
    kind: Kind
    statement: int
    left: Any
    right: Any


Readings = dict[tuple[int, int], GaugeReading]
"""By the gauge's number, and by how often the call has passed it before."""


class Gauges:
    def __init__(self) -> None:
        self.readings: Readings = {}
        self.lines_run = 0
        self.statements: set[int] = set()
        """Those of all gauges."""
        self._gauges: list[Gauge] = []
        self._by_line: dict[str, dict[int, list[int]]] = {}
        self._functions: set[tuple[str, int]] = set()
        self._passes = Counter[int]()

    def following(self, function: Callable[[Any], Any], value: Any) -> Any:
        self.readings, self.lines_run = {}, 0
        self._passes.clear()
        usual = sys.gettrace()
        sys.settrace(self._enter)
        try:
            return function(value)
        finally:
            sys.settrace(usual)

    def trail(self) -> str:
        """What a host says of the latest call. It keeps to numbers, since a text might be a secret."""
        rows = []
        for key, (kind, statement, *operands) in self.readings.items():
            if all(type(each) in NUMBERS for each in operands):
                with suppress(OverflowError, ValueError):
                    rows.append([*key, kind, statement, *map(float, operands)])
        return json.dumps(rows)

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
                for line, gauge in _gauges_in(source, first) if _WORTH_PARSING.search(source) else ():
                    by_line.setdefault(line, []).append(len(self._gauges))
                    self._gauges.append(gauge)
                    self.statements.add(gauge.statement)

    def _enter(self, frame: FrameType, event: str, detail: object) -> Any:
        return self._follow if frame.f_code.co_filename in self._by_line else None

    def _follow(self, frame: FrameType, event: str, detail: object) -> Any:
        self.lines_run += 1
        if self.lines_run > _MOST_LINES:
            sys.settrace(None)
        elif event == "line":
            for number in self._by_line[frame.f_code.co_filename].get(frame.f_lineno, ()):
                if (passes := self._passes[number]) < _MOST_PASSES:
                    self._passes[number] += 1
                    kind, operands, statement = self._gauges[number]
                    with suppress(Exception):
                        left, right = eval(operands, frame.f_globals, {**frame.f_locals, **_GUARDS})
                        self.readings[number, passes] = GaugeReading(kind, statement, left, right)
        return self._follow


def _gauges_in(source: str, first_line: int) -> Iterator[tuple[int, Gauge]]:
    """Yield each gauge of a function's source, after the line of the file that it is on."""
    is_indented = source[:1].isspace()
    tree = ast.parse(f"if 1:\n{source}" if is_indented else source)
    offset = first_line - 1 - is_indented
    pending: list[tuple[ast.AST, int]] = [(tree, 0)]
    found: list[tuple[int, Kind, list[ast.expr]]] = []
    checksums = Counter[int]()
    for node, statement in pending:
        statement = node.lineno if isinstance(node, ast.stmt) else statement
        if not isinstance(node, ast.Raise):
            pending += ((child, statement) for child in ast.iter_child_nodes(node))
        for kind, *operands in _operands_of(node):
            if all(map(_is_pure, operands)):
                found.append((statement, kind, operands))
                checksums[statement] = zlib.crc32(ast.dump(node).encode(), checksums[statement])
    for statement, kind, operands in found:
        pair = ast.Expression(ast.Tuple([_guarded(each) for each in operands], ast.Load()))
        code = compile(ast.fix_missing_locations(pair), "<gauge>", "eval")
        yield operands[0].lineno + offset, Gauge(kind, code, checksums[statement])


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


def _guarded(expression: ast.expr) -> ast.expr:
    """Return a copy that raises where it would have an effect or take long, which only its values tell.

    The code's own condition may have ruled that out, as in `key in table and table[key] > 0`.
    """

    def checked(guard: Callable[[Any], Any], part: ast.expr) -> ast.expr:
        return ast.Call(ast.Name(guard.__name__, ast.Load()), [part], [])

    for node in list(ast.walk(copy := deepcopy(expression))):
        match node:
            case ast.Subscript():
                node.value = checked(_unchanged_by_reading, node.value)
            case ast.Call(func=ast.Name(id="max" | "min" | "sum")):
                node.args = [checked(_unchanged_by_reading, each) for each in node.args]
            case ast.Call(func=ast.Attribute() as method):
                method.value = checked(_of_a_built_in_class, method.value)
            case ast.BinOp(op=ast.Pow() | ast.LShift()):
                node.right = checked(_small_exponent, node.right)
    return copy


def _unchanged_by_reading(value: Any) -> Any:
    if isinstance(value, defaultdict | Iterator):
        raise TypeError
    return value


def _of_a_built_in_class(value: Any) -> Any:
    """The `get` of any other, such as a queue or a cache, may well have an effect."""
    if not isinstance(value, str | bytes | list | tuple | dict | timedelta):
        raise TypeError
    return value


def _small_exponent(value: Any) -> Any:
    if abs(value) > _LARGEST_EXPONENT:
        raise OverflowError
    return value


_GUARDS = {each.__name__: each for each in (_unchanged_by_reading, _of_a_built_in_class, _small_exponent)}
