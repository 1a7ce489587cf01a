"""The factors of a formula, such as `np.log(dose)` or `C(ward)`. None of their text is ever run."""

import ast
import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from cotally.lower.core.graph import refuse

_OPERATORS: dict[object, Any] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul},
    **{ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Pow: operator.pow},
    **{ast.BitAnd: operator.and_, ast.BitOr: operator.or_},
    ast.Invert: operator.invert,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
# With the number of their arguments.
_FUNCTIONS = {
    **dict.fromkeys("log log2 log10 log1p exp sqrt abs square floor round".split(), 1),  # noqa: SIM905
    **{"minimum": 2, "maximum": 2, "clip": 3, "where": 3},
}


class Factor(NamedTuple):
    expression: ast.expr
    is_categorical: bool = False  # By `C(...)`.
    reference: object = None  # The level that the others are compared with, if not the first.

    @property
    def columns(self) -> list[str]:
        names = _Names()
        names.visit(self.expression)
        return names.found

    def values(self, table: Mapping[str, Any]) -> Any:
        with np.errstate(all="ignore"):
            return _value(self.expression, table)


def parsed(text: str) -> Factor:
    match expression := ast.parse(text, mode="eval").body:
        case ast.Call(ast.Name("C"), [inner], []):
            return Factor(inner, True)
        case ast.Call(ast.Name("C"), [inner, ast.Call(ast.Name("Treatment"), given, named)], []):
            match given, named:
                case ([level], []) | ([], [ast.keyword("reference", level)]):
                    return Factor(inner, True, ast.literal_eval(level))
    return Factor(expression)


class _Names(ast.NodeVisitor):
    def __init__(self) -> None:
        self.found: list[str] = []

    def generic_visit(self, node: ast.AST) -> None:
        if (name := _column(node)) is not None:
            self.found.append(name)
        else:
            for part in node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node):
                self.generic_visit(part)


def _column(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name) | ast.Call(ast.Name("Q"), [ast.Constant(str(name))], []):
            return name
    return None


def _value(node: ast.expr, table: Mapping[str, Any]) -> Any:
    if (name := _column(node)) is not None:
        return table[name]
    match node:
        case ast.Constant(int() | float() | str() as constant):
            return constant
        case ast.Call(ast.Name("I"), [inner], []):
            return _value(inner, table)
        case ast.Call(ast.Attribute(ast.Name("np"), name), operands, []) if _FUNCTIONS.get(
            name
        ) == len(operands):
            return _applied(getattr(np, name), operands, table)
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _applied(_OPERATORS[type(op)], [operand], table)
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if (
            type(op) in _OPERATORS
        ):
            return _applied(_OPERATORS[type(op)], [left, right], table)
    raise refuse(
        f"a formula cannot hold {ast.unparse(node)!r}. It takes columns, arithmetic, I(), Q(), "
        f"C(x), C(x, Treatment(level)) and NumPy's {', '.join(_FUNCTIONS)}; for anything else "
        "add a column to the table first"
    )


def _applied(function: Callable[..., Any], nodes: list[ast.expr], table: Mapping[str, Any]) -> Any:
    operands = [_value(node, table) for node in nodes]
    if function not in (operator.eq, operator.ne) and not all(map(_is_number, operands)):
        raise refuse("text and times in a formula can only be compared, by == or !=")
    if function is operator.pow and all(isinstance(x, int | float) for x in operands):
        operands[0] = float(operands[0])  # Python would work out 9**9**9 to the last digit.
    return function(*operands)


def _is_number(x: Any) -> bool:
    return x.dtype.kind in "biuf" if hasattr(x, "dtype") else isinstance(x, int | float)
