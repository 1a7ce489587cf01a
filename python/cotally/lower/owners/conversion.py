"""Tells whether secret elements are small, and gives their digits if so. Two parties do the work.

An element z is written as u - v, where one party knows u and the other v. Each proves its own
digits, so that all that is left to do jointly is a borrow for each digit, and a test for equality.
If both parties cheat they learn z, so it must follow from what those two know anyway.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from cotally.lower.core import compare
from cotally.lower.core.int_arithmetic import add, matmul, multiply, subtract
from cotally.lower.core.intervals import WHOLE_FIELD, Interval
from cotally.lower.core.ints import Ints, concatenate, constant, emit
from cotally.lower.core.reasons import MASKED
from cotally.lower.owners import claims

_LIMB_BITS = 8  # Each limb takes a product, and each of its bits two in the last comparison.


class Pair(NamedTuple):
    """The two parties, and what their work depends on."""

    first: int
    second: int
    modulus: int
    tested_bits: int  # An element that is not small passes with a chance of 2**(1 - tested_bits).


def small_digits(
    pair: Pair, elements: Sequence[Ints], radices: Sequence[Sequence[int]]
) -> tuple[Ints, list[Ints]]:
    """1 where each array's element is below the product of its radices; and all their digits.

    The digits come lowest first. Where the bit is 0 they are in range, and mean nothing.
    """
    found: list[Ints] = []
    rests = []
    for z, each in zip(elements, radices, strict=True):
        own = _borrowed(pair, z, each) if each else []
        rests.append(subtract(z, spelt(own, each)))
        found += own
    weights = claims.coins(len(rests), rests)
    mixed = constant(0)
    for at, rest in enumerate(rests):
        mixed = add(mixed, multiply(rest, weights.along(0, at)))
    return _is_zero(pair, mixed), found


def spelt(digits: Sequence[Ints], radices: Sequence[int]) -> Ints:
    number = constant(0)
    for digit, radix in zip(digits[::-1], radices[::-1], strict=True):
        number = add(multiply(number, radix), digit)
    return number


def lowest_digits(x: Ints, radices: Sequence[int], modulus: int) -> list[Ints]:
    """Of the representative from 0 to p - 1 of one owner's elements.

    A cheater may take x + p instead, but only if that is below the next multiple of the radices.
    """
    quotients = [x]
    for radix in radices:
        quotients.append(
            claims.hint(claims.in_clear("quotient", quotients[-1:], x.shape, by=radix))
        )
    digits = [
        subtract(quotients[at], multiply(quotients[at + 1], n)) for at, n in enumerate(radices)
    ]
    made = [claims.ranged(x, Interval(0, n - 1)) for x, n in zip(digits, radices, strict=True)]
    made.append(claims.ranged(quotients[-1], Interval(0, (modulus - 1) // math.prod(radices))))
    return [
        claims.proven(x, made, Interval(0, n - 1)) for x, n in zip(digits, radices, strict=True)
    ]


def _as_difference(pair: Pair, z: Ints) -> tuple[Ints, Ints]:
    """The coin keeps a cheater from choosing v so near to p that u wraps round for some z."""
    first, second = (claims.hint(claims.private_random(party, z.size, [z])) for party in pair[:2])
    masked = subtract(subtract(z, first), second)
    opened = emit("reveal", [masked.node()], z.shape, WHOLE_FIELD, reason=MASKED, public=True)
    offset = claims.coins(1, [opened])
    return add(add(first, opened), offset), subtract(offset, second)


def _borrowed(pair: Pair, z: Ints, radices: Sequence[int]) -> list[Ints]:
    """The digits of u - v, modulo the product of the radices."""
    ours, theirs = (lowest_digits(x, radices, pair.modulus) for x in _as_difference(pair, z))
    digits, borrow = [], constant(0)
    for u, v, radix in zip(ours, theirs, radices, strict=True):
        difference = subtract(subtract(u, v), borrow)
        borrow = compare.is_negative(difference)
        digits.append(add(difference, multiply(borrow, radix)).narrow(Interval(0, radix - 1)))
    return digits


def _is_zero(pair: Pair, z: Ints) -> Ints:
    """For elements that are zero or else uniform, so that their lowest bits tell."""
    count = math.ceil(pair.tested_bits / _LIMB_BITS)
    radices = [1 << math.ceil(pair.tested_bits / count)] * count
    ours, theirs = (lowest_digits(x, radices, pair.modulus) for x in _as_difference(pair, z))
    apart = concatenate([x.reshape((z.size, 1, 1)) for x in map(subtract, ours, theirs)], 2)
    return compare.is_zero(matmul(apart, apart.transpose((0, 2, 1))).reshape(z.shape))
