"""Secret text, as the limbs of `cotally.types.limbs`.

A text's `value` holds its whole code, which is too wide for most work. So all that moves, compares
or sorts text goes by the limbs. Whatever uses the value instead is right if the code fits the
field, and is refused if not.
"""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, common_shape, concatenate, constant, public
from cotally.lower.core.layout import Array, Shape
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Value
from cotally.lower.permutation import ordering
from cotally.lower.relational.cells import categories
from cotally.lower.relational.cells.columns import Column, flags, pick
from cotally.types.limbs import MOST_BYTES, code_of, limb_bits, limbs_of, text_of

_MOST_SORTED_IN_TURN = 6  # With more limbs, ranking them first is cheaper.
_PACKED_BITS = 45  # Ranks that are packed to this width need no wider field than a limb does.


@dataclass(frozen=True, eq=False)
class TextColumn(Column):
    limbs: tuple[Ints, ...] = ()
    max_bytes: int = 0

    def having(self, value: Value) -> Column:
        if value.gaps.constant == 1:
            return self.blank(value.shape)
        if not value.ints.is_same(self.value.ints):
            raise refuse(
                "this is not supported on secret text, which can only be compared, joined, "
                "grouped, sorted and returned"
            )
        return replace(self, value=value)

    def moved(self, move: Callable[[Ints], Ints]) -> Column:
        gaps = self.value.missing
        return of_limbs(list(map(move, self.limbs)), self.max_bytes, gaps and move(gaps))

    def take(self, key: Array | slice | int) -> Column:
        return self.moved(lambda ints: pick(ints, key))

    def in_order(self, use: str) -> Value:
        raise refuse(f"{use} is not supported on secret text; compare it, or write .sort_values()")

    def blank(self, shape: Shape = ()) -> Column:
        return of_limbs([constant(0, shape)] * len(self.limbs), self.max_bytes, constant(1))


def numbers_of(column: Column) -> Sequence[Ints]:
    """What holds the cells of any column: a text's limbs, or else one array."""
    return column.limbs if isinstance(column, TextColumn) else [column.value.ints]


def of_limbs(limbs: Sequence[Ints], max_bytes: int, gaps: Ints | None) -> TextColumn:
    shape = common_shape(*limbs, *([gaps] if gaps else []))
    limbs = [limb.broadcast(shape) for limb in limbs]
    code = constant(0)
    for limb, bits in zip(limbs, limb_bits(max_bytes), strict=True):
        code = int_arithmetic.add(int_arithmetic.multiply(code, 1 << bits), limb)
    return TextColumn(Value(code, "int", 1, gaps), "text", limbs=tuple(limbs), max_bytes=max_bytes)


def of_plain(items: Sequence[object], gaps: Array) -> TextColumn:
    """Public cells, in the shape of `gaps`."""
    texts = ["" if gap else item for item, gap in zip(items, gaps.flat, strict=True)]
    limbs, max_bytes = _plain_limbs(texts)
    return of_limbs([public(x.reshape(gaps.shape)) for x in limbs], max_bytes, public(gaps))


def _plain_limbs(texts: Sequence[object]) -> tuple[list[Array], int]:
    encoded = []
    for text in texts:
        if not isinstance(text, str):
            raise refuse(f"text cannot be mixed or compared with {text!r}, which is not text")
        encoded.append(text.encode())
    max_bytes = max([1, *map(len, encoded)])
    if max_bytes > MOST_BYTES:
        raise refuse(f"text that meets secret text can have at most {MOST_BYTES} bytes")
    codes = np.array([code_of(each, max_bytes) for each in encoded], object)
    return limbs_of(codes, max_bytes), max_bytes


def alike(columns: Sequence[Column]) -> list[TextColumn]:
    """Texts and categories, as texts of one width."""
    texts = list(map(_as_text, columns))
    most = max(text.max_bytes for text in texts)
    return [of_limbs(widened(x.limbs, x.max_bytes, most), most, x.value.missing) for x in texts]


def _as_text(column: Column) -> TextColumn:
    if isinstance(column, TextColumn):
        return column
    if column.kind != "category":
        raise refuse(f"text and {column.noun} cannot be mixed or compared")
    tables, max_bytes = _plain_limbs([*column.labels, ""])
    limbs = [categories.by_state(column, table.astype(np.int64)) for table in tables]
    return of_limbs(limbs, max_bytes, column.value.missing)


def widened(limbs: Sequence[Ints], max_bytes: int, wanted: int) -> list[Ints]:
    pairs = zip(limbs, limb_bits(max_bytes), bits := limb_bits(wanted), strict=False)
    filled = [int_arithmetic.multiply(limb, 1 << new - old) for limb, old, new in pairs]
    return filled + [constant(0, limbs[0].shape)] * (len(bits) - len(limbs))


def chosen(condition: Ints, if_one: Column, if_zero: Column) -> Column:
    a, b = alike([if_one, if_zero])
    limbs = [int_arithmetic.select(condition, *pair) for pair in zip(a.limbs, b.limbs, strict=True)]
    return of_limbs(
        limbs, a.max_bytes, int_arithmetic.select(condition, a.value.gaps, b.value.gaps)
    )


def joined(columns: Sequence[Column]) -> TextColumn:
    parts = alike(columns)
    limbs = [concatenate(each, 0) for each in zip(*(part.limbs for part in parts), strict=True)]
    return of_limbs(limbs, parts[0].max_bytes, concatenate([x.value.gaps for x in parts], 0))


def compared(name: str, first: Column, second: Column) -> Column:
    """By the NumPy function of this name."""
    a, b = alike([second, first] if name in ("greater", "less_equal") else [first, second])
    both = compare.flip(missing.either(a.value.missing, b.value.missing))
    if name in ("equal", "not_equal"):
        same = int_arithmetic.multiply(_equal(a.limbs, b.limbs), both)
        return flags(same if name == "equal" else compare.flip(same))
    below = _less(a.limbs, b.limbs)
    return flags(
        int_arithmetic.multiply(compare.flip(below) if name.endswith("equal") else below, both)
    )


def _equal(a: Sequence[Ints], b: Sequence[Ints]) -> Ints:
    if len(a) == 1:
        return compare.equal(a[0], b[0])
    half = len(a) // 2
    return int_arithmetic.multiply(_equal(a[:half], b[:half]), _equal(a[half:], b[half:]))


def _less(a: Sequence[Ints], b: Sequence[Ints]) -> Ints:
    if len(a) == 1:
        return compare.less(a[0], b[0])
    half = len(a) // 2
    later = int_arithmetic.multiply(_equal(a[:half], b[:half]), _less(a[half:], b[half:]))
    return int_arithmetic.add(_less(a[:half], b[:half]), later).narrow(BIT)


def among(column: Column, items: Sequence[object]) -> Ints:
    """Whether each cell is one of these public values, of which only text can match."""
    found = constant(0, column.shape)
    for text in dict.fromkeys(item for item in items if isinstance(item, str)):
        matches = compared("equal", column, of_plain([text], np.array(False)))
        found = int_arithmetic.add(found, matches.value.ints).narrow(BIT)
    return found


def starts_with(column: TextColumn, prefix: str) -> Ints:
    """Such codes lie between the prefix's own, and the one with the highest bytes after it."""
    utf8, max_bytes = prefix.encode(), column.max_bytes
    if len(utf8) > max_bytes:
        return constant(0, column.shape)
    low = code_of(utf8, max_bytes)
    high = low + 256 ** (max_bytes - len(utf8)) - 1
    found = compare.flip(column.value.gaps)
    bounds = zip(limbs_of(low, max_bytes), limbs_of(high, max_bytes), strict=True)
    for limb, (least, most) in zip(column.limbs, bounds, strict=True):
        if least == most:
            inside = compare.equal(limb, constant(least))
        else:
            inside = int_arithmetic.subtract(
                *(compare.less(limb, constant(x)) for x in (most + 1, least))
            )
        found = int_arithmetic.multiply(found, inside.narrow(BIT))
    return found


def sort_keys(column: TextColumn) -> list[Ints]:
    """Numbers that order this one column's cells, the first counting most. Gaps get any."""
    return _shortened(column, _MOST_SORTED_IN_TURN)


def ranked(column: Column) -> Column:
    """For text, numbers that are in its cells' order. Any other column is that already."""
    if not isinstance(column, TextColumn):
        return column
    return Column(Value(_shortened(column, 1)[0], "int", 1, column.value.missing))


def _shortened(column: TextColumn, most: int) -> list[Ints]:
    """At most so many numbers that order this one column's cells.

    Sorting by each limb in turn would move every limb in every pass. Here all limbs are sorted at
    once, each alone, to replace it by its rank. Several ranks then fit in one new limb.
    """
    keys = [limb for limb in column.limbs if limb.constant is None]
    if not keys or column.value.size < 2:
        return [constant(0, column.shape)]
    radix = column.value.size
    each = max(_PACKED_BITS // radix.bit_length(), 2)
    while len(keys) > most:
        ranks = _dense_ranks(concatenate([key.reshape((1, radix)) for key in keys], 0))
        rows = [ranks.along(0, at) for at in range(len(keys))]
        keys = [
            functools.reduce(
                lambda x, y: int_arithmetic.add(int_arithmetic.multiply(x, radix), y),
                rows[at : at + each],
            )
            for at in range(0, len(rows), each)
        ]
    return [key.reshape(column.shape) for key in keys]


def _dense_ranks(keys: Ints) -> Ints:
    """For each element, how many different ones in its row are smaller."""
    batch, length = keys.shape
    rising, origins = ordering.sort_by([keys], [keys, public(np.arange(length))])
    same = compare.equal(rising.along(1, range(1, length)), rising.along(1, range(length - 1)))
    steps = concatenate([constant(0, (batch, 1)), compare.flip(same)], 1)
    ranks = int_arithmetic.running_total(steps, 1).narrow(Interval(0, length - 1))
    return ordering.permute(origins, [ranks])[0]


def opened(column: TextColumn, hidden: Ints | None) -> list[Ints]:
    """What an output opens: the missing bits, and the limbs. All are 0 in a hidden row."""
    shown = constant(1) if hidden is None else compare.flip(hidden)
    gaps = int_arithmetic.multiply(column.value.gaps, shown)
    kept = int_arithmetic.subtract(shown, gaps).narrow(BIT)
    return [gaps, *(int_arithmetic.multiply(limb, kept) for limb in column.limbs)]


def cells(column: TextColumn, arrays: Sequence[Array]) -> Array:
    """Undoes `opened`, with NaN for a missing cell."""
    gaps, *limbs = arrays
    codes: Any = 0
    for limb, bits in zip(limbs, limb_bits(column.max_bytes), strict=True):
        codes = (codes << bits) + limb.astype(object)
    texts = np.array([_decoded(code, column.max_bytes) for code in codes], object)
    texts[gaps.astype(bool)] = np.nan
    return texts


def _decoded(code: int, max_bytes: int) -> str:
    """The stand-in for a code that no text has is too long to be mistaken for any other cell."""
    if (text := text_of(code, max_bytes)) is not None:
        return text
    warnings.warn(
        "an owner has cheated by giving bytes that are not UTF-8 as an mpc.Text; they matched no "
        "real text, and are shown as U+FFFD and hex digits",
        stacklevel=1,
    )
    return f"\ufffd{code:0{2 * max_bytes}x}"
