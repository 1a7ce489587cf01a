"""1 / (1 + exp(-x)) and log(1 + exp(x)), by way of exp(-|x|), which is never large.

A program's own spelling of them is recognised, so they compile however large exp(x) could be.
"""

import math
from fractions import Fraction

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import Node, current
from cotally.lower.core.intervals import BIT
from cotally.lower.core.ints import Ints, constant
from cotally.lower.core.layout import Layout
from cotally.lower.floats import forms
from cotally.lower.floats.forms import Floats
from cotally.lower.floats.lazy import Lazy
from cotally.lower.numbers import digits, floating, infinite, missing, scaling
from cotally.lower.numbers.values import Digits, Value, number
from cotally.lower.numeric import exponentials, fixed, logarithms, mantissas, quotients
from cotally.lower.numeric.exponentials import LOG2_E, Exponential
from cotally.lower.numeric.tabulation import floats_of, tabulated

_SMALL_NUMERATOR_BITS = 8
_LARGE_DIVISOR_BITS = 40
_LEAST_BITS = 4096


def sigmoid(x: Value, rate: Fraction, extra_bits: int = 0) -> Value:
    """1 / (1 + 2 ** (-rate * x)), from 0 to 1, for an `x` with no gaps."""
    finite, below, above = infinite.parts(x)
    zero, one = (below, above) if rate > 0 else (above, below)
    exact, finite = finite, exponentials.for_fixed_point(finite, rate)
    share = _sigmoid(finite, rate, extra_bits)
    ints = int_arithmetic.multiply(share.ints, compare.flip(zero))
    result = share.having(int_arithmetic.select(one, constant(share.denominator), ints))

    def in_floats() -> Floats:
        ends = forms.exact(one, Fraction(1))
        operand, too_small, _ = exponentials.for_floats(exact, rate)
        either = missing.either(int_arithmetic.add(zero, one).narrow(BIT), too_small)
        numbers = floats_of(
            operand.ints, lambda y: _sigmoid_in_floats(operand.having(y), abs(rate))
        )
        if either.constant == 0:
            return numbers
        both = [ends, numbers]
        return forms.mixed(both, lambda pair: int_arithmetic.select(either, *pair))

    lowest = min(finite.low * rate, finite.high * rate, Fraction(0))
    floor = Fraction(2) ** (max(math.floor(lowest), -_LEAST_BITS) - 1)
    found = digits.rounded(Digits(floor, is_relative=True), Fraction(2, result.denominator))
    result = floating.tracked(result, found, Lazy(in_floats))
    if isinstance(result.ints.source, Node):
        current().exponentials[result.ints.source] = Exponential(result, x, rate, is_sigmoid=True)
    return result


def _sigmoid_in_floats(x: Value, rate: Fraction) -> Floats:
    """With e = 2 ** -|rate * x|, it is 1 / (1 + e), times e where rate * x is negative."""
    negative, size, step = _sign_and_size(x, rate, 0)
    bits = forms.width()
    small = exponentials.as_floats(int_arithmetic.subtract(0, size), step)
    part = forms.shifted(small.mantissa, int_arithmetic.add(small.exponent, bits))
    bottom = int_arithmetic.add(forms.at_most(part, 1 << bits), 1 << bits)
    upper = mantissas.inverse_root(bottom, bits + 1, 1, bits)
    one = forms.normal(forms.exact(constant(1), Fraction(1)))
    factor = forms.mixed([small, one], lambda pair: int_arithmetic.select(negative, *pair))
    return forms.multiply(factor, Floats(upper, constant(-bits - 2), constant(1)))


def softplus(x: Value) -> Value:
    """log(1 + exp(x)), for an `x` with no gaps."""
    finite, below, above = infinite.parts(x)
    result = _softplus(floating.fixed_form(finite))
    result = result.having(int_arithmetic.multiply(result.ints, compare.flip(below)))
    return infinite.joined(result, constant(0), above)


@tabulated
def _sigmoid(x: Value, rate: Fraction, extra_bits: int) -> Value:
    negative, bottom = _folded(x, rate, extra_bits)
    upper = quotients.divide(number(1), bottom, extra_bits=extra_bits)
    lower = int_arithmetic.subtract(upper.denominator, upper.ints)
    return upper.having(int_arithmetic.select(negative, lower, upper.ints))


@tabulated
def _softplus(x: Value) -> Value:
    negative, bottom = _folded(x, LOG2_E, 0)
    above = int_arithmetic.multiply(x.ints, compare.flip(negative)).narrow(
        x.ints.interval.positive_part()
    )
    whole, rest = scaling.align([x.having(above), logarithms.logarithm(bottom)])
    return whole.having(int_arithmetic.add(whole.ints, rest.ints))


def as_sigmoid(a: Value, b: Value) -> tuple[Value, Fraction, Value] | None:
    """Three factors of `a / b`, if `b` is a multiple of one plus an exponential."""
    found = one_plus_exponential(b)
    if found is None:
        return None
    multiple, exponential = found
    rate, top = -exponential.rate, linear_in_exponential(a)
    if top and top[0] == 0 and top[2] is exponential:
        a, rate = number(top[1], "real", a.shape), exponential.rate
    size = digits.largest(a) / multiple
    whole_bits = 0 if floating.is_float(a) or size <= 1 else fixed.bits_for(size)
    is_small = b.whole_bits < _LARGE_DIVISOR_BITS and not floating.is_faint(a)
    if whole_bits > _SMALL_NUMERATOR_BITS and is_small:
        return None  # The accuracy that this would need costs more than a division.
    extra_bits = whole_bits if whole_bits <= forms.room() else 0
    return a, 1 / multiple, sigmoid(exponential.exponent, rate, extra_bits)


def one_plus_exponential(x: Value) -> tuple[Fraction, Exponential] | None:
    """A positive c and an exponential e such that x = c * (1 + e)."""
    found = linear_in_exponential(x)
    is_one = found and found[0] == found[1] > 0 and not found[2].is_sigmoid
    return (found[0], found[2]) if found and is_one else None


def as_exponent(x: Value) -> Exponential | None:
    """If `x` is a power of e or its sigmoid. One less a sigmoid is another."""
    found = linear_in_exponential(infinite.parts(x).finite)
    if found is None or abs(found[2].rate) != LOG2_E:
        return None
    if found[0] == -found[1] == 1 and found[2].is_sigmoid:
        return found[2]._replace(result=x, rate=-found[2].rate)
    return found[2] if found[0] == 0 and found[1] == 1 else None


def linear_in_exponential(x: Value) -> tuple[Fraction, Fraction, Exponential] | None:
    """Numbers c and k and an exponential e such that x = c + k * e, element by element."""
    node, offset, factor = x.ints.source, 0, 1
    if not isinstance(node, Node) or x.ints.layout != Layout.dense(x.shape):
        return None
    while (exponential := current().exponentials.get(node)) is None:
        if node.op not in ("add", "sub", "mul"):
            return None
        fixed_side, other = sorted(node.operands, key=lambda operand: operand.op != "public")
        if fixed_side.op != "public" or fixed_side.interval.width or other.length != node.length:
            return None
        if node.op == "add":
            offset += factor * fixed_side.interval.low
        elif node.op == "sub":
            sign = 1 if fixed_side is node.operands[0] else -1
            offset, factor = offset + sign * factor * fixed_side.interval.low, -sign * factor
        else:
            factor *= fixed_side.interval.low
        node = other
    if exponential.result.ints.layout != x.ints.layout:
        return None
    factor *= exponential.result.denominator
    return Fraction(offset, x.denominator), Fraction(factor, x.denominator), exponential


def _folded(x: Value, rate: Fraction, extra_bits: int) -> tuple[Ints, Value]:
    """Where rate * x is negative, and 1 + 2 ** -|rate * x|."""
    negative, size, step = _sign_and_size(x, rate, extra_bits)
    small = exponentials.two_to_the(Value(size, "int"), -step, extra_bits=extra_bits, short=True)
    return negative, small.having(int_arithmetic.add(small.ints, small.denominator))


def _sign_and_size(x: Value, rate: Fraction, extra_bits: int) -> tuple[Ints, Ints, Fraction]:
    """Where rate * x is negative, and its size as a number of steps."""
    units, step = (
        x.ints if rate > 0 else int_arithmetic.subtract(0, x.ints),
        abs(rate) / x.denominator,
    )
    surplus = -fixed.bits_for(step) - scaling.grid_bits() - extra_bits - 1
    if surplus > fixed.SHIFT_BITS:
        units, step = compare.shift_right(units, surplus), step * 2**surplus
    negative = compare.is_negative(units)
    size = int_arithmetic.multiply(
        units, int_arithmetic.subtract(1, int_arithmetic.multiply(negative, 2))
    )
    return negative, size.narrow(units.interval.absolute()), step
