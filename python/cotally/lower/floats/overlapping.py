"""Sums of floats that share terms, as rolling windows and running sums do.

A first pass finds the exponent of each partial sum. Later passes take the same steps on mantissas.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant
from cotally.lower.floats import forms, sums
from cotally.lower.floats.forms import Floats

# Takes two partial results, and a bit: whether the first counts.
Step: TypeAlias = Callable[[Ints, Ints, Ints], Ints]
# Takes the terms, a neutral element for each, and a step. It takes the same steps whatever the
# terms are, and puts no term into a sum twice.
Fold: TypeAlias = Callable[[Ints, Ints, Step], Ints]

_GUARD_BITS = 4


def total(x: Floats, fold: Fold, most: int) -> Floats:
    """Of at most so many terms each. The error is below 2**(1 - width) of the terms' sizes."""
    (found,) = _power_sums(forms.normal(x), fold, most, [1])
    return found


def moment(x: Floats, counts: Ints, fold: Fold, most: int) -> Floats:
    """n·Σx² - (Σx)². Terms that are nearly equal lose no bit, and among others little cancels."""
    first, second = _power_sums(forms.normal(x), fold, most, [1, 2])
    squares = int_arithmetic.multiply(second.mantissa, 1 << _lift(most))
    found = int_arithmetic.subtract(
        int_arithmetic.multiply(counts, squares),
        int_arithmetic.multiply(first.mantissa, first.mantissa),
    )
    exponent = int_arithmetic.multiply(first.exponent, 2)
    return forms.absolute(Floats(found, exponent, forms.signs(found)))


def _lift(most: int) -> int:
    return most.bit_length() + _GUARD_BITS


def _power_sums(x: Floats, fold: Fold, most: int, powers: Sequence[int]) -> list[Floats]:
    low, lift = x.exponent.interval.low, _lift(most)
    kept = forms.width() + lift  # A partial sum that is further down than this is dropped.
    moves: list[tuple[Ints, Ints]] = []

    def decide(other: Ints, own: Ints, counts: Ints) -> Ints:
        other = int_arithmetic.select(counts, other, constant(low))
        top = forms.larger(own, other)
        apart = int_arithmetic.subtract(
            int_arithmetic.add(own, other), int_arithmetic.add(top, top)
        )
        moves.append((compare.less(own, other), apart.narrow(Interval(apart.interval.low, 0))))
        return top

    exponent = fold(sums.lowered_at_zeros(x, low), constant(low, x.shape), decide)

    def summed(power: int) -> Floats:
        terms = x.mantissa if power == 1 else int_arithmetic.multiply(x.mantissa, x.mantissa)
        terms, decided = int_arithmetic.multiply(terms, 1 << lift), iter(moves)
        # Moving down makes no term larger. A window that is made of two scans can count double.
        bounds = terms.interval * Interval(0, 2 * most)

        def add(other: Ints, own: Ints, counts: Ints) -> Ints:
            (swap, apart), other = next(decided), int_arithmetic.multiply(other, counts)
            small = int_arithmetic.select(swap, own, other)
            large = int_arithmetic.subtract(int_arithmetic.add(own, other), small)
            by = int_arithmetic.add(int_arithmetic.multiply(apart, power), kept)
            moved = int_arithmetic.multiply(small, forms.powers(forms.at_least(by, -1)))
            return int_arithmetic.add(large, compare.shift_right(moved, kept)).narrow(bounds)

        found = fold(terms, constant(0, x.shape), add)
        places = int_arithmetic.subtract(int_arithmetic.multiply(exponent, power), lift)
        return Floats(found, places, forms.signs(found))

    return list(map(summed, powers))
