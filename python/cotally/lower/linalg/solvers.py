"""`solve`, `inv`, `lstsq` and `polyfit`. Parameters have NumPy's names."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TypeVar

import numpy as np

from cotally.lower.arrays import arithmetic, joining, shapes
from cotally.lower.arrays.variables import Withheld
from cotally.lower.core import compare, gram, int_arithmetic, relations
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, concatenate, constant, public
from cotally.lower.core.layout import Array
from cotally.lower.floats import forms, sums
from cotally.lower.floats.forms import Floats
from cotally.lower.linalg import known, limbs, refinement, systems, units
from cotally.lower.linalg.systems import Solution, Wanted
from cotally.lower.numbers import checks, infinite, missing, scaling
from cotally.lower.numbers.values import Digits, Value, number, require_ordered
from cotally.lower.numeric import fixed

_T = TypeVar("_T", Value, tuple[Value, Value])
_TINY = Fraction(1, 100)
_SYSTEM_BITS = 12  # Beyond those of a float, for the small elements of a balanced matrix.
_EXCESS_BITS = 4
_LARGEST = 10**12  # How much larger a solution may be than 1, or than the ranges suggest.
_WIDEST_BITS = 120  # An output this wide fits the 128-bit field.
_NEGLIGIBLE_RCOND = 1e-12
_NO_FIT = (
    "the columns of this fit depend on each other, or nearly do, or a coefficient is too large. "
    "Leave a column out, centre the columns, or change their units"
)


@missing.aware
def solve(a: Value, b: Value) -> Value:
    a, b = _numbers(a, b)
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise ValueError(f"the last two axes of the matrix must be square, not {a.shape}")
    if b.ndim == 1:
        return shapes.squeeze(solve(a, shapes.expand_dims(b, -1)), -1)
    if b.ndim == 0 or b.shape[-2] != a.shape[-1]:
        raise ValueError(f"a right-hand side of shape {b.shape} does not fit a matrix {a.shape}")
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    shape, count = (*batch, *b.shape[-2:]), math.prod(batch)
    if 0 in shape:
        return number(0, "real", shape)
    a, b = (
        shapes.reshape(shapes.broadcast_to(x, (*batch, *x.shape[-2:])), (count, *x.shape[-2:]))
        for x in (a, b)
    )
    found = _attempt(_solved, a, b) or _solved_in_units(a, b)
    return shapes.reshape(found, shape)


def _attempt(work: Callable[..., _T], *operands: Value) -> _T | None:
    """The last operand is the right-hand side. Results have decimals for one of a usual size."""
    is_tiny = 0 < _size(operands[-1]) < _TINY
    return None if is_tiny else units.attempt(work, *operands)


def _solved_in_units(a: Value, b: Value) -> Value:
    """Each equation, each unknown and each right-hand side gets its own power of two."""
    bits, matrix = forms.width() + _SYSTEM_BITS, units.counted(a)
    first = _by_diagonal(matrix)
    matrix = forms.doubled(matrix, first)
    rows = int_arithmetic.subtract(0, sums.along(matrix, (2,), bits).exponent)
    x, of_x = units.split(a, sums.along(forms.doubled(matrix, rows), (1,), bits))
    y, of_y = units.split(b, sums.along(forms.doubled(units.counted(b), rows), (1,), bits))
    of_x = forms.doubled(units.inverse(of_x), first).viewed(lambda ints: ints.transpose((0, 2, 1)))
    return units.times(_solved(x, y), of_x, of_y)


def _by_diagonal(matrix: Floats) -> Ints:
    """Exponents that undo the units of the columns of a matrix such as a covariance, in which no
    element is above the roots of two on the diagonal. For any other they are 0."""
    count, order, _ = matrix.shape
    if matrix.exponent.constant is not None:
        return constant(0, (count, 1, order))
    normal, steps = forms.normal(matrix), np.arange(order)
    halves = compare.shift_right(gram.at(normal.exponent, ..., steps, steps), 1).reshape(
        (count, 1, order)
    )
    excess = int_arithmetic.subtract(
        normal.exponent, int_arithmetic.add(halves, halves.transpose((0, 2, 1)))
    )
    faults = int_arithmetic.multiply(compare.less(constant(_EXCESS_BITS), excess), normal.nonzero)
    zeros = compare.flip(gram.diagonal(normal.nonzero))
    faults = concatenate([faults.reshape((count, order**2)), zeros], 1)
    suits = compare.none_set(faults, 1).reshape((count, 1, 1))
    return int_arithmetic.multiply(int_arithmetic.subtract(0, halves), suits)


def _solved(a: Value, b: Value) -> Value:
    count, order, columns = b.shape
    unit, bits = _format(_size(a), _size(b))
    scales = np.full(order, Fraction(unit * a.denominator, b.denominator))
    found = _solution(a.ints, b.ints, Wanted(scales, bits))
    in_matrix = compare.any_set(a.gaps.reshape((count, order**2)), 1).reshape((count, 1, 1))
    in_column = compare.any_set(b.gaps, 1).reshape((count, 1, columns))
    return _with_decimals(missing.marked(_value(found, unit), in_matrix, in_column))


@missing.aware
def inv(a: Value) -> Value:
    return solve(a, Value(public(np.eye(a.shape[-1] if a.ndim else 1, dtype=int)), "int"))


@missing.aware
def lstsq(a: Value, b: Value, rcond: float | None = None) -> tuple[Value, Value, Value, Withheld]:
    a, b = _numbers(a, b)
    if a.ndim != 2:
        raise ValueError(f"the matrix must have two axes, not the shape {a.shape}")
    if rcond is not None and rcond > _NEGLIGIBLE_RCOND:
        raise refuse(
            "rcond would drop small singular values, which is not supported on secrets; "
            "write rcond=None, and leave out the columns that depend on others"
        )
    _check_fit(a.shape, b)
    x, residuals = _attempt(_fitted, a, b) or _fitted_in_units(a, b)
    if a.shape[0] == a.shape[1]:
        residuals = number(0, "real", (0,))
    singular_values = Withheld(
        number(0, "real", a.shape[1:]),
        "lstsq gives no singular values of secrets; use its first three results, as in "
        "np.linalg.lstsq(a, b)[0]",
    )
    rank = Value(constant(a.shape[1]), "int", 1, _any_gap(a))
    return x, residuals, rank, singular_values


def _fitted(a: Value, b: Value) -> tuple[Value, Value]:
    blocks, factors = gram.factored(a.ints.transpose((1, 0)))
    scales = factors * Fraction(1, a.denominator)
    x, residuals = _fit(blocks, scales, _size(a), _any_gap(a), b)
    # The fitted values are a projection of b, so a program's own residuals stay narrow.
    fitted = math.ceil((math.isqrt(a.shape[0]) + 1) * _size(b) * a.denominator * x.denominator)
    relations.record_product(a.ints, x.ints, fitted + a.shape[1] * a.ints.interval.magnitude)
    return x, residuals


def _fitted_in_units(a: Value, b: Value) -> tuple[Value, Value]:
    (matrix, of_a), (targets, of_b) = units.along(a, [0]), units.along(b, [0])
    x, residuals = _fitted(matrix, targets)
    of_a = of_a.viewed(lambda ints: ints.reshape((ints.size, *[1] * (b.ndim - 1))))
    squares = of_b.viewed(lambda ints: ints.reshape(residuals.shape))
    return units.times(x, units.inverse(of_a), of_b), units.times(residuals, squares, squares)


@missing.aware
def polyfit(x: Value, y: Value, deg: int, *, w: Value | None = None) -> Value:
    x, y, w = _numbers(x, y, number(1, "int", x.shape) if w is None else w)
    if x.ndim != 1 or operator.index(deg) < 0 or w.shape != x.shape:
        raise ValueError("polyfit takes one row of x, as many weights, and a degree from 0 up")
    _check_fit((x.size, deg + 1), y)
    if found := _attempt(partial(_polynomial, deg), x, w, y):
        return found
    columns = [arithmetic.multiply(w, arithmetic.power(x, number(n))) for n in range(deg, -1, -1)]
    weights = shapes.reshape(w, (x.size, *[1] * (y.ndim - 1)))
    return _fitted_in_units(joining.stack(columns, 1), arithmetic.multiply(y, weights))[0]


def _polynomial(deg: int, x: Value, w: Value, y: Value) -> Value:
    # Only the weights' proportions count, so their numerators will do.
    powers = [w.ints.reshape((1, x.size))]
    for _ in range(deg):
        powers.insert(0, int_arithmetic.multiply(powers[0], x.ints))
    weights = w.ints.reshape((x.size, *[1] * (y.ndim - 1)))
    y = replace(y, ints=int_arithmetic.multiply(y.ints, weights))
    scales = np.array([Fraction(1, x.denominator**n) for n in range(deg, -1, -1)])
    size = max(_size(x) ** deg, Fraction(1)) * w.ints.interval.magnitude
    return _fit(powers, scales, size, missing.either(_any_gap(x), _any_gap(w)), y)[0]


def _numbers(*operands: Value) -> list[Value]:
    require_ordered(*operands)
    return [infinite.as_missing(x) for x in operands]


def _check_fit(shape: tuple[int, ...], y: Value) -> None:
    rows, columns = shape
    if y.ndim not in (1, 2) or y.shape[0] != rows:
        raise ValueError(f"values of shape {y.shape} cannot be fitted to {rows} rows")
    if not 0 < columns <= rows or y.size == 0:
        raise refuse(
            "a fit needs something to fit, and at least as many rows as unknowns, but there are "
            f"{rows} for {columns}; for the shortest solution write "
            "a.T @ np.linalg.solve(a @ a.T, b)"
        )


def _fit(
    columns: list[Ints], scales: Array, size: Fraction, gap: Ints, y: Value
) -> tuple[Value, Value]:
    """The coefficients, and the sums of squared residuals.

    Column j is `scales[j]` times row j of the blocks. The normal equations are exact, so they
    lose no digits.
    """
    order, rows = len(scales), y.shape[0]
    targets = shapes.transpose(shapes.reshape(y, (rows, y.size // rows)))
    if targets.shape[0] == 1:
        (target,), (factor,) = gram.factored(targets.ints)
    else:
        target, factor = targets.ints, 1
    y_scale = Fraction(factor, y.denominator)
    if target.shape[0] == 1 and not all(column.is_public for column in columns):
        products = gram.of_rows([*columns, target])
        a, b = gram.at(products, np.s_[:-1], np.s_[:-1]), gram.at(products, np.s_[:-1], np.s_[-1:])
        squares = gram.at(products, -1, np.s_[-1:])
    else:
        a, b = gram.of_rows(columns), gram.product(gram.stacked(columns), target.transpose((1, 0)))
        squares = int_arithmetic.total(int_arithmetic.multiply(target, target), 1)
    widest, most = max(x.interval.magnitude for x in columns), target.interval.magnitude
    a, b = fixed.within(a, rows * widest**2), fixed.within(b, rows * widest * most)
    squares = squares.narrow(Interval(0, rows * most**2))

    unit, bits = _format(size, _size(y))
    squares_unit = 10 ** fixed.decimals_for(Fraction(1), 0)
    wanted = Wanted(unit * y_scale / scales, bits, rows * most**2, squares_unit * y_scale**2)
    found = _solution(a.reshape((1, order, order)), b.reshape((1, *b.shape)), wanted)

    gaps = missing.either(gap, compare.any_set(targets.gaps, 1))
    # A fit is given whole or not at all, so that the numbers beneath it keep `fitted` true.
    whole = compare.none_set(compare.flip(found.in_range.broadcast(found.numbers.shape)), 1)
    found = found._replace(numbers=int_arithmetic.multiply(found.numbers, whole), in_range=whole)
    # NumPy would give numbers here, so a missing value would be another answer.
    failed = compare.flip(int_arithmetic.multiply(found.regular, whole))
    checks.stop_if_any(int_arithmetic.multiply(failed, compare.flip(gaps)), _NO_FIT)
    x = _with_decimals(Value(found.numbers, "real", unit, gaps))
    x = shapes.reshape(x, (order, *y.shape[1:]))
    residuals = _residuals(squares, found, wanted, order)
    return x, Value(residuals.reshape(squares.shape), "real", squares_unit, gaps)


def _residuals(squares: Ints, found: Solution, wanted: Wanted, order: int) -> Ints:
    size = refinement.digit_size(order)
    largest = math.ceil(squares.interval.high * wanted.squares_scale)
    rest = limbs.difference(limbs.split({0: squares}, size), limbs.split(found.explained, size))
    scale = systems.approximated(np.array([wanted.squares_scale]), largest.bit_length(), size)
    scaled = limbs.product(rest, scale, int_arithmetic.multiply)
    return limbs.joined(scaled, largest.bit_length(), size)[0].narrow(Interval(0, largest))


def _solution(a: Ints, b: Ints, wanted: Wanted) -> Solution:
    return known.solve(a, b, wanted) if a.is_public else systems.solve(a, b, wanted)


def _value(found: Solution, unit: int) -> Value:
    valid = int_arithmetic.multiply(found.regular, found.in_range)
    return Value(found.numbers, "real", unit, compare.flip(valid))


def _with_decimals(x: Value) -> Value:
    return x.known(Digits(100 / (scaling.tolerance() * x.denominator), is_absolute=True))


def _format(matrix: Fraction, right: Fraction) -> tuple[int, int]:
    """A solution's denominator, and its numerators' bits.

    As far as there is room, it has the decimals to stay right when multiplied by the matrix.
    """
    largest = _LARGEST * max(right / matrix if matrix else 1, 1)
    least = unit = 10 ** (current().settings.precision + 2)
    while unit < least * matrix and largest * unit * 10 <= 1 << _WIDEST_BITS:
        unit *= 10
    return unit, math.ceil(largest * unit).bit_length()


def _size(x: Value) -> Fraction:
    return max(-x.low, x.high)


def _any_gap(x: Value) -> Ints:
    return compare.any_set(x.gaps.reshape((x.size,)), 0)
