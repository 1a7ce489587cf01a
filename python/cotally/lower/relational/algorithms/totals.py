"""Sums and extremes by group, from one-hot digits, in few products.

In a sum, a digit's last value needs no product, as it gets what the others leave. Its other bits
are packed several to a number, so far apart that the sums of a block of rows do not meet. One
product then serves them all, and only the blocks' sums are split again.
"""

import functools
import math
from collections.abc import Sequence

import numpy as np

from cotally.lower.core import compare, fields, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, concatenate, constant, public
from cotally.lower.permutation import gathering, ordering
from cotally.lower.relational.cells import categories

_TRIPLES_A_SPLIT_BIT = 2.5
_COMPARISONS_A_LEVEL = 1.4
_FEWEST_ROWS = 256  # With fewer, the products cost less than the rounds that splitting takes.


def by_group(x: Ints, digits: Sequence[Ints]) -> Ints:
    """The sum of `x` over the rows that spell each number, with an axis for each digit."""
    rows, radices = x.size, [digit.shape[1] for digit in digits]
    order = np.argsort(radices, kind="stable").tolist()
    *others, last = (digits[at] for at in order)
    parts = functools.reduce(categories.crossed, others, x.reshape((rows, 1)))
    bits = last.along(1, range(last.shape[1] - 1))
    if x.constant is not None and others:
        sums = _products(parts.along(1, range(parts.shape[1] - 1)), bits)
        whole = int_arithmetic.multiply(int_arithmetic.total(bits, 0), x.constant)
        sums = _with_rest(sums, whole, 0)
    else:
        sums = _products(parts, bits)
    sums = _with_rest(sums, int_arithmetic.total(parts, 0), 1).narrow(
        x.interval * Interval(0, rows)
    )
    return sums.reshape(tuple(radices[at] for at in order)).transpose(np.argsort(order).tolist())


def spread(x: Ints, digits: Sequence[Ints]) -> Ints:
    """For each row, the element of `x` at the number that its digits spell."""
    *others, last = digits
    rows, radix = last.shape
    grid = x.reshape((1, x.size // radix, radix)).transpose((0, 2, 1))
    picked = int_arithmetic.matmul(last.reshape((1, rows, radix)), grid).along(0, 0)
    for digit in reversed(others):
        radix = digit.shape[1]
        choices = picked.narrow(x.interval).reshape((rows, picked.shape[1] // radix, radix))
        picked = int_arithmetic.total(
            int_arithmetic.multiply(choices, digit.reshape((rows, 1, radix))), 2
        )
    return picked.narrow(x.interval).reshape((rows,))


def sorting_pays(x: Ints, digits: Sequence[Ints], groups: int) -> bool:
    """Whether `extremes` compares fewer bits than a tournament for each group would."""
    bits, row_bits = x.interval.width.bit_length(), x.size.bit_length()
    key_bits = bits + row_bits + sum(digit.shape[1].bit_length() for digit in digits)
    return x.size > 0 and groups * (bits + 1) > _COMPARISONS_A_LEVEL * row_bits * key_bits


def extremes(x: Ints, digits: Sequence[Ints], largest: bool) -> Ints:
    """The largest or least of `x` for each number that the digits can spell, by one sort."""
    low, span = x.interval.low, x.interval.width + 1
    keys = int_arithmetic.add(
        int_arithmetic.multiply(categories.spelt_by(digits), span), int_arithmetic.subtract(x, low)
    )
    ordered = ordering.sort_by([keys], [keys])[0]
    counts = by_group(constant(1, x.shape), digits)
    counts = counts.reshape((counts.size,))
    ends = int_arithmetic.running_total(counts, 0)
    # An empty group points at a neighbour, or at this padding.
    padded = concatenate([constant(0, (1,)), ordered, constant(0, (1,))], 0)
    places = ends if largest else int_arithmetic.add(int_arithmetic.subtract(ends, counts), 1)
    places = places.narrow(Interval(0, x.size + 1)).reshape((1, counts.size))
    found = gathering.gather(padded.reshape((1, padded.size, 1)), places).reshape(counts.shape)
    above = int_arithmetic.subtract(
        found, int_arithmetic.multiply(public(np.arange(counts.size)), span)
    )
    above = int_arithmetic.multiply(above, compare.flip(compare.is_zero(counts)))
    return int_arithmetic.add(above, low).narrow(x.interval)


def _with_rest(sums: Ints, whole: Ints, axis: int) -> Ints:
    rest = int_arithmetic.subtract(whole, int_arithmetic.total(sums, axis))
    return concatenate([sums, rest.reshape((1, rest.size) if axis == 0 else (rest.size, 1))], axis)


def _products(parts: Ints, bits: Ints) -> Ints:
    """`parts.T @ bits`, where a row of `bits` has at most one 1."""
    (rows, width), count = parts.shape, bits.shape[1]
    if 0 in (rows, width, count):
        return constant(0, (width, count))
    terms = parts.interval | Interval(0, 0)
    block, each = (rows, 1) if parts.is_public or bits.is_public else _packing(rows, count, terms)
    if each == 1:
        left = parts.transpose((1, 0)).reshape((1, width, rows))
        return int_arithmetic.matmul(left, bits.reshape((1, rows, count))).along(0, 0)

    blocks, lanes = -(-rows // block), -(-count // each)
    step = (terms.width * block).bit_length()
    weights = np.zeros((1, count, lanes), object)
    for at in range(count):
        weights[0, at, at // each] = 1 << step * (at % each)
    packed = int_arithmetic.matmul(bits.reshape((1, rows, count)), public(weights))
    packed = packed.narrow(Interval(0, 1 << step * (each - 1))).along(0, 0)
    left, right = (_in_blocks(x, blocks, block) for x in (parts, packed))
    rest = int_arithmetic.matmul(left.transpose((0, 2, 1)), right)

    least = terms.low * block
    rest = int_arithmetic.subtract(rest, sum(least << step * at for at in range(each)))
    sums: list[Ints] = []
    for _ in range(each):
        upper = compare.shift_right(rest, step) if len(sums) < each - 1 else constant(0)
        lowest = int_arithmetic.add(
            int_arithmetic.subtract(rest, int_arithmetic.multiply(upper, 1 << step)), least
        )
        lowest = lowest.narrow(terms * Interval(0, block))
        sums.append(int_arithmetic.total(lowest, 0).reshape((width, lanes, 1)))
        rest = upper
    return concatenate(sums, 2).reshape((width, lanes * each)).along(1, range(count))


def _packing(rows: int, count: int, terms: Interval) -> tuple[int, int]:
    """The cheapest number of rows in a block, and of bits in a packed number."""
    room = fields.packing_room()
    best = (float(rows * count), rows, 1)
    for halvings in range((rows // _FEWEST_ROWS).bit_length()):
        block = math.ceil(rows / 2**halvings)
        for size in {block, 2 ** (block.bit_length() - 1) - 1}:
            step = (terms.width * size).bit_length()
            lanes = math.ceil(count / max(room // step, 1))
            each = math.ceil(count / lanes)
            splitting = math.ceil(rows / size) * (each - 1) * step * _TRIPLES_A_SPLIT_BIT
            best = min(best, (lanes * (rows + splitting), size, each))
    return best[1:]


def _in_blocks(x: Ints, blocks: int, block: int) -> Ints:
    rows, width = x.shape
    padded = concatenate([x, constant(0, (blocks * block - rows, width))], 0)
    return padded.reshape((blocks, block, width))
