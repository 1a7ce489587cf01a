"""1 / (1 + exp(-x)) and log(1 + exp(x)), by way of exp(-|x|), which is never large.

A program's own spelling of them is recognised, so they compile however large exp(x) could be.
"""

from fractions import Fraction

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import Node, current
from cotally.lower.core.ints import Ints, constant
from cotally.lower.core.layout import Layout
from cotally.lower.numbers import infinite, scaling, underflow
from cotally.lower.numbers.values import Value, number
from cotally.lower.numeric import exponentials, fixed, logarithms, quotients
from cotally.lower.numeric.exponentials import LOG2_E, Exponential
from cotally.lower.numeric.tabulation import tabulated

_SMALL_NUMERATOR_BITS = 8
_LARGE_DIVISOR_BITS = 40
_HARMLESS_BITS = 16  # A sigmoid no nearer to 0 or 1 than 2**-this keeps enough digits.


def sigmoid(x: Value, rate: Fraction, extra_bits: int = 0) -> Value:
    """1 / (1 + 2 ** (-rate * x)), from 0 to 1, for an `x` with no gaps."""
    finite, below, above = infinite.parts(x)
    zero, one = (below, above) if rate > 0 else (above, below)
    share = _sigmoid(finite, rate, extra_bits)
    ints = int_arithmetic.multiply(share.ints, compare.flip(zero))
    result = share.having(int_arithmetic.select(one, constant(share.denominator), ints))
    if isinstance(result.ints.source, Node):
        current().exponentials[result.ints.source] = Exponential(result, x, rate, is_sigmoid=True)
    if max(-finite.low, finite.high) * abs(rate) > _HARMLESS_BITS:
        underflow.record(result.ints, 2, is_sigmoid=True)
    return result


def softplus(x: Value) -> Value:
    """log(1 + exp(x)), for an `x` with no gaps."""
    finite, below, above = infinite.parts(x)
    result = _softplus(finite)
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


def as_sigmoid(a: Value, b: Value) -> tuple[Value, Value] | None:
    """Two factors of `a / b`, if `b` is a multiple of one plus an exponential."""
    found = one_plus_exponential(b)
    if found is None:
        return None
    multiple, exponential = found
    rate, top = -exponential.rate, _linear_in_exponential(a)
    if top and top[0] == 0 and top[2] is exponential:
        a, rate = number(top[1], "real", a.shape), exponential.rate
    a = Value(
        int_arithmetic.multiply(a.ints, multiple.denominator),
        "real",
        a.denominator * multiple.numerator,
    )
    if a.whole_bits > _SMALL_NUMERATOR_BITS and b.whole_bits < _LARGE_DIVISOR_BITS:
        return None  # The accuracy that this would need costs more than a division.
    return a, sigmoid(exponential.exponent, rate, a.whole_bits)


def one_plus_exponential(x: Value) -> tuple[Fraction, Exponential] | None:
    """A positive c and an exponential e such that x = c * (1 + e)."""
    found = _linear_in_exponential(x)
    is_one = found and found[0] == found[1] > 0 and not found[2].is_sigmoid
    return (found[0], found[2]) if found and is_one else None


def as_exponent(x: Value) -> Exponential | None:
    """If `x` is a power of e or its sigmoid. One less a sigmoid is another."""
    found = _linear_in_exponential(infinite.parts(x).finite)
    if found is None or abs(found[2].rate) != LOG2_E:
        return None
    if found[0] == -found[1] == 1 and found[2].is_sigmoid:
        return found[2]._replace(result=x, rate=-found[2].rate)
    return found[2] if found[0] == 0 and found[1] == 1 else None


def _linear_in_exponential(x: Value) -> tuple[Fraction, Fraction, Exponential] | None:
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
    size = size.narrow(units.interval.absolute())
    small = exponentials.two_to_the(Value(size, "int"), -step, extra_bits=extra_bits, short=True)
    return negative, small.having(int_arithmetic.add(small.ints, small.denominator))
