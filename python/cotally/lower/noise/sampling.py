"""Discrete Laplace noise that no party knows or can bias.

A sample is the difference of two geometric numbers. Their digits are independent, and each is drawn
by Walker's alias method, which takes one lookup and one comparison.
"""

import decimal
import functools
import itertools
import math
from fractions import Fraction
from operator import mul

import numpy as np

from cotally.lower.core import compare, lookups
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.int_arithmetic import add, multiply, select, subtract
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.owners import claims

_COIN_BITS = 64
_DIGIT_BITS = 10  # A larger table's lookup would cost more than another digit.
_TAIL = 45  # In scales. What lies beyond has a chance below 2**-64.
_QUOTIENT_BITS = 32  # The engine's divisors are below 2**64.
_LEAST_PRIME_BITS = 127
# For the table's rounding, the tail, and the bias of an element's lowest bits.
_DIGIT_ERROR = 2.0**-62


def laplace(scale: Fraction, count: int) -> Ints:
    """Fresh integers, each k with a chance in proportion to exp(-|k| / scale)."""
    if not claims.has_room(_LEAST_PRIME_BITS):
        raise refuse("mpc.noisy needs a field of at least 128 bits; leave field= out")
    geometric, place = constant(0), 1
    for bits in digit_bits(scale):
        geometric = add(geometric, multiply(_digit(place / scale, bits, 2 * count), place))
        place <<= bits
    pair = geometric.reshape((2, count))
    return subtract(pair.along(0, 0), pair.along(0, 1))


def distance(scale: Fraction, count: int) -> float:
    """A bound on the statistical distance of so many samples from exact ones."""
    return 2 * count * len(digit_bits(scale)) * _DIGIT_ERROR


def digit_bits(scale: Fraction) -> list[int]:
    bits = max((math.ceil(_TAIL * scale) - 1).bit_length(), 1)
    digits = math.ceil(bits / _DIGIT_BITS)
    return [(bits + at) // digits for at in range(digits)]


@functools.lru_cache(maxsize=64)
def alias_table(decay: Fraction, bits: int) -> tuple[tuple[int, int], ...]:
    """For a digit j whose chance goes as exp(-j * decay).

    A uniform row stands for itself if a coin is below its threshold, and otherwise for its alias.
    """
    full, masses = 1 << _COIN_BITS, _masses(decay, bits)
    table = [(full, row) for row in range(len(masses))]
    light = [row for row, mass in enumerate(masses) if mass < full]
    heavy = [row for row, mass in enumerate(masses) if mass >= full]
    while light:
        row, alias = light.pop(), heavy[-1]
        table[row] = masses[row], alias
        masses[alias] -= full - masses[row]
        if masses[alias] < full:
            light.append(heavy.pop())
    return tuple(table)


def _masses(decay: Fraction, bits: int) -> list[int]:
    """Decimals, unlike floats, give every party the same digits."""
    whole = 1 << (bits + _COIN_BITS)
    with decimal.localcontext(decimal.Context(prec=60, rounding=decimal.ROUND_HALF_EVEN, traps=[])):
        ratio = (-decimal.Decimal(decay.numerator) / decay.denominator).exp()
        weights = [decimal.Decimal(1), *itertools.accumulate([ratio] * (2**bits - 1), mul)]
        total = sum(weights)
        masses = [int(weight * whole / total) for weight in weights[1:]]
    return [whole - sum(masses), *masses]


def _digit(decay: Fraction, bits: int, count: int) -> Ints:
    rows = _uniform(bits, count)
    found = lookups.lookup(public(np.array(alias_table(decay, bits), object)), rows)
    stays = compare.less(_uniform(_COIN_BITS, count), found.along(1, 0))
    return select(stays, rows, found.along(1, 1).narrow(Interval(0, 2**bits - 1)))


def _uniform(bits: int, count: int) -> Ints:
    """The sum of a number from each party, modulo 2**bits. One honest party makes it uniform."""
    parties = range(len(current().settings.parties))
    total = functools.reduce(add, (_shared(drawn(party, bits, count), bits) for party in parties))
    return compare.cut(total, bits)[1]


def drawn(party: int, bits: int, count: int) -> Ints:
    """What an honest party gives: the lowest bits of its own random elements."""
    elements = upper = claims.private_random(party, count)
    for done in range(0, bits, _QUOTIENT_BITS):
        upper = claims.in_clear(
            "quotient", [upper], (count,), by=2 ** min(bits - done, _QUOTIENT_BITS)
        )
    return subtract(elements, multiply(upper, 2**bits))


def _shared(own: Ints, bits: int) -> Ints:
    """Beyond this range a cheater's number could break the comparisons, and so steer them."""
    hint, interval = claims.hint(own), Interval(0, 2**bits - 1)
    return claims.proven(hint, [claims.ranged(hint, interval)], interval)
