"""NumPy's comparisons, Boolean operators and choices."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from cotally.lower.arrays import arithmetic
from cotally.lower.core import compare, division, int_arithmetic
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, constant
from cotally.lower.floats import forms, keys
from cotally.lower.floats.forms import Floats
from cotally.lower.numbers import (
    cases,
    digits,
    float_order,
    floating,
    infinite,
    missing,
    mixing,
    ratios,
    scaling,
)
from cotally.lower.numbers.values import (
    MAKE_FINITE,
    Value,
    common_kind,
    number,
    promote,
    require_ordered,
)

_NEVER = constant(0)


class _Span(NamedTuple):
    low: Fraction
    high: Fraction


@cases.comparison(np.less)
def less(a: Value, b: Value) -> Value:
    require_ordered(a, b)
    return _tested(_less, compare.is_negative, a, b)


def _less(a: Value, b: Value) -> Ints:
    # A public side moves to the secret's scale, so the comparison is exact and no wider.
    if b.is_public:
        return compare.less(a.ints, ceiling_in(b, a.denominator))
    if a.is_public:
        return compare.less(floor_in(a, b.denominator), b.ints)
    a, b = scaling.align([a, b])
    return compare.less(a.ints, b.ints)


def _tested(
    in_fixed: Callable[[Value, Value], Ints], test: Callable[[Ints], Ints], a: Value, b: Value
) -> Value:
    """`test` takes integers with the sign of a - b."""
    has_digits = not floating.needs_floats(a, b)
    if has_digits and (difference := ratios.difference(a, b)) is not None:
        return Value(test(difference), "bool")
    found = floating.compared(in_fixed, a, b)
    return Value(test(float_order.difference(a, b)) if found is None else found, "bool")


def greater(a: Value, b: Value) -> Value:
    return less(b, a)


@missing.falsifies
def less_equal(a: Value, b: Value) -> Value:
    return logical_not(less(b, a))


@missing.falsifies
def greater_equal(a: Value, b: Value) -> Value:
    return logical_not(less(a, b))


@cases.comparison(np.equal)
def equal(a: Value, b: Value) -> Value:
    if common_kind(a, b) == "element":
        # Fermat: x**(p - 1) is 1 unless x is 0.
        order = number(current().settings.modulus - 1)
        unequal = arithmetic.power(arithmetic.subtract(a, b), order)
        return Value(compare.flip(promote(unequal, "element").ints.narrow(BIT)), "bool")
    return _tested(_equal, compare.is_zero, a, b)


def _equal(a: Value, b: Value) -> Ints:
    if a.is_public:
        a, b = b, a
    if not b.is_public:
        a, b = scaling.align([a, b])
        return compare.equal(a.ints, b.ints)
    floor = floor_in(b, a.denominator)
    reachable = compare.equal(floor, ceiling_in(b, a.denominator))
    return int_arithmetic.multiply(compare.equal(a.ints, floor), reachable)


def not_equal(a: Value, b: Value) -> Value:
    return logical_not(equal(a, b))


def floor_in(x: Value, denominator: int) -> Ints:
    """A public value in units of 1/denominator, rounded down."""
    if denominator == x.denominator:
        return x.ints
    return division.floor_divide(
        int_arithmetic.multiply(x.ints, denominator), constant(x.denominator)
    )


def ceiling_in(x: Value, denominator: int) -> Ints:
    if denominator == x.denominator:
        return x.ints
    return int_arithmetic.subtract(
        0, floor_in(x.having(int_arithmetic.subtract(0, x.ints)), denominator)
    )


def truth(x: Value) -> Value:
    return x if x.kind == "bool" and x.missing is None else not_equal(x, number(0))


def logical_not(x: Value) -> Value:
    return Value(compare.flip(truth(x).ints), "bool")


def logical_and(a: Value, b: Value) -> Value:
    return arithmetic.multiply(truth(a), truth(b))


def logical_or(a: Value, b: Value) -> Value:
    return arithmetic.add(truth(a), truth(b))


def logical_xor(a: Value, b: Value) -> Value:
    x, y = truth(a).ints, truth(b).ints
    both = int_arithmetic.multiply(x, y)
    return Value(
        int_arithmetic.subtract(int_arithmetic.add(x, y), int_arithmetic.multiply(both, 2)).narrow(
            BIT
        ),
        "bool",
    )


def where(condition: Value, x: Value | None = None, y: Value | None = None) -> Value:
    if x is None or y is None:
        raise refuse(
            "np.where(condition) would reveal which elements hold; write np.where(condition, a, b)"
        )
    return mixing.chosen(truth(condition).ints, x, y)


def minimum(a: Value, b: Value) -> Value:
    return _extreme(a, b, min)


def maximum(a: Value, b: Value) -> Value:
    return _extreme(a, b, max)


def clip(
    a: Value,
    a_min: Value | None = None,
    a_max: Value | None = None,
    *,
    min: Value | None = None,
    max: Value | None = None,
) -> Value:
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise TypeError("clip was given the same bound twice")
    for bound, limit in ((a_min, maximum), (min, maximum), (a_max, minimum), (max, minimum)):
        if bound is not None:
            a = limit(a, bound)
    return a


def astype(x: Value, dtype: DTypeLike) -> Value:
    target = np.dtype(dtype)
    if target.kind == "b":
        return truth(x)
    if target.kind == "O":
        return promote(x, common_kind(x, at_least="int"))
    require_ordered(x)
    if target == np.float64:
        return promote(x, "real")
    if target.kind == "u":
        raise refuse(
            f"NumPy's {target} wraps round below 0, and a secret never does; write astype(int)"
        )
    if target.kind != "i":
        raise refuse(f"a secret cannot become {target}; use bool, int or float")
    if x.infinities:
        raise refuse(f"a value that may be infinite cannot be an integer; {MAKE_FINITE}")
    if x.missing is not None:
        raise refuse(
            "a value that may be missing cannot be an integer; write np.nan_to_num(x) first"
        )
    whole = arithmetic.truncate(x)
    limits = np.iinfo(target.name)
    if dtype is not int and not limits.min <= int(x.low) <= int(x.high) <= limits.max:
        raise refuse(f"values from {whole.interval} may not fit in {target}; write astype(int)")
    return Value(whole, "int")


@missing.propagates
def _extreme(a: Value, b: Value, best: Callable[..., int]) -> Value:
    require_ordered(a, b)
    x, y = infinite.parts(a), infinite.parts(b)
    if not (a.infinities or b.infinities):
        return _finite_extreme(a, b, best)
    # One infinity always wins, and the other only against itself.
    (x_wins, x_loses), (y_wins, y_loses) = (z[1:] if best is min else z[:0:-1] for z in (x, y))
    wins, loses = missing.either(x_wins, y_wins), int_arithmetic.multiply(x_loses, y_loses)
    if 1 in (x.either.constant, y.either.constant):
        finite = y.finite if x.either.constant else x.finite
    else:
        finite = _finite_extreme(x.finite, y.finite, best, x_loses, y_loses)
    finite = promote(finite, "real")
    return infinite.joined(finite, *((wins, loses) if best is min else (loses, wins)))


def _finite_extreme(
    a: Value, b: Value, best: Callable[..., int], a_loses: Ints = _NEVER, b_loses: Ints = _NEVER
) -> Value:
    def a_wins(is_less: Ints) -> Ints:
        by_size = is_less if best is min else compare.flip(is_less)
        return int_arithmetic.select(
            b_loses, constant(1), int_arithmetic.multiply(by_size, compare.flip(a_loses))
        )

    def in_floats(x: Floats, y: Floats) -> Floats:
        x, y = forms.on_one_scale([x, y]) or (forms.normal(x), forms.normal(y))
        wins = a_wins(compare.is_negative(keys.difference(x, y)))
        return forms.mixed([x, y], lambda pair: int_arithmetic.select(wins, *pair))

    def in_fixed(x: Value, y: Value) -> Value:
        return _fixed_extreme(x, y, best, a_wins, a_loses, b_loses)

    span = None
    if floating.is_float(a, b):
        first, second = (_Span(*floating.span_of(x)) for x in (a, b))
        low, high = _bounds(first, second, best, a_loses, b_loses)
        span = low, high
    return floating.computed(in_fixed, in_floats, digits.choice, [a, b], span=span)


def _fixed_extreme(
    a: Value,
    b: Value,
    best: Callable[..., int],
    a_wins: Callable[[Ints], Ints],
    a_loses: Ints,
    b_loses: Ints,
) -> Value:
    a, b = scaling.reconcile([a, b])
    # The rounded numbers are compared apart from the ratios, which may then never be needed.
    are_apart = a.high <= b.low or b.high <= a.low
    is_less = constant(int(a.high <= b.low)) if are_apart else _less(a, b)
    x, y = scaling.rescale([a, b])
    low, high = _bounds(x.ints.interval, y.ints.interval, best, a_loses, b_loses)
    result = x.having(
        int_arithmetic.select(a_wins(is_less), x.ints, y.ints).narrow(Interval(low, high))
    )
    if (difference := ratios.difference(a, b)) is None:
        return result
    first, second, wins = ratios.of(a), ratios.of(b), a_wins(compare.is_negative(difference))
    exact = ratios.mixed([first, second], lambda pair: int_arithmetic.select(wins, *pair))
    low, high = _bounds(first, second, best, a_loses, b_loses)
    # Beside an element that means nothing, a valid one may be chosen from outside those bounds.
    for side, loses in ((first, a_loses), (second, b_loses)):
        if side.bottom.interval.low == 0:
            void = int_arithmetic.multiply(compare.is_zero(side.bottom), compare.flip(loses))
            exact = replace(exact, bottom=int_arithmetic.multiply(exact.bottom, compare.flip(void)))
    return ratios.kept(result, replace(exact, low=low, high=high))


def _bounds(a: Any, b: Any, best: Callable[..., int], a_loses: Ints, b_loses: Ints) -> list[Any]:
    """Of the better of two, each of which has a `low` and a `high`."""
    ends = [best(a.low, b.low), best(a.high, b.high)]
    for loses, other in ((a_loses, b), (b_loses, a)):
        if loses.constant != 0:
            ends += [other.low, other.high]
    return [min(ends), max(ends)]
