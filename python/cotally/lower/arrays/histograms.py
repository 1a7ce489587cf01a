"""`np.histogram` and `np.bincount`. Parameters have NumPy's names."""

import builtins
import itertools
import math
import operator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from cotally.lower.arrays import arithmetic, logic, products, reductions, shapes, sorting
from cotally.lower.core import compare, gram, int_arithmetic, lookups
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, concatenate, constant, public
from cotally.lower.core.layout import Array
from cotally.lower.numbers import constants, floating, infinite, missing
from cotally.lower.numbers.values import MAKE_FINITE, Value, promote, require_ordered
from cotally.lower.numeric import quotients

_MOST_COUNTS = 2**16
_FEW_EDGES = 8  # Comparing a quotient with so many costs less than dividing it out.


@missing.aware
def histogram(
    a: Value,
    bins: Any = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    weights: Value | None = None,
) -> tuple[Value, Array]:
    require_ordered(a)
    if isinstance(bins, str) or (np.ndim(bins) == 0 and range is None):
        raise refuse(
            "these edges would depend on the secret data; give the edges, as in bins=[0, 10, 20], "
            "or their number and both ends, as in bins=10, range=(0, 100)"
        )
    if weights is not None and weights.shape != a.shape:
        raise ValueError("weights should have the same shape as a")
    edges = np.histogram_bin_edges([], bins, range)
    if len(edges) < 2:
        raise ValueError("a histogram needs at least two edges")
    # Python's numbers keep the digits that an array of floats would lose.
    exact = list(bins) if isinstance(bins, list | tuple) else list(edges)
    a = shapes.ravel(a)
    if keyed := _as_keys(a, exact):
        a, starts = keyed[0], _starts(*keyed)
    elif a.ratio or floating.needs_floats(a):
        a, starts = _placed(a, exact), [*builtins.range(1, len(exact) + 1)]
        starts = [min(max(at, a.ints.interval.low), a.ints.interval.high + 1) for at in starts]
    else:
        starts = _starts(a, exact)
    members = _members(a.ints, compare.flip(a.gaps), starts)
    counts = _totals(members, weights)
    return (_density(counts, exact) if density else counts), edges


@missing.aware
def bincount(x: Value, weights: Value | None = None, minlength: int = 0) -> Value:
    if x.ndim != 1 or (weights is not None and weights.shape != x.shape):
        raise ValueError("bincount takes one row of numbers, and weights of the same length")
    if operator.index(minlength) < 0:
        raise ValueError("minlength must not be negative")
    if x.kind not in ("bool", "int") or x.missing is not None:
        raise refuse("np.bincount counts integers that cannot be missing; or write np.histogram")
    if x.low < 0 or x.high >= _MOST_COUNTS:
        raise refuse(
            f"np.bincount has a count for each number from 0 to at most {_MOST_COUNTS - 1}, but "
            f"these can range from {x.ints.interval}; narrow them with np.clip(x, 0, hi) or "
            "mpc.check_range(x, 0, hi)"
        )
    low, end = x.ints.interval.low, x.ints.interval.high + (x.size > 0)
    if minlength < end and not x.is_public:
        raise refuse(
            "how many counts np.bincount gives depends on the largest number, which is secret; "
            f"write minlength={end}, for a count of every number in the range"
        )
    members = lookups.one_hot(int_arithmetic.subtract(x.ints, low), end - low).transpose((1, 0))
    counts = _totals(members, weights)
    before, after = constant(0, (low,)), constant(0, (max(minlength - end, 0),))
    counts = counts.moved(lambda ints: concatenate([before, ints, after], 0))
    return counts if weights is None else promote(counts, "real")


def _placed(x: Value, edges: list[Any]) -> Value:
    """How many edges each quotient has reached, by exact comparisons. The last must be passed."""
    column = shapes.expand_dims(x, -1)
    reached = logic.greater_equal(column, constants.from_plain(edges[:-1]))
    passed = logic.greater(x, constants.from_plain(edges[-1]))
    return Value(
        int_arithmetic.add(int_arithmetic.total(reached.ints, 1), passed.ints), "int", 1, x.missing
    )


def _as_keys(x: Value, edges: list[Any]) -> tuple[Value, list[Any]] | None:
    """Whole numbers for quotients, and edges that split them alike, where that is cheaper."""
    if not x.ratio or len(edges) <= _FEW_EDGES or not (keyed := sorting.separated(x.ratio)):
        return None
    (key, factor), exact, (_, below, above) = keyed, x.ratio, infinite.parts(x)

    def moved(edge: Fraction) -> Fraction:
        """No quotient lies between an edge and the nearest one that there can be."""
        bottom = max(exact.bottom.interval.high, 1)
        near = (edge / exact.scale).limit_denominator(bottom) * exact.scale
        return math.floor(near * factor) + Fraction((edge > near) - (edge < near), 2)

    keys = infinite.joined(Value(key, "real", 1, x.missing), below, above)
    return keys, [e if abs(e) == math.inf else moved(constants.exact(e)) for e in edges]


def _starts(x: Value, edges: list[Any]) -> list[int]:
    """The least numerator in each bin, and the least beyond the last bin, which is closed."""
    low, high = x.ints.interval.low, x.ints.interval.high + 1
    ends = x.infinities
    least, most = low + bool(ends and ends.below), high - bool(ends and ends.above)
    starts = []
    for at, edge in enumerate(edges, 1):
        if abs(edge) == math.inf:
            is_end = edge > 0 and at == len(edges)
            starts.append(low if edge < 0 else high if is_end else most)
        else:
            scaled = constants.exact(edge) * x.denominator
            start = math.floor(scaled) + 1 if at == len(edges) else math.ceil(scaled)
            starts.append(min(max(start, least), most))
    return starts


def _members(x: Ints, present: Ints, starts: list[int]) -> Ints:
    """A row for each bin, with 1 at its elements.

    A binary search takes one comparison for each halving, and one product for each bin.
    """
    cuts = sorted({x.interval.low, *starts, x.interval.high + 1})
    spans = [(0, len(cuts) - 1)]  # Of cuts. Each element is in one span, or missing.
    rows = present.reshape((1, x.size))
    while wide := [at for at, (first, last) in enumerate(spans) if last - first > 1]:
        done = sorted(set(range(len(spans))) - set(wide))
        middles = [sum(spans[at]) // 2 for at in wide]
        split = gram.at(rows, wide)
        if len(spans) == 1:
            below = compare.less(x, constant(cuts[middles[0]]))
        else:
            offsets = public(np.array([[cuts[at] - cuts[0] for at in middles]], object))
            limit = gram.product(offsets, split).narrow(Interval(0, x.interval.width))
            below = compare.less(x, int_arithmetic.add(limit, cuts[0]))
        lower = int_arithmetic.multiply(split, below)
        upper = int_arithmetic.subtract(split, lower).narrow(BIT)
        rows = concatenate([lower, upper, gram.at(rows, done)], 0)
        halves = list(zip(wide, middles, strict=True))
        spans = [
            *((spans[at][0], middle) for at, middle in halves),
            *((middle, spans[at][1]) for at, middle in halves),
            *(spans[at] for at in done),
        ]
    row_of = {(cuts[first], cuts[last]): at for at, (first, last) in enumerate(spans)}
    rows = concatenate([rows, constant(0, (1, x.size))], 0)
    return gram.at(rows, [row_of.get(pair, -1) for pair in itertools.pairwise(starts)])


def _totals(members: Ints, weights: Value | None) -> Value:
    if weights is None:
        return Value(int_arithmetic.total(members, 1), "int")
    require_ordered(weights)
    if weights.infinities:
        raise refuse(f"these weights may be infinite; {MAKE_FINITE}")
    column = reductions.counting(shapes.reshape(weights, (weights.size, 1)))
    if floating.needs_floats(column):
        found = products.matmul(Value(members, "int"), replace(column, missing=None))
        gaps = compare.flip(compare.is_zero(gram.product(members, column.gaps)))
        return shapes.ravel(missing.marked(found, gaps))
    sums, gaps = (gram.product(members, x).along(1, 0) for x in (column.ints, column.gaps))
    return Value(sums, column.kind, column.denominator, compare.flip(compare.is_zero(gaps)))


def _density(counts: Value, edges: list[Any]) -> Value:
    if math.inf in map(abs, edges):
        raise refuse("a density needs finite edges")
    widths = [b - a for a, b in itertools.pairwise(map(constants.exact, edges))]
    narrowest = min((width for width in widths if width), default=1)
    if floating.needs_floats(counts):
        shares = infinite.as_missing(arithmetic.divide(counts, reductions.total(counts)))
        return arithmetic.divide(shares, constants.from_plain(widths))
    shares = quotients.divide(
        counts,
        reductions.total(counts),
        extra_bits=math.ceil(1 / narrowest).bit_length() - 1,
        within=(0, 1) if counts.low >= 0 else None,
    )
    return arithmetic.divide(shares, constants.from_plain(widths))
