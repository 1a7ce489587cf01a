"""NumPy's element-wise arithmetic."""

import operator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from cotally.lower.core import compare, counts, division, fitting, int_arithmetic, relations
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, common_shape, constant, fold
from cotally.lower.floats import forms, sums
from cotally.lower.floats.forms import Floats
from cotally.lower.numbers import (
    cases,
    deviations,
    digits,
    floating,
    infinite,
    missing,
    mixing,
    overflow,
    ratios,
    scaling,
)
from cotally.lower.numbers.values import (
    Digits,
    Ratio,
    Value,
    common_kind,
    number,
    promote,
    require_ordered,
)
from cotally.lower.numeric import float_functions, linear_forms, logistic, quotients, rates

_RECIPROCAL_GUARD_BITS = 16
_ABSURD_BITS = 1024


@cases.arithmetic(np.add)
def add(a: Value, b: Value) -> Value:
    return linear_forms.computed(_add, sums.add, digits.addition, a, b)


def _add(a: Value, b: Value) -> Value:
    x, y = scaling.align([a, b])
    if x.kind == "bool":
        neither = int_arithmetic.multiply(compare.flip(x.ints), compare.flip(y.ints))
        return x.having(compare.flip(neither))
    return ratios.followed(x.having(int_arithmetic.add(x.ints, y.ints)), ratios.add, a, b)


@missing.propagates
def subtract(a: Value, b: Value) -> Value:
    result = _subtract(a, b)
    if not (a.infinities and b.infinities):
        return result
    sign = relations.is_at_most(b.ints, a.ints) - relations.is_at_most(a.ints, b.ints)
    if not sign or a.denominator != b.denominator:
        return result
    # As for finite numbers, `x - x.max()` has one sign, once what is beneath infinities is 0.
    finite, below, above = infinite.parts(result)
    beneath = missing.either(infinite.parts(a).either, infinite.parts(b).either)
    ints = int_arithmetic.multiply(finite.ints, compare.flip(beneath))
    half = Interval(0, ints.interval.high) if sign > 0 else Interval(ints.interval.low, 0)
    below, above = (constant(0), above) if sign > 0 else (below, constant(0))
    return infinite.joined(
        replace(finite, ints=ints.narrow(half)).exactly(finite.ratio).known(finite.digits),
        below,
        above,
    )


@cases.extends(np.subtract)
def _subtract(a: Value, b: Value) -> Value:
    return linear_forms.computed(_difference, sums.subtract, digits.subtraction, a, b)


def _difference(a: Value, b: Value) -> Value:
    x, y = scaling.align([a, b])
    if x.kind == "bool":
        raise refuse("NumPy does not subtract booleans; write a ^ b, or a.astype(int) - b")
    difference = int_arithmetic.subtract(x.ints, y.ints)
    if x.kind != "element" and relations.is_at_most(x.ints, y.ints):
        difference = difference.narrow(Interval(difference.interval.low, 0))
    elif x.kind != "element" and relations.is_at_most(y.ints, x.ints):
        difference = difference.narrow(difference.interval.positive_part())
    deviations.record_difference(a, b, difference)
    return ratios.followed(x.having(difference), ratios.subtract, a, b)


@cases.arithmetic(np.negative)
def negative(x: Value) -> Value:
    return floating.computed(_negative, forms.negative, digits.choice, [x])


def _negative(x: Value) -> Value:
    if x.kind == "bool":
        raise refuse("NumPy does not negate booleans; write ~x, or -x.astype(int)")
    result = x.having(int_arithmetic.subtract(0, promote(x, x.kind).ints))
    return ratios.followed(result, ratios.negative, x)


@missing.propagates
def positive(x: Value) -> Value:
    return x


@cases.arithmetic(np.absolute)
def absolute(x: Value) -> Value:
    require_ordered(x)
    return floating.computed(_absolute, forms.absolute, digits.choice, [x])


def _absolute(x: Value) -> Value:
    return ratios.followed(x.having(ratios.sign_and_size(x.ints)[1]), ratios.absolute, x)


def multiply(a: Value, b: Value) -> Value:
    return product(a, b, 0)


@cases.arithmetic(np.multiply)
def product(a: Value, b: Value, extra_bits: int, steps: int = 1) -> Value:
    """As one of so many steps, whose roundings add up."""

    def in_fixed(a: Value, b: Value) -> Value:
        x, y = scaling.factors(a, b, extra_bits)
        ints = int_arithmetic.multiply(x.ints, y.ints)
        result = Value(ints, x.kind, x.denominator * y.denominator)
        return ratios.followed(result, ratios.multiply, a, b)

    def in_floats(x: Floats, y: Floats) -> Floats:
        bits = forms.width(2 * steps)
        if a is b:  # So that a square is known not to be negative.
            x = y = forms.absolute(x)
        return forms.multiply(x, y, bits, is_last=steps == 1)

    def rule(result: Value, x: digits.Operand, y: digits.Operand) -> Digits:
        found = digits.product(result, x, y)
        return replace(found, is_relative=found.is_relative or (steps > 2 and bool(found.error)))

    factors = rates.fit_to_multiply(a, b)
    return overflow.followed(linear_forms.computed(in_fixed, in_floats, rule, *factors, steps))


@cases.arithmetic(np.square)
def square(x: Value) -> Value:
    return power(x, number(2))


@missing.propagates
def power(base: Value, exponent: Value) -> Value:
    """For finite bases and whole exponents from 0 up. `numerics.powers` has NumPy's function."""
    assert exponent.denominator == 1
    assert exponent.low >= 0
    if exponent.kind == "real" and base.kind == "element":
        raise refuse("the exponent of a field element must be an integer")
    kind = common_kind(base, exponent, at_least="int")
    base, exponents = promote(base, kind), exponent.ints
    if kind == "element":
        order = constant(current().settings.modulus - 1)
        exponents = fold(lambda e, n: np.where(e > 0, (e - 1) % n + 1, e), exponents, order)

    steps = exponents.interval.bits
    largest = _largest_power(base, exponents)
    one = number(1, kind)
    times = exponents.interval.high
    if kind == "real" and floating.would_overflow(base, times):
        base, largest = floating.as_float(base), None
    result, squared = one, base
    for step in range(steps):
        if step:
            squared = product(squared, squared, steps + 1, times)
        wanted = division.remainder(compare.shift_right(exponents, step), constant(2))
        if wanted.constant != 0:
            factor = squared if wanted.constant else _either(wanted, squared, one)
            result = factor if result is one else product(result, factor, steps + 1, times)
            if largest and not result.digits:
                result = result.having(result.ints.narrow(Interval(-largest, largest)))
    result = result.broadcast(common_shape(base.ints, exponents))
    if kind == "int" and exponents.constant:
        return result.having(result.ints.narrow(base.ints.interval.power(exponents.constant)))
    return result


def _either(condition: Ints, a: Value, b: Value) -> Value:
    return mixing.mixed([a, b], lambda pair: int_arithmetic.select(condition, *pair), exact=True)


def _largest_power(base: Value, exponents: Ints) -> int | None:
    """A bound on every partial product, where these are exact and the bound is not absurd."""
    size, times = max(base.ints.interval.magnitude, 1), exponents.interval.high
    if (
        base.kind == "element"
        or base.denominator > 1
        or (size - 1).bit_length() * times > _ABSURD_BITS
    ):
        return None
    return int(size**times)


@cases.arithmetic(np.divide)
def divide(a: Value, b: Value) -> Value:
    require_ordered(a, b)
    shape = common_shape(a.ints, b.ints)
    if 0 in shape:
        return number(0, "real", shape)
    if b.is_public and not b.ratio:
        return rates.with_poles(_divide_by_public(a, b), a, b)
    if factors := logistic.as_sigmoid(a, b):
        return multiply(multiply(factors[0], number(factors[1], "real")), factors[2])
    a, b = promote(a, "real"), promote(b, "real")
    is_count = not b.digits and counts.is_count(b.ints)

    def in_floats(x: Floats, y: Floats) -> Floats:
        result = float_functions.divide(x, y)
        if is_count:
            counts.record_quotient(result.mantissa)
        return result

    span = (Fraction(0), Fraction(b.denominator, a.denominator)) if rates.is_share(a, b) else None
    if not floating.is_float(a, b) and rates.lacks_digits(a, b):
        quotient = floating.value_of(in_floats(floating.floats(a), floating.floats(b)), span)
    else:
        quotient = floating.computed(
            rates.rate, in_floats, digits.quotient, [a, b], span=span, is_exact=False
        )
    return overflow.followed(rates.with_poles(quotient, a, b))


@cases.arithmetic(np.floor_divide)
def floor_divide(a: Value, b: Value) -> Value:
    if _needs_floats(a, b):
        return infinite.mapped(divide(a, b), lambda x: floating.whole(x, _floor, side=-1))
    if exact := rates.exact_quotient(a, b):
        return rates.with_poles(Value(quotients.floor(exact)[0], "real"), a, b)
    x, y = _over_one_denominator(a, b)
    if y.is_public:
        whole = Value(division.floor_divide(x.ints, y.ints), x.kind)
    else:
        whole = Value(quotients.divide_with_remainder(x.ints, y.ints)[0], x.kind)
    return rates.with_poles(whole, a, b) if whole.kind == "real" else whole


@cases.arithmetic(np.remainder)
def remainder(a: Value, b: Value) -> Value:
    if _needs_floats(a, b):
        return subtract(a, multiply(infinite.as_missing(floor_divide(a, b)), b))
    if exact := rates.exact_quotient(a, b):
        return missing.marked(_exact_remainder(b, exact), compare.is_zero(ratios.signed(b)))
    a, b = _over_one_denominator(a, b)
    if b.is_public:
        rest, zero = division.remainder(a.ints, b.ints), compare.is_zero(b.ints)
    else:
        _, rest, zero = quotients.divide_with_remainder(a.ints, b.ints)
    # As in NumPy, integers give 0 and reals NaN.
    return missing.marked(a.having(rest), zero if a.kind == "real" else None)


def divide_with_remainder(a: Value, b: Value) -> tuple[Value, Value]:
    return floor_divide(a, b), remainder(a, b)


def truncate(x: Value) -> Ints:
    """The whole part of finite numbers, rounded towards zero."""
    if floating.is_lost(x) and digits.of(x).is_relative and fitting.fits(x.ints):
        x = floating.to_decimals(x, x.whole_bits)
    if x.ratio:
        sign = ratios.sign_and_size(x.ratio.top)[0]
        whole = int_arithmetic.multiply(quotients.floor(ratios.absolute(x.ratio))[0], sign)
        return quotients.inside(whole, x.ratio, Interval(int(x.ratio.low), int(x.ratio.high)))
    if x.denominator == 1:
        return x.ints
    lifted = int_arithmetic.add(
        x.ints, int_arithmetic.multiply(compare.is_negative(x.ints), x.denominator - 1)
    )
    return division.floor_divide(lifted, constant(x.denominator))


def _divide_by_public(a: Value, b: Value) -> Value:
    """Any number where `b` is 0."""
    b = b.having(
        int_arithmetic.select(
            compare.is_zero(b.ints), constant(max(b.ints.interval.high, 1)), b.ints
        )
    )
    if b.ints.constant is not None:
        return multiply(a, number(1 / b.low, "real", b.shape))
    divisors = np.unique(b.ints.distinct().values()).tolist()
    if common := scaling.bounded_lcm(divisors, scaling.largest_denominator()):
        result = multiply(a, _reciprocals(b, common))
        if a.ratio or floating.needs_floats(a) or result.denominator <= scaling.exact_denominator():
            return result
        # The product may have been rounded, or will be when it is next used.
        exact = ratios.divide(ratios.of(a), ratios.of(b))
        return result.exactly(exact) if ratios.fits(exact) else result

    def in_fixed(a: Value, b: Value) -> Value:
        bits = scaling.grid_bits() + a.whole_bits + _RECIPROCAL_GUARD_BITS
        result = multiply(a, _reciprocals(b, 1 << bits))
        return ratios.kept(result, ratios.divide(ratios.of(a), ratios.of(b)))

    operands = [promote(a, "real"), b]
    return floating.computed(
        in_fixed, float_functions.divide, digits.public_quotient, operands, is_exact=False
    )


def _reciprocals(x: Value, denominator: int) -> Value:
    numerators = fold(operator.floordiv, constant(x.denominator * denominator), x.ints)
    return Value(numerators, "real", denominator)


def _exact_remainder(b: Value, quotient: Ratio) -> Value:
    rest, scale = quotients.floor(quotient)[1], Fraction(1, quotient.scale.denominator)
    fraction = replace(quotient, top=rest, scale=scale, low=Fraction(0), high=Fraction(1))
    return multiply(quotients.divided_out(fraction), b)


def _needs_floats(a: Value, b: Value) -> bool:
    return floating.is_float(a, b) or floating.is_faint(b)


def _floor(x: Value) -> Value:
    return Value(division.floor_divide(x.ints, constant(x.denominator)), "real")


def _over_one_denominator(a: Value, b: Value) -> list[Value]:
    require_ordered(a, b)
    kind = common_kind(a, b, at_least="int")
    return scaling.rescale([promote(a, kind), promote(b, kind)])
