"""Compiles a program so that it reaches its security level, and says what it does reach."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from cotally.errors import ProgramError
from cotally.lower.core.margins import NO_MARGINS, Margins
from cotally.lower.traced.compiled import Compiled
from cotally.options import Options
from cotally.types import KEY_BITS

Compiler: TypeAlias = Callable[[Margins], Compiled]

STORED_TAG_BITS = 59  # `scripts/levels` works it out.
_LARGEST_FIELD = 256


class Levels(NamedTuple):
    """In bits, each at most the `security` that was asked for."""

    masks: int
    keys: int
    tags: int


def compile_to_level(compiler: Compiler, options: Options) -> tuple[Compiled, Levels]:
    """The code does not depend on `masking_bits`, so parties may differ in what they accept."""
    compiled, masks = _with_room_for_masks(compiler, options)
    if masks < (options.masking_bits or options.security):
        raise ProgramError(_narrow_masks(compiled, masks, options))
    tags = STORED_TAG_BITS if compiled.has_stored_tags else options.security
    keys = collision_bits(compiled.hashed_keys, options.security)
    return compiled, Levels(masks, keys, min(tags, options.security))


def collision_bits(keys: int, most: int) -> int:
    """Two of so many different keys share a hash with a chance of at most 2**-this."""
    pairs = keys * (keys - 1) // 2
    return min(KEY_BITS - (pairs - 1).bit_length(), most) if pairs else most


def shortfalls(compiled: Compiled, levels: Levels, security: int) -> Iterator[str]:
    if levels.masks < security:
        yield (
            "The field has no room for wider masks, so all comparisons together hide their "
            f"operands\nwith {levels.masks} bits of statistical security, not {security}."
        )
    if levels.keys < security:
        yield (
            f"Keys have hashes of {KEY_BITS} bits. Among these {compiled.hashed_keys:,}, two match "
            f"wrongly with a chance\nof up to 2**-{levels.keys}, not 2**-{security}. "
            "mpc.Text compares exactly."
        )
    if levels.tags < security:
        yield (
            f'The stored tags of method="tinytable" give {levels.tags} bits of statistical '
            f'security, not {security}.\nThe default, method="lookup", gives all {security}.'
        )


def _with_room_for_masks(compiler: Compiler, options: Options) -> tuple[Compiled, int]:
    """Tries a larger field, and then narrower steps in rounding, for as long as either helps."""
    margins, for_engine = NO_MARGINS, options.for_engine(1)
    compiled = compiler(margins)
    bits = compiled.code.masking_bits(for_engine)
    while bits < options.security and (roomier := _roomier(margins, compiled)) != margins:
        try:
            other = compiler(roomier)
        except ProgramError:  # Some value cannot do with less room.
            break
        if (more := other.code.masking_bits(for_engine)) <= bits:
            break
        margins, compiled, bits = roomier, other, more
    return compiled, bits


def _roomier(margins: Margins, compiled: Compiled) -> Margins:
    if compiled.field_bits < compiled.room.largest_field:
        return margins._replace(least_field=2 * compiled.field_bits)
    return margins._replace(spare_bits=compiled.room.spare_bits)


def _narrow_masks(compiled: Compiled, bits: int, options: Options) -> str:
    remedies = ["narrow the values with np.clip(x, lo, hi) or mpc.check_range(x, lo, hi)"]
    if compiled.field_bits < _LARGEST_FIELD:
        remedies.insert(0, f"give the program field={2 * compiled.field_bits}")
    place = f"{compiled.room.leakiest}: " if compiled.room.leakiest else ""
    return (
        f"{place}the {compiled.field_bits}-bit field has no room for wider masks, so the program's "
        f"comparisons and roundings together would hide their operands with {bits} bits of "
        f"statistical security, not {options.masking_bits or options.security}. To fix it, "
        f"{', or '.join(remedies)}. To accept it, each party passes masking_bits={bits} "
        f"(--masking-bits {bits})."
    )
