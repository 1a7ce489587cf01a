"""The inner product of every pair of rows, for about a quarter of a matrix product's triples."""

import math
from typing import Any

import numpy as np

from cotally.integers import unpack
from cotally.lower.core import indexing, int_arithmetic
from cotally.lower.core.graph import Node, current
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, concatenate, public
from cotally.lower.core.layout import Array, Layout

_MOST_FOLLOWED = 64  # Each row that is followed to its source adds to the compile time.
_MOST_PAIRED = 2**21  # Winograd's products are all in memory at once, unlike those of `matmul`.
_BANDS = 16
# From so many products on, two parties get LowGear, whose matrix triples favour tall bands.
_FEWEST_TILED = 2_000_000
_TALL = 20


def gram(x: Ints) -> Ints:
    """x @ x.T, for a matrix `x`."""
    blocks, factors = factored(x)
    return int_arithmetic.multiply(of_rows(blocks), public(np.outer(factors, factors)))


def factored(x: Ints) -> tuple[list[Ints], Array]:
    """A matrix as blocks of rows, with each row divided by a public factor, and those factors.

    Stacking gave all rows one scale and one range, and hid which are public. This undoes it.
    """
    count, length = x.shape
    if x.is_public or count > _MOST_FOLLOWED:
        return [x], np.ones(count, object)
    rows, factors = zip(*(_source(x.along(0, row)) for row in range(count)), strict=True)
    return [row.reshape((1, length)) for row in rows], np.array(factors, object)


def of_rows(blocks: list[Ints]) -> Ints:
    """The Gram matrix of these blocks of rows. Public ones cost nothing."""
    known = np.repeat([block.is_public for block in blocks], [block.shape[0] for block in blocks])
    if known.all() or not known.any():
        return _symmetric(stacked(blocks))
    plain = stacked([block for block in blocks if block.is_public])
    secret = stacked([block for block in blocks if not block.is_public])
    mixed = product(plain, secret.transpose((1, 0)))
    upper = concatenate([_symmetric(plain), mixed], 1)
    lower = concatenate([mixed.transpose((1, 0)), _symmetric(secret)], 1)
    places = np.argsort(np.argsort(~known, kind="stable"))
    return at(concatenate([upper, lower], 0), places[:, None], places)


def product(a: Ints, b: Ints) -> Ints:
    """a @ b, for two matrices. It is public if both are."""
    if a.is_public and b.is_public:
        small = (a.interval * b.interval).magnitude * a.shape[1] < 2**62
        left, right = (x.values().astype(np.int64 if small else object) for x in (a, b))
        return public(left @ right)
    return int_arithmetic.matmul(a.reshape((1, *a.shape)), b.reshape((1, *b.shape))).along(0, 0)


def at(x: Ints, *key: object) -> Ints:
    return indexing.pick(x, indexing.parse(key, x.shape))


def diagonal(x: Ints) -> Ints:
    """Of the last two axes of Gram matrices, which is never negative."""
    steps = np.arange(x.shape[-1])
    return at(x, ..., steps, steps).narrow(x.interval.positive_part())


def stacked(rows: list[Ints]) -> Ints:
    """Joined along the first axis, and public if all are."""
    if all(row.is_public for row in rows):
        return public(np.concatenate([row.values() for row in rows]))
    return concatenate(rows, 0)


def _symmetric(x: Ints) -> Ints:
    count, length = x.shape
    if x.is_public or count == 1 or length < 2:
        return product(x, x.transpose((1, 0)))
    work = count**2 * length
    if work >= _FEWEST_TILED and len(current().settings.parties) == 2:
        products = _by_bands(x, min(-(-count // _TALL), _BANDS))
    elif count > 3 and work <= 4 * _MOST_PAIRED:
        products = _by_pairs(x)
    else:
        products = _by_bands(x, _BANDS)
    return products.narrow(x.interval * x.interval * Interval(length, length))


def _by_bands(x: Ints, bands: int) -> Ints:
    """Each band of rows meets only itself and the later rows."""
    count = x.shape[0]
    height = -(-count // bands)
    parts, places, filled = [], np.zeros((count, count), np.int64), 0
    for start in range(0, count, height):
        band = x.along(0, range(start, min(start + height, count)))
        part = product(band, x.along(0, range(start, count)).transpose((1, 0)))
        places[start : start + height, start:] = filled + np.arange(part.size).reshape(part.shape)
        parts.append(part.reshape((part.size,)))
        filled += part.size
    return at(concatenate(parts, 0), np.triu(places) + np.triu(places, 1).T)


def _by_pairs(x: Ints) -> Ints:
    """(a + d)(b + c) = ac + bd + ab + cd, where ab and cd each belong to one row alone (Winograd,
    "A New Algorithm for Inner Product", 1968). Row i meets the rows i to i + count / 2, in a ring.
    """
    count, half = x.shape[0], x.shape[1] // 2
    left, right = x.along(1, range(half)), x.along(1, range(half, 2 * half))
    own = int_arithmetic.total(int_arithmetic.multiply(left, right), 1)
    firsts, seconds, sums = [], [], []
    # With an even count, opposite rows would otherwise meet twice.
    for gaps, rows in ((range((count + 1) // 2), count), ([count // 2][count % 2 :], count // 2)):
        if gaps:
            shape = (len(gaps), rows, half)
            later = Layout(gaps[0] * half, shape, (half, half, 1))
            a, b = (side.along(0, range(rows)) for side in (left, right))
            c, d = (_twice(side).view(later) for side in (left, right))
            terms = int_arithmetic.multiply(int_arithmetic.add(a, d), int_arithmetic.add(b, c))
            sums.append(int_arithmetic.total(terms, 2).reshape((len(gaps) * rows,)))
            firsts += [row for _ in gaps for row in range(rows)]
            seconds += [(row + gap) % count for gap in gaps for row in range(rows)]
    result = int_arithmetic.subtract(
        concatenate(sums, 0), int_arithmetic.add(at(own, firsts), at(own, seconds))
    )
    if x.shape[1] % 2:
        result = int_arithmetic.add(
            result, int_arithmetic.multiply(at(x, firsts, -1), at(x, seconds, -1))
        )
    places = np.zeros((count, count), np.int64)
    places[firsts, seconds] = places[seconds, firsts] = np.arange(len(firsts))
    return at(result, places)


def _twice(x: Ints) -> Ints:
    return concatenate([x, x], 0)


def _source(row: Ints) -> tuple[Ints, int]:
    """The earliest array of which this row is a multiple, and the factor."""
    assert isinstance(row.source, Node)
    node, positions, scale = row.source, row.layout.positions(), 1
    found, factor = row, 1
    while True:
        if node.op == "public":
            blob: Any = node.attributes["values"]
            values = unpack(tuple(blob))[positions]
            common = math.gcd(*np.unique(values).tolist()) or 1
            return public(values.astype(object) // common), scale * common
        steps = np.diff(positions)
        if (steps == steps[:1]).all():
            layout = Layout.dense(row.shape, int(positions[0]), int(steps[0]) if steps.size else 0)
            found, factor = Ints(node, layout, node.interval), scale
        if (earlier := _step_back(node, positions)) is None:
            low, high = row.interval.low, row.interval.high
            return found.narrow(Interval(-(-low // factor), high // factor)), factor
        node, positions, times = earlier
        scale *= times


def _step_back(node: Node, positions: Array) -> tuple[Node, Array, int] | None:
    """The operand that alone supplies these elements, where it has them, and a positive factor."""
    attributes: dict[str, Any] = node.attributes
    if node.op == "view":
        offset, shape, strides = (attributes[key] for key in ("offset", "shape", "strides"))
        moved = np.array(strides) @ np.array(np.unravel_index(positions, shape))
        return node.operands[0], offset + moved, 1
    if node.op == "concat":
        outer = attributes["outer"]
        rows, columns = np.divmod(positions, node.length // outer)
        start, first, last = 0, columns.min(), columns.max()
        for part in node.operands:
            width = part.length // outer
            if start <= first and last < start + width:
                return part, rows * width + columns - start, 1
            start += width
    if node.op == "mul":
        for fixed, other in (node.operands, node.operands[::-1]):
            is_factor = fixed.op == "public" and fixed.interval.width == 0 < fixed.interval.low
            if is_factor and other.length == node.length:
                return other, positions, fixed.interval.low
    return None
