"""Proofs about whole arrays, by sums of 1/(ξ - row) at a random ξ (LogUp, ePrint 2022/1530).

Such a sum is a rational function of ξ whose poles and residues are the rows and their weights.
"""

import numpy as np

from cotally.lower.core import int_arithmetic
from cotally.lower.core.graph import Node
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.owners import claims
from cotally.lower.owners.holders import holder_of, is_party


def sums_by(groups: Ints, x: Ints, count: int) -> Ints:
    """The sum of `x` over the rows of each of so many groups, from one owner's rows."""
    terms = x if x.constant is None else constant(x.constant)
    sums = claims.hint(claims.in_clear("sum_by", [groups, terms], (count,), groups=count))
    xi = claims.coins(1, [groups, x, sums])
    inverses, inverted = _inverses(xi, groups)
    total = _over_poles(sums, xi, public(np.arange(count)))
    if x.constant is not None:
        balanced = claims.vanishes(int_arithmetic.subtract(_sum(inverses, x.constant), total))
    elif is_party(holder_of(x.node())):
        balanced = claims.products(total, inverses, x)
    else:
        balanced = claims.vanishes(int_arithmetic.subtract(_dot(inverses, claims.known(x)), total))
    # `counts` reads from the last operand what has been summed.
    return claims.proven(
        sums,
        [inverted, balanced, terms.node()],
        (x.interval | Interval(0, 0)) * Interval(0, x.size),
    )


def are_rows(table: Ints, index: Ints, values: Ints) -> list[Node]:
    """Claims that `values[:, i]` is `table[:, index[i]]`, and so that the index is in range."""
    columns, entries = table.shape
    counts = claims.hint(
        claims.in_clear("sum_by", [index, constant(1)], (entries,), groups=entries)
    )
    xi, weights = _challenge(columns, [index, values, counts])
    inverses, inverted = _inverses(xi, _compressed(index, values, weights))
    total = _over_poles(counts, xi, _compressed(public(np.arange(entries)), table, weights))
    return [inverted, claims.vanishes(int_arithmetic.subtract(_sum(inverses), total))]


def are_reordered(tags: Ints, cells: Ints, new_tags: Ints, new_cells: Ints) -> list[Node]:
    """Claims that two tables have the same rows. Each has a tag and some cells, by column."""
    xi, weights = _challenge(cells.shape[0], [tags, cells, new_tags, new_cells])
    before, first = _inverses(xi, _compressed(tags, cells, weights))
    after, second = _inverses(xi, _compressed(new_tags, new_cells, weights))
    return [first, second, claims.vanishes(int_arithmetic.subtract(_sum(before), _sum(after)))]


def _challenge(columns: int, following: list[Ints]) -> tuple[Ints, Ints]:
    coins = claims.coins(columns + 1, following)
    return coins.along(0, range(1)), coins.along(0, range(1, columns + 1))


def _compressed(tags: Ints, cells: Ints, weights: Ints) -> Ints:
    mixed = int_arithmetic.matmul(
        weights.reshape((1, 1, weights.size)), cells.reshape((1, *cells.shape))
    )
    return int_arithmetic.add(tags, mixed.reshape(tags.shape))


def _inverses(xi: Ints, rows: Ints) -> tuple[Ints, Node]:
    distances = int_arithmetic.subtract(xi, rows)
    inverses = claims.hint(claims.in_clear("inverse", [distances], rows.shape))
    return inverses, claims.products(constant(1, rows.shape), inverses, distances)


def _over_poles(weights: Ints, xi: Ints, rows: Ints) -> Ints:
    """For public rows."""
    poles = claims.in_clear("inverse", [int_arithmetic.subtract(xi, rows)], rows.shape)
    return _dot(weights, claims.known(poles))


def _dot(x: Ints, y: Ints) -> Ints:
    return int_arithmetic.matmul(x.reshape((1, 1, x.size)), y.reshape((1, y.size, 1))).reshape(())


def _sum(x: Ints, times: int = 1) -> Ints:
    return int_arithmetic.multiply(int_arithmetic.total(x, 0), times)
