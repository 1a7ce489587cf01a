"""Numbers with a secret exponent. Mantissas are rounded only when they are about to be too wide.

Every recorded range follows from the integers alone, so it holds beneath missing elements too.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from cotally.lower.core import compare, int_arithmetic, leading
from cotally.lower.core.graph import current
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, common_shape, constant, public
from cotally.lower.core.layout import Shape
from cotally.lower.core.lookups import lookup

SIGNS = Interval(-1, 1)
_GUARD_BITS = 8  # Beyond `precision`, so that some hundred roundings stay within it.
_SLACK_BITS = 4  # How much a mantissa's length may vary before its leading bit is looked for.
_NARROW_BITS = 64  # The 128-bit field can mask millions of values that are this wide.
_LONGEST_MANTISSA = 64  # More than any output has.
_MASK_BITS = 8  # Left free beside an exact mantissa, for the number of its masks.
_LONGEST_SCALE = 256
_LOOSEST = 1 << 72  # Of the range of a product's exponent.
FARTHEST = 1 << 62  # Beyond this exponent a number may be 0 or infinite. No exponential gets there.


@dataclass(frozen=True, eq=False, slots=True)
class Floats:
    """The numbers `scale * mantissa * 2**exponent`. A mantissa is 0, or at least `least` in size.

    With one public exponent these are plain fixed-point numbers, and work on them is exact.
    """

    mantissa: Ints
    exponent: Ints
    sign: Ints  # -1, 0 or 1.
    least: int = 1
    scale: Fraction = Fraction(1)  # Positive, and without a factor of two.

    def __post_init__(self) -> None:
        shape = common_shape(self.mantissa, self.exponent, self.sign)
        for name in ("mantissa", "exponent", "sign"):
            object.__setattr__(self, name, getattr(self, name).broadcast(shape))
        sizes = self.mantissa.interval.absolute()
        object.__setattr__(self, "least", max(min(self.least, sizes.high), sizes.low, 1))

    @property
    def shape(self) -> Shape:
        return self.mantissa.shape

    @property
    def bits(self) -> int:
        """The least n such that no mantissa's size is above 2**n."""
        return max(self.mantissa.interval.magnitude - 1, 0).bit_length()

    @property
    def sizes(self) -> Ints:
        if self.mantissa.interval.low >= 0:
            return self.mantissa
        sizes = int_arithmetic.multiply(self.mantissa, self.sign)
        return sizes.narrow(self.mantissa.interval.absolute())

    @property
    def nonzero(self) -> Ints:
        return int_arithmetic.multiply(self.sign, self.sign).narrow(BIT)

    @property
    def whole_bits(self) -> int:
        """An n, of either sign, such that no number's size is above 2**n."""
        largest = self.scale * max(self.mantissa.interval.magnitude, 1)
        return self.exponent.interval.high - floor_log2(1 / largest)

    def viewed(self, view: Callable[[Ints], Ints]) -> Floats:
        """For a function that only picks and repeats elements. `keys.moved` takes any."""
        parts = map(view, (self.mantissa, self.exponent, self.sign))
        return Floats(next(parts), next(parts), next(parts), self.least, self.scale)


def width(roundings: int = 1) -> int:
    """The bits of a mantissa, for a result that is rounded so many times."""
    needed = math.ceil(current().settings.precision * math.log2(10))
    return min(needed + max(_GUARD_BITS, roundings.bit_length() + 2), _LONGEST_MANTISSA)


def room() -> int:
    """How wide a mantissa may grow before it is rounded."""
    return max(_NARROW_BITS, 2 * (width() + _SLACK_BITS))


def exact_room() -> int:
    """The same for mantissas with one public exponent, which are worth keeping exact."""
    return min(2 * _NARROW_BITS, current().settings.widest_masked - _MASK_BITS)


def floor_log2(x: Fraction) -> int:
    n = x.numerator.bit_length() - x.denominator.bit_length()
    return n - (x < Fraction(2) ** n)


def signs(x: Ints) -> Ints:
    zero = compare.is_zero(x)
    if x.interval.high <= 0:
        return int_arithmetic.subtract(zero, 1)
    twice = int_arithmetic.multiply(compare.is_negative(x), 2)
    return int_arithmetic.subtract(compare.flip(zero), twice).narrow(SIGNS)


def exact(x: Ints, unit: Fraction, exponent: Ints | int = 0) -> Floats:
    """`x * unit * 2**exponent`."""
    if number := x.constant:
        x, unit = constant(1 if number > 0 else -1, x.shape), unit * abs(number)
    return scaled(Floats(x, int_arithmetic.add(exponent, 0), signs(x)), unit)


def scaled(x: Floats, factor: Fraction) -> Floats:
    """Times a positive public number, which costs nothing."""
    scale = x.scale * factor
    if max(scale.numerator, scale.denominator).bit_length() > _LONGEST_SCALE:
        unit = Fraction(2) ** (floor_log2(scale) - _LONGEST_SCALE // 2)
        scale = round(scale / unit) * unit
    twos = _twos(scale.numerator) - _twos(scale.denominator)
    exponent = int_arithmetic.add(x.exponent, twos)
    return replace(x, exponent=exponent, scale=scale / Fraction(2) ** twos)


def doubled(x: Floats, times: Ints) -> Floats:
    return replace(x, exponent=int_arithmetic.add(x.exponent, times))


def negative(x: Floats) -> Floats:
    mantissa, sign = (int_arithmetic.subtract(0, ints) for ints in (x.mantissa, x.sign))
    return replace(x, mantissa=mantissa, sign=sign)


def absolute(x: Floats) -> Floats:
    return replace(x, mantissa=x.sizes, sign=x.nonzero)


def multiply(a: Floats, b: Floats, bits: int | None = None, *, is_last: bool = False) -> Floats:
    """A product that `is_last`, and not one of a long chain, stays exact for longer."""
    bits = bits or width()
    limit = max(room(), 2 * (bits + _SLACK_BITS))
    if is_last and a.exponent.constant is not None and b.exponent.constant is not None:
        limit = max(limit, exact_room() - 2 * _SLACK_BITS)
    if a is b and 2 * a.bits > limit:
        a = b = short(a, bits)
    if a.bits + b.bits > limit and a.bits >= b.bits:
        a = short(a, bits)
    if a.bits + b.bits > limit:
        b = short(b, bits)
    if a.bits + b.bits > limit:
        a = short(a, bits)
    product = Floats(
        int_arithmetic.multiply(a.mantissa, b.mantissa),
        int_arithmetic.add(a.exponent, b.exponent),
        int_arithmetic.multiply(a.sign, b.sign),
        a.least * b.least,
        a.scale,
    )
    return scaled(bounded(product), b.scale)


def bounded(x: Floats) -> Floats:
    """A number far too small becomes 0. One far too large stays so, for `overflow` to find."""
    if x.exponent.interval.high > _LOOSEST:
        x = replace(x, exponent=at_most(x.exponent, 2 * FARTHEST))
    return vanishing_below(x, -FARTHEST) if x.exponent.interval.low < -_LOOSEST else x


def short(x: Floats, bits: int) -> Floats:
    """Within 2**-bits of each number, with mantissas of at most a few bits more than that."""
    if x.bits <= bits + _SLACK_BITS:
        return x
    by = x.least.bit_length() - bits
    if x.bits - by > bits + _SLACK_BITS:
        return _levelled(x, bits)
    mantissa, exponent = _nearest(x.mantissa, by), int_arithmetic.add(x.exponent, by)
    return replace(x, mantissa=mantissa, exponent=exponent, least=x.least >> by)


def normal(x: Floats, bits: int | None = None) -> Floats:
    """With a scale of 1, and mantissas that are 0 or from 2**(bits - 1) to 2**bits in size. The
    relative error is below 2**-bits, and half as much again if there was a scale."""
    bits = bits or width()
    if x.scale != 1:
        x = short(x, bits + 2)
        by = bits + 1 - floor_log2(x.scale)
        factor = round(x.scale * Fraction(2) ** by)
        factor, by = factor >> _twos(factor), by - _twos(factor)
        mantissa = int_arithmetic.multiply(x.mantissa, factor)
        x = Floats(mantissa, int_arithmetic.subtract(x.exponent, by), x.sign, x.least * factor)
    return _levelled(x, bits)


def levelled(x: Floats, bits: int) -> Floats:
    """As `short`, and no mantissa but 0 is more than a few bits shorter than the longest."""
    return short(x, bits) if x.bits - x.least.bit_length() < _SLACK_BITS else _levelled(x, bits)


def mixed(parts: Sequence[Floats], mix: Callable[[list[Ints]], Ints]) -> Floats:
    """For a function that takes each element of its result from one of its operands."""
    if together := on_one_scale(parts):
        parts = together
    elif len({x.scale for x in parts if x.mantissa.constant != 0}) > 1:
        parts = [normal(x) for x in parts]
    numbers = [x for x in parts if x.mantissa.constant != 0] or parts
    # The exponent of a zero means nothing, so it need widen no range.
    low = numbers[0].exponent.interval.low
    exponents = [constant(low, x.shape) if x.mantissa.constant == 0 else x.exponent for x in parts]
    return Floats(
        mix([x.mantissa for x in parts]),
        mix(exponents),
        mix([x.sign for x in parts]),
        min(x.least for x in numbers),
        numbers[0].scale,
    )


def on_one_scale(parts: Sequence[Floats]) -> list[Floats] | None:
    """The same numbers exactly, with one public exponent, unless that makes them too wide."""
    numbers = [x for x in parts if x.mantissa.constant != 0] or parts
    if any(x.exponent.constant is None for x in numbers):
        return None
    low = min(x.exponent.interval.low for x in numbers)
    if max(x.exponent.interval.low for x in numbers) - low > exact_room():
        return None
    scale = Fraction(
        math.gcd(*(x.scale.numerator for x in numbers)),
        math.lcm(*(x.scale.denominator for x in numbers)),
    )
    limit, found = min(max(room(), *(x.bits for x in parts)), exact_room()), []
    for x in parts:
        factor = 1
        if x.mantissa.constant != 0:
            factor = int(x.scale / scale) << (x.exponent.interval.low - low)
        if x.mantissa.interval.magnitude * factor > 1 << limit:
            return None
        mantissa = int_arithmetic.multiply(x.mantissa, factor)
        found.append(Floats(mantissa, constant(low), x.sign, x.least * factor, scale))
    return found


def fixed(x: Floats, places: int, whole_bits: int) -> Ints:
    """The nearest multiples of 2**-places to the normal form. Any number beyond 2**whole_bits in
    size gives one of its sign that is at least as large as that, and at most twice."""
    x = normal(x)
    by = int_arithmetic.add(x.exponent, places)
    return shifted(x.mantissa, at_most(by, whole_bits + places - x.bits + 1))


def shifted(x: Ints, by: Ints) -> Ints:
    """The nearest integer to x * 2**by."""
    by = at_least(by, -x.interval.magnitude.bit_length() - 1)  # From there down the result is 0.
    low, high = by.interval.low, by.interval.high
    if low >= 0:
        return int_arithmetic.multiply(x, powers(by))
    if x.interval.bits + high - low <= room() or high <= 0:
        return _nearest(int_arithmetic.multiply(x, powers(int_arithmetic.subtract(by, low))), -low)
    # Only the numbers that move down are masked, which keeps the mask narrow.
    table = [(1 << n, 0) if n >= 0 else (0, 1 << (n - low)) for n in range(low, high + 1)]
    row = lookup(public(np.array(table, object)), int_arithmetic.subtract(by, low))
    up, down = (row.along(len(by.shape), column) for column in (0, 1))
    down = int_arithmetic.multiply(x, down.narrow(Interval(0, 1 << (-low - 1))))
    result = int_arithmetic.add(int_arithmetic.multiply(x, up), _nearest(down, -low))
    return result.narrow(x.interval * Interval(0, 1 << high))


def vanishing_below(x: Floats, least: int) -> Floats:
    """With 0 for the numbers that have a lower exponent."""
    kept = compare.flip(compare.less(x.exponent, constant(least)))
    mantissa, sign = (int_arithmetic.multiply(ints, kept) for ints in (x.mantissa, x.sign))
    return replace(x, mantissa=mantissa, exponent=at_least(x.exponent, least), sign=sign)


def powers(exponent: Ints) -> Ints:
    """2 ** exponent, rounded down."""
    low, high = exponent.interval.low, exponent.interval.high
    table = np.array([1 << n if n >= 0 else 0 for n in range(low, high + 1)], object)
    return lookup(public(table), int_arithmetic.subtract(exponent, low))


def larger(a: Ints, b: Ints) -> Ints:
    bounds = Interval(max(a.interval.low, b.interval.low), max(a.interval.high, b.interval.high))
    return int_arithmetic.select(compare.less(a, b), b, a).narrow(bounds)


def at_least(x: Ints, least: int) -> Ints:
    return larger(x, constant(least))


def at_most(x: Ints, most: int) -> Ints:
    bounds = Interval(min(x.interval.low, most), min(x.interval.high, most))
    return int_arithmetic.select(compare.less(constant(most), x), constant(most), x).narrow(bounds)


def _levelled(x: Floats, bits: int) -> Floats:
    if x.mantissa.constant == 0 or (x.least >= 1 << (bits - 1) and x.bits <= bits):
        return x
    # The search needs a leading bit, so a zero is taken for the least of the others.
    sizes = int_arithmetic.add(x.sizes, int_arithmetic.multiply(compare.flip(x.nonzero), x.least))
    found = leading.normalise(sizes.narrow(Interval(x.least, x.mantissa.interval.magnitude)))
    exponent = int_arithmetic.add(x.exponent, found.bits - bits)
    for moved, places in found.moves:
        exponent = int_arithmetic.subtract(exponent, int_arithmetic.multiply(moved, places))
    sizes = _nearest(found.mantissa, found.bits - bits)
    mantissa = int_arithmetic.multiply(sizes, x.sign)
    return Floats(mantissa, exponent, x.sign, 1 << (bits - 1), x.scale)


def _nearest(x: Ints, by: int) -> Ints:
    if by <= 0:
        return int_arithmetic.multiply(x, 1 << -by)
    return compare.shift_right(int_arithmetic.add(x, 1 << (by - 1)), by)


def _twos(n: int) -> int:
    return (n & -n).bit_length() - 1
