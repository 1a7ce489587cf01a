"""Keeps fractions exact while that is cheap, and rounds them when it is not.

A result is never rounded when it is made, so one that is only summed, compared or revealed costs
no shift. It is rounded when it is an operand and its denominator has grown too large, and then
finely enough for the new result to be within 2**-grid_bits() of the exact one.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from cotally.lower.core import compare, division, int_arithmetic
from cotally.lower.core.graph import current
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers import infinite
from cotally.lower.numbers.values import Value, common_kind, promote

_GUARD_BITS = 5  # Beyond `precision`, so that errors can add up for a while.
_WORTH_ROUNDING_BITS = 16  # Saving fewer bits than this does not pay for a shift.
_FREE_BITS = 40  # How far past the exact decimals a denominator may grow by work that is free.
_TINY = 2**2048  # Rounding only shortens numerators, so a short one keeps a denominator up to this.
_NARROW_BITS = 60  # This leaves the 128-bit field room to mask 16 million values.
_WIDEST_NARROW_BITS = 80  # Past this the program needs the 256-bit field anyway.
_SHORTEST_LIMB = 10


def grid_bits() -> int:
    return math.ceil(current().settings.precision * math.log2(10)) + _GUARD_BITS


def tolerance() -> Fraction:
    """How far out one operation may be."""
    return Fraction(1, 10 ** current().settings.precision)


def exact_denominator() -> int:
    return int(10 ** current().settings.exact_decimals)


def largest_denominator() -> int:
    return max(exact_denominator(), 1 << grid_bits()) << _FREE_BITS


def room(unavoidable: int = 0) -> int:
    """How wide to let a value grow before a shift, in work that is this wide in any case."""
    widest = current().settings.widest_masked
    if unavoidable > _WIDEST_NARROW_BITS:
        return widest
    return min(max(unavoidable, _NARROW_BITS), widest)


def reconcile(values: Sequence[Value]) -> list[Value]:
    """The values as one kind, and rounded if their common denominator would be too large."""
    kind = common_kind(*values)
    promoted = [promote(value, kind) for value in values]
    if kind != "real":
        return promoted
    largest = largest_denominator()
    common = bounded_lcm([x.denominator for x in values], max(largest, _TINY))
    if common and (
        common <= largest
        or all(x.ints.interval.magnitude * common <= largest * x.denominator for x in values)
    ):
        return promoted
    return [x if exact_denominator() % x.denominator == 0 else _on_grid(x) for x in promoted]


def _on_grid(x: Value) -> Value:
    def rounded(finite: Value) -> Value:
        near = onto_grid(finite.beneath, grid_bits())
        return replace(near, missing=finite.missing).exactly(finite.ratio)

    return infinite.mapped(x, rounded)


def align(values: Sequence[Value]) -> list[Value]:
    """The values as one kind, over one denominator."""
    return rescale(reconcile(values))


def rescale(values: Sequence[Value]) -> list[Value]:
    """The values over one denominator, exactly. Each has its own numerators for infinities."""
    common = math.lcm(*(value.denominator for value in values))

    def scaled(x: Value) -> Value:
        ints = int_arithmetic.multiply(x.ints, common // x.denominator)
        return Value(ints, x.kind, common, x.missing).exactly(x.ratio)

    return [x if x.denominator == common else infinite.mapped(x, scaled) for x in values]


def bounded_lcm(numbers: Sequence[int], largest: int) -> int | None:
    """None once it passes `largest`."""
    common = 1
    for number in numbers:
        common = math.lcm(common, number)
        if common > largest:
            return None
    return common


def factors(a: Value, b: Value, extra_bits: int = 0) -> tuple[Value, Value]:
    """Readies two values with no gaps to be multiplied, with `extra_bits` more accuracy."""
    kind = common_kind(a, b)
    a, b = promote(a, kind), promote(b, kind)
    if kind != "real":
        return a, b
    a, b = _cancel(a, b)
    b, a = _cancel(b, a)
    denominator = a.denominator * b.denominator
    if denominator <= exact_denominator():
        return a, b
    by_scalar = a.ints.constant is not None or b.ints.constant is not None
    if by_scalar and denominator <= largest_denominator():
        return a, b
    bits = grid_bits() + extra_bits + 1
    return coarsen(a, bits + b.whole_bits), coarsen(b, bits + a.whole_bits)


def _cancel(x: Value, factor: Value) -> tuple[Value, Value]:
    """Divides what they have in common out of x's denominator and a public factor."""
    if not factor.is_public or x.denominator == 1:
        return x, factor
    common = math.gcd(x.denominator, *factor.ints.distinct().values().reshape(-1).tolist())
    if common == 1:
        return x, factor
    reduced = division.floor_divide(factor.ints, constant(common))
    return Value(x.ints, x.kind, x.denominator // common), factor.having(reduced)


def coarsen(x: Value, bits: int) -> Value:
    """Within 2**-bits of `x`, and with a smaller denominator if that is worth it."""
    roomy = bits + _WORTH_ROUNDING_BITS
    if x.denominator <= (_TINY if x.ints.interval.bits <= roomy else 1 << roomy):
        return x
    if x.is_public:
        return onto_grid(x, roomy)
    twos = (x.denominator & -x.denominator).bit_length() - 1
    by = min(twos, x.denominator.bit_length() - 1 - bits)
    if x.denominator >> by <= 1 << (bits + _WORTH_ROUNDING_BITS // 2):
        rounded = Value(_shift_to_nearest(x.ints, by), x.kind, x.denominator >> by)
        return _recorded(x, rounded)
    return onto_grid(x, bits)


def onto_grid(x: Value, bits: int) -> Value:
    """A multiple of 2**-bits that is less than one step from `x`."""
    ints, ratio = x.ints, Fraction(1 << bits, x.denominator)
    if ratio.denominator == 1:
        return x
    if x.is_public:
        doubled = int_arithmetic.add(
            int_arithmetic.multiply(ints, 2 * ratio.numerator), ratio.denominator
        )
        ints = division.floor_divide(doubled, constant(2 * ratio.denominator))
    elif ratio.numerator == 1 and ratio.denominator.bit_count() == 1:
        ints = _shift_to_nearest(ints, ratio.denominator.bit_length() - 1)
    else:
        result_bits = math.ceil(ints.interval.magnitude * ratio).bit_length()
        if result_bits + _SHORTEST_LIMB + 6 > current().settings.widest_masked:
            return x  # Too wide to round, but it may yet fit the field as it is.
        if ints.interval.bits + result_bits > _NARROW_BITS:
            # Dropping the bits below a quarter of a step takes more rounds, but no more triples.
            dropped = max(math.floor(1 / ratio).bit_length() - 3, 0)
            ints, ratio = _shift_to_nearest(ints, dropped), ratio * 2**dropped
        by = ints.interval.bits + 1
        ints = _scale_to_nearest(ints, round(ratio * 2**by), by)
    return _recorded(x, Value(ints, x.kind, 1 << bits))


def _recorded(x: Value, rounded: Value) -> Value:
    current().roundings.append((x, Fraction(1, rounded.denominator)))
    return rounded


def _scale_to_nearest(x: Ints, factor: int, by: int) -> Ints:
    """Rounds x * factor / 2**by. A long factor goes in from its low end, a limb at a time, which
    shifts out the same bits from narrower numbers."""
    limb = max(room(x.interval.bits + _SHORTEST_LIMB + 1) - x.interval.bits - 1, _SHORTEST_LIMB)
    carry = constant(0)
    while factor.bit_length() > limb and by > limb:
        factor, lowest = divmod(factor, 1 << limb)
        carry, by = (
            compare.shift_right(
                int_arithmetic.add(carry, int_arithmetic.multiply(x, lowest)), limb
            ),
            by - limb,
        )
    return _shift_to_nearest(int_arithmetic.add(carry, int_arithmetic.multiply(x, factor)), by)


def _shift_to_nearest(x: Ints, by: int) -> Ints:
    if by > x.interval.bits:
        return constant(0, x.shape)
    return compare.shift_right(int_arithmetic.add(x, (1 << by) >> 1), by)
