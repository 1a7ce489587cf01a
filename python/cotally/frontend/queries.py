"""`query` and `eval`: pandas' expressions are rewritten as Python on whole columns."""

import ast
import functools
import re
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

import numpy as np

from cotally.frontend.recorder import active, holds
from cotally.lower.core.graph import refuse

_TOKENS = re.compile(r"""('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|`([^`]*)`|@(\w+)|([&|])""")
_OPERATORS: dict[object, str] = {
    **{ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"},
    **{ast.FloorDiv: "floor_divide", ast.Mod: "remainder", ast.Pow: "power"},
    **{ast.Lt: "less", ast.LtE: "less_equal", ast.Gt: "greater", ast.GtE: "greater_equal"},
    **{ast.Eq: "equal", ast.NotEq: "not_equal", ast.And: "bitwise_and", ast.Or: "bitwise_or"},
    **{ast.Not: "invert", ast.Invert: "invert", ast.USub: "negative", ast.UAdd: "positive"},
}


def function_of(expr: str, caller: FrameType | None) -> Callable[[Any], Any]:
    """Of a table. An `@name` is looked up in the caller."""
    variables = caller.f_globals | dict(caller.f_locals) if caller else {}

    def expression(table: Any) -> Any:
        names = _Names(table)

        def rewritten(match: re.Match[str]) -> str:
            text, column, variable, operator = match.groups()
            if text or operator:  # In pandas' expressions & and | bind as loosely as the words do.
                return text or {"&": " and ", "|": " or "}[operator]
            name = f"_cotally_{match.start()}"
            names[name] = variables[variable] if variable else table[column]
            return name

        return _value(ast.parse(_TOKENS.sub(rewritten, expr).strip(), mode="eval").body, names)

    return expression


class _Names(dict[str, Any]):
    def __init__(self, table: Any) -> None:
        self._table = table

    def __missing__(self, name: str) -> Any:
        try:
            return self._table[name]
        except KeyError:
            raise refuse(f"{name!r} is not a column, or is not supported in a query") from None


def _value(node: ast.expr, names: Mapping[str, Any]) -> Any:
    value = functools.partial(_value, names=names)
    match node:
        case ast.Constant(constant):
            return constant
        case ast.Name(name):
            return names[name]
        case ast.List(items) | ast.Tuple(items):
            return list(map(value, items))
        case ast.Attribute(owner, name) if not name.startswith("_"):
            return getattr(value(owner), name)
        case ast.Call(callee, args, keywords) if all(k.arg for k in keywords):
            return value(callee)(
                *map(value, args), **{str(k.arg): value(k.value) for k in keywords}
            )
        case ast.UnaryOp(operator, operand):
            return _applied(operator, value(operand))
        case ast.BinOp(left, operator, right):
            return _applied(operator, value(left), value(right))
        case ast.BoolOp(operator, operands):
            return functools.reduce(functools.partial(_applied, operator), map(value, operands))
        case ast.Compare(first, operators, rest):
            sides = list(map(value, [first, *rest]))
            tests = map(_compared, operators, sides, sides[1:])
            return functools.reduce(functools.partial(_applied, ast.And()), tests)
    raise refuse(f"{ast.unparse(node)!r} is not a column, or is not supported in a query")


def _compared(operator: ast.cmpop, left: Any, right: Any) -> Any:
    if isinstance(left, list) and isinstance(operator, ast.Eq | ast.NotEq):
        left, right = right, left
    if isinstance(operator, ast.In) or (isinstance(operator, ast.Eq) and isinstance(right, list)):
        return left.isin(right)
    if isinstance(operator, ast.NotIn) or (
        isinstance(operator, ast.NotEq) and isinstance(right, list)
    ):
        return ~left.isin(right)
    return _applied(operator, left, right)


def _applied(operator: ast.AST, *operands: object) -> Any:
    if type(operator) not in _OPERATORS:
        raise refuse(f"the operator {type(operator).__name__} is not supported in a query")
    name = _OPERATORS[type(operator)]
    recorder = active()
    if recorder and holds(operands):
        return recorder.step(f"np.{name}", operands)
    return getattr(np, name)(*operands)
