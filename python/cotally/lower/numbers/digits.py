"""Works out whether a fixed-point result keeps its significant digits.

Each rule takes the result and its operands, and gives the result's `Digits`. They only choose
between two ways to compute, so no range and no mask depends on them.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cotally.lower.floats.forms import floor_log2
from cotally.lower.numbers import ratios, scaling
from cotally.lower.numbers.values import Digits, Value

_ZERO, _ONE = Fraction(0), Fraction(1)
_KEPT_BITS = 32
_CONSTANT_SLACK = 100
_FARTHEST_BITS = 4096


class Operand(NamedTuple):
    value: Value
    digits: Digits  # Once the operation has rounded it.
    is_exact: bool


def of(x: Value) -> Digits:
    """For a value with no infinities."""
    if x.digits:
        return x.digits
    if x.ratio and (x.ratio.is_rate or not x.ratio.error):
        return rounded(Digits(ratios.smallest(x.ratio)), x.ratio.error)
    if x.ratio:  # A mean of terms that have only so many decimals.
        return absolute(x)
    if x.ints.is_public and x.ints.constant is None:
        sizes = np.abs(x.ints.distinct().values())
        return Digits(Fraction(int(sizes[sizes > 0].min()), x.denominator))
    return Digits(max(distance(x), Fraction(1, x.denominator)))


def absolute(x: Value) -> Digits:
    """For a result such as a logarithm, of which only so many decimals are promised."""
    return Digits(min(largest(x), _ONE) or _ONE, is_absolute=True)


def largest(x: Value) -> Fraction:
    return max(-x.low, x.high)


def distance(x: Value) -> Fraction:
    """From 0."""
    return max(x.low, -x.high, _ZERO)


def rounded(x: Digits, step: Fraction, times: int = 1) -> Digits:
    """After a rounding, which is one of so many that a result will have had."""
    if not x.error and step * times <= scaling.tolerance() * x.floor:
        return x
    is_anchored = x.is_anchored and step * times <= scaling.tolerance() * x.floor
    return replace(x, error=x.error + step, is_anchored=is_anchored)


def settled(result: Value, x: Digits) -> Digits:
    """A result that is far enough from 0 has its digits after all."""
    floor, error = max(x.floor, distance(result) - x.error), x.error
    if error <= scaling.tolerance() * distance(result):
        return Digits(_short(floor), is_absolute=x.is_absolute, is_relative=x.is_relative)
    return replace(x, floor=_short(floor), error=_short(error))


def product(result: Value, a: Operand, b: Operand) -> Digits:
    x, y = a.digits, b.digits
    error = x.error * largest(b.value) + y.error * largest(a.value) + x.error * y.error
    floor = x.floor * y.floor
    if x.is_absolute and y.is_absolute:  # Both can be small, and then so is the product's error.
        floor *= scaling.tolerance()
    elif x.is_absolute or y.is_absolute:
        inexact, other = (a, b) if x.is_absolute else (b, a)
        # A step size or a share seldom makes a result small, unless its range says so.
        slack = _CONSTANT_SLACK if other.value.ints.constant is not None else 1
        floor = inexact.digits.floor * min(_usual_size(other) * slack, _ONE)
        floor = min(floor, largest(result) or floor)
    found = _made_of([a, b], Digits(floor, error, x.is_absolute != y.is_absolute))
    return replace(found, is_relative=x.is_relative or y.is_relative)


def quotient(result: Value, a: Operand, b: Operand) -> Digits:
    """For a divisor that has its digits."""
    x, least = a.digits, ratios.smallest(ratios.of(b.value))
    floor = x.floor / (largest(b.value) or _ONE)
    found = _made_of([a], Digits(floor, x.error / least, x.is_absolute))
    return rounded(found, result.ratio.error if result.ratio else Fraction(1, result.denominator))


def public_quotient(result: Value, a: Operand, b: Operand) -> Digits:
    """For a product with reciprocals that are rounded."""
    x, least = a.digits, of(b.value).floor
    found = _made_of([a], Digits(x.floor / largest(b.value), x.error / least, x.is_absolute))
    return rounded(found, Fraction(1, 1 << scaling.grid_bits()))


def root(result: Value, x: Operand) -> Digits:
    """Near 0 it is as far out as the root of its operand's error."""
    found = x.digits
    # A quotient is divided out afresh for it, to the square of a tenth of the tolerance.
    error = min(found.error, scaling.tolerance() ** 2 / 100) if x.value.ratio else found.error
    error = error if error > scaling.tolerance() * found.floor else _ZERO
    floor = _root(found.floor) / 2
    inherited = replace(found, floor=floor, error=_root(error), floats=None)
    return rounded(inherited, Fraction(2, result.denominator))


def addition(result: Value, a: Operand, b: Operand) -> Digits:
    return _sum([a, b], a.value.low >= 0 <= b.value.low or a.value.high <= 0 >= b.value.high)


def subtraction(result: Value, a: Operand, b: Operand) -> Digits:
    return _sum([a, b], a.value.low >= 0 >= b.value.high or a.value.high <= 0 <= b.value.low)


def total(count: int, result: Value, x: Operand) -> Digits:
    """For a sum of so many elements. Among anchored ones the error counts as absolute."""
    found, may_cancel = x.digits, x.value.low < 0 < x.value.high
    is_absolute = found.is_absolute or (may_cancel and not x.is_exact)
    if found.is_anchored:
        return Digits(found.floor * max(count, 1), is_absolute=True)
    floor = found.floor * (max(count, 1) if found.is_absolute else 1)
    return replace(
        found, floor=floor, error=found.error * count, is_absolute=is_absolute, floats=None
    )


def choice(result: Value, *operands: Operand) -> Digits:
    """For a result each of whose elements is one of the operands'."""
    numbers = [x for x in operands if x.value.ints.constant != 0 or x.digits.error] or operands
    is_absolute = any(x.digits.is_absolute for x in numbers)
    floor = min(_usual_size(x) if is_absolute else x.digits.floor for x in numbers)
    return _made_of(numbers, Digits(floor, max(x.digits.error for x in numbers), is_absolute))


def _sum(terms: Sequence[Operand], has_one_sign: bool) -> Digits:
    terms = [x for x in terms if x.value.ints.constant != 0 or x.digits.error] or terms
    error = sum((x.digits.error for x in terms), _ZERO)
    if len(terms) == 1 or (has_one_sign and not any(x.digits.is_absolute for x in terms)):
        return replace(choice(terms[0].value, *terms), error=error)
    # Where terms may cancel, floating point too is only as accurate as the larger of them.
    anchors = [x for x in terms if not x.digits.is_lost]
    floor = max(map(_usual_size, anchors), default=_ZERO)
    lost = sum((x.digits.error for x in terms if x.digits.is_lost), _ZERO)
    if not anchors or lost > scaling.tolerance() * floor:
        return _made_of(terms, Digits(min(x.digits.floor for x in terms), error))
    # But beside an exact 0 a tiny term is the whole sum, which a division would bring into view.
    if any(x.is_exact and not distance(x.value) for x in anchors):
        return Digits(floor, error, is_absolute=True, is_anchored=True)
    return Digits(floor, is_absolute=True)


def _usual_size(x: Operand) -> Fraction:
    """What an absolute error beside it is measured against: 1, unless its numbers are small."""
    if not x.is_exact:
        return min(x.digits.floor, _ONE)
    return min(largest(x.value), x.digits.floor / scaling.tolerance(), _ONE)


def _made_of(operands: Sequence[Operand], result: Digits) -> Digits:
    faint = [x.digits for x in operands if x.digits.error]
    return replace(
        result,
        is_relative=all(x.digits.is_relative for x in operands),
        is_anchored=bool(faint) and all(x.is_anchored for x in faint),
    )


def _root(x: Fraction) -> Fraction:
    """Up to twice as large."""
    return Fraction(2) ** (floor_log2(x) // 2 + 1) if x else x


def _short(x: Fraction) -> Fraction:
    """Near enough, and with terms that do not grow from step to step."""
    if max(x.numerator, x.denominator).bit_length() <= 4 * _KEPT_BITS:
        return x
    if abs(bits := floor_log2(x)) > _FARTHEST_BITS:
        return Fraction(2) ** (_FARTHEST_BITS if bits > 0 else -_FARTHEST_BITS)
    unit = Fraction(2) ** (bits - _KEPT_BITS)
    return round(x / unit) * unit
