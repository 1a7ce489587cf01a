"""Several narrow values share a block, since a block costs hundreds of products."""

from collections.abc import Sequence

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, concatenate, constant
from cotally.lower.crypto.elements import column, joined, residues, total, within, wrapping

# What can still be masked, and so taken apart, at any security level among any parties.
_ROOM = 112
# They come off one after another.
_MOST_IN_A_BLOCK = 8


def count_blocks(ranges: Sequence[Interval], count: int) -> int:
    return max(sum(-(-count // _layout(bounds)[0]) for bounds in ranges), 1)


def packed(ranges: Sequence[Interval], fields: Sequence[Ints]) -> Ints:
    """Each value is counted from its range's start, and the first of a block is the lowest."""
    blocks = []
    for bounds, field in zip(ranges, fields, strict=True):
        assert bounds.wraps or not field.size or _holds(bounds, field.interval), "it would spill"
        each, width = _layout(bounds)
        offsets = int_arithmetic.subtract(wrapping(field.reshape((field.size,))), _start(bounds))
        filled = concatenate([offsets, constant(0, (-field.size % each,))], 0)
        weights = residues([1 << width * at for at in range(each)])
        blocks.append(
            total(int_arithmetic.multiply(filled.reshape((filled.size // each, each)), weights))
        )
    message = concatenate(blocks, 0)
    return wrapping(message if message.size else constant(0, (1,)))


def unpacked(ranges: Sequence[Interval], count: int, blocks: Ints) -> list[Ints]:
    """Only for blocks that have been authenticated."""
    fields, start = [], 0
    for bounds in ranges:
        each, width = _layout(bounds)
        rest = blocks.along(0, range(start, start - (-count // each)))
        start += rest.size
        if bounds.wraps:
            fields.append(rest)
            continue
        if each > 1:
            rest, values = within(rest, Interval(0, (1 << each * width) - 1)), []
            for _ in range(min(each, count) - 1):
                upper = compare.shift_right(rest, width)
                values.append(
                    column(
                        int_arithmetic.subtract(rest, int_arithmetic.multiply(upper, 1 << width))
                    )
                )
                rest = upper
            rest = joined([*values, column(rest)])
        offsets = wrapping(rest.reshape((rest.size,)).along(0, range(count)))
        fields.append(within(int_arithmetic.add(offsets, bounds.low), bounds))
    return fields


def _holds(bounds: Interval, values: Interval) -> bool:
    return bounds.low <= values.low and values.high <= bounds.high


def _layout(bounds: Interval) -> tuple[int, int]:
    """How many values a block holds, and the bits of each."""
    width = max(bounds.width.bit_length(), 1)
    return min(max(_ROOM // width, 1), _MOST_IN_A_BLOCK), width


def _start(bounds: Interval) -> int:
    return 0 if bounds.wraps else bounds.low
