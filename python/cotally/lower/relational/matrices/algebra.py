"""Products, fits and covariances that skip hidden rows. Parameters have NumPy's names."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from cotally.lower.core.graph import Node, current
from cotally.lower.linalg import variance
from cotally.lower.relational.cells.rows import RowSet
from cotally.lower.relational.matrices import axes, shaping
from cotally.lower.relational.matrices.axes import call, cells, tied
from cotally.lower.traced.lifting import lift


def _shared(*pairs: tuple[Any, int]) -> RowSet | None:
    """The rows of these axes of these arrays, which must be the same."""
    return axes.common((axes.of(x)[at], axes.shape_of(x)[at]) for x, at in pairs)


def _factors(a: Any, b: Any, of_a: Sequence[int], of_b: Sequence[int]) -> tuple[Any, Any]:
    """Cells whose product over these axes has no term from a hidden row."""
    if not any([_shared((a, i), (b, j)) for i, j in zip(of_a, of_b, strict=True)]):  # noqa: C419
        # A fit has bounded the product of its own matrix, in which hidden rows are 0.
        return axes.zeroed(a) if current().product_bounds else cells(a), cells(b)
    x, y = (lift(cells(z)).ints for z in (a, b))
    needs = [not axes.is_finite(z) or x.source is y.source for z in (a, b)]
    if not any(needs):
        # Of equally large ones, the earlier is the likelier to be used again.
        costs = [
            (z.size, z.source.number) if isinstance(z.source, Node) else (0, 0) for z in (x, y)
        ]
        needs[costs[1] < costs[0]] = True
    return (
        axes.zeroed(a, of_a) if needs[0] else cells(a),
        axes.zeroed(b, of_b) if needs[1] else cells(b),
    )


def tensordot(a: Any, b: Any, **given: Any) -> Any:
    summed = given.get("axes", 2)
    pair = summed if isinstance(summed, Sequence) else (range(-summed, 0), range(summed))
    of_a, of_b = (
        normalize_axis_tuple(each, len(axes.of(x))) for each, x in zip(pair, (a, b), strict=True)
    )
    result = call("tensordot", *_factors(a, b, of_a, of_b), **given)
    sides = ((a, of_a), (b, of_b))
    return tied(result, [r for x, gone in sides for i, r in enumerate(axes.of(x)) if i not in gone])


def dot(a: Any, b: Any) -> Any:
    if not axes.of(a) or not axes.of(b):
        return a * b
    return tensordot(a, b, axes=(-1, max(len(axes.of(b)) - 2, 0)))


def inner(a: Any, b: Any) -> Any:
    return tensordot(a, b, axes=(-1, -1)) if axes.of(a) and axes.of(b) else a * b


def matmul(a: Any, b: Any) -> Any:
    if not axes.of(a) or not axes.of(b):
        raise ValueError("@ does not take scalars; write *")
    if len(axes.of(b)) <= 2 or len(axes.of(a)) == 1:
        return dot(a, b)
    batch = axes.broadcast([a, b], slice(-2))
    result = call("matmul", *_factors(a, b, [-1], [-2]))
    return tied(result, [*batch, axes.of(a)[-2], axes.of(b)[-1]])


def vecdot(a: Any, b: Any, **given: Any) -> Any:
    axis = given.get("axis", -1)
    a, b = (shaping.transposed("moveaxis", x, axis, -1) for x in (a, b))
    result = call("vecdot", *_factors(a, b, [-1], [-1]), **given | {"axis": -1})
    return tied(result, axes.broadcast([a, b], slice(-1)))


def pairs(name: str, a: Any, b: Any) -> Any:
    """A ufunc's `outer`."""
    return tied(call(name, cells(a), cells(b)), [*axes.of(a), *axes.of(b)])


def lstsq(a: Any, b: Any, **given: Any) -> Any:
    if len(axes.of(a)) != 2 or len(axes.of(b)) not in (1, 2):
        return call("linalg.lstsq", a, b, **given)
    _shared((a, 0), (b, 0))
    axes.require(b, "np.linalg.lstsq", range(1, len(axes.of(b))))
    matrix, targets, columns = axes.zeroed(a), axes.zeroed(b), axes.of(a)[1]
    if not (columns and columns.hidden):
        return call("linalg.lstsq", matrix, targets, **given)
    # One more equation for each column sets the coefficient of a hidden one to 0.
    columns.require_order("np.linalg.lstsq")
    matrix = call("vstack", [matrix, call("diag", axes.mask(columns.hidden))])
    zeros = np.zeros((columns.length, *axes.shape_of(b)[1:]), int)
    found = call("linalg.lstsq", matrix, call("concatenate", [targets, zeros]), **given)
    rank = found[2] - axes.mask(columns.hidden).sum()
    return tied(found[0], [columns, *axes.of(b)[1:]]), found[1], rank, found[3]


def polyfit(x: Any, y: Any, deg: int, w: Any = None) -> Any:
    operands = [z for z in (x, y, w) if z is not None]
    if not all(map(axes.of, operands)):
        return call("polyfit", x, y, deg, w=w)
    rows = _shared(*((z, 0) for z in operands))
    axes.require(y, "np.polyfit", range(1, len(axes.of(y))))
    weights = axes.mask(rows.bits) if rows and w is None else axes.zeroed(w)
    x, y = (cells(z) if axes.is_finite(z) else axes.zeroed(z) for z in (x, y))
    return call("polyfit", x, y, deg, w=weights)


def _padded(a: Any, rows: RowSet) -> Any:
    """A square matrix with that of the identity in its hidden rows and columns."""
    kept = axes.mask(axes.presence((rows, rows)))
    return call("where", kept, cells(a), np.eye(rows.length, dtype=int))


def solve(a: Any, b: Any) -> Any:
    if len(axes.of(a)) != 2 or len(axes.of(b)) not in (1, 2):
        return call("linalg.solve", a, b)
    rows = _shared((a, 0), (a, 1), (b, 0))
    found = call("linalg.solve", _padded(a, rows) if rows else cells(a), axes.zeroed(b, [0]))
    return tied(found, axes.of(b))


def inv(a: Any) -> Any:
    if len(axes.of(a)) != 2 or not (rows := _shared((a, 0), (a, 1))):
        return call("linalg.inv", a)
    return tied(call("linalg.inv", _padded(a, rows)), (rows, rows))


def diag(v: Any, **given: Any) -> Any:
    along = axes.of(v)
    if any(given.values()) or len(along) > 2:
        return call("diag", v, **given)
    found = along * 2 if len(along) == 1 else [_shared((v, 0), (v, 1))]
    return tied(call("diag", cells(v), **given), found)


def _observations(x: Any, y: Any, rowvar: bool) -> Any:
    """One row for each variable, as `np.cov` lays them out."""
    parts: list[Any] = []
    for part in [x] if y is None else [x, y]:
        if len(shape := axes.shape_of(part)) > 2:
            raise ValueError("a covariance takes arrays of at most two dimensions")
        is_one_row = bool(parts) and shape[:1] == (1,) and not axes.of(part)[0]
        turns = not rowvar and len(shape) == 2 and not is_one_row
        parts.append((shaping.transposed if turns else shaping.reshaped)(_TURN[turns], part))
    return shaping.concatenated(parts)


_TURN = {True: "transpose", False: "atleast_2d"}


def cov(
    m: Any, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None
) -> Any:
    x = _observations(m, y, rowvar)
    variables, rows = axes.of(x)
    if not rows:
        return tied(call("cov", cells(x), bias=bias, ddof=ddof), [variables] * 2)
    found = variance.cov_of_present(
        lift(cells(x)), rows.bits, int(not bias) if ddof is None else ddof
    )
    return tied(axes.as_secret(found), [variables] * 2)


def corrcoef(x: Any, y: Any = None, rowvar: bool = True) -> Any:
    x = _observations(x, y, rowvar)
    variables, rows = axes.of(x)
    found = variance.correlations(lift(cells(x)), rows.bits if rows else None)
    return tied(axes.as_secret(found), [variables] * 2)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{
        f.__name__: f for f in (matmul, dot, inner, tensordot, vecdot, polyfit, cov, corrcoef, diag)
    },
    **{f"linalg.{f.__name__}": f for f in (lstsq, solve, inv)},
    "vdot": lambda a, b: dot(shaping.raveled(a), shaping.raveled(b)),
    "outer": lambda a, b: pairs("multiply.outer", shaping.raveled(a), shaping.raveled(b)),
}
