"""How far a traced program is from its security level, and what to trace it again with."""

from typing import NamedTuple

from cotally.study.locations import Location


class Margins(NamedTuple):
    least_field: int = 64
    spare_bits: int = 0  # Of the largest field, which steps of rounding leave free for wider masks.


NO_MARGINS = Margins()


class Room(NamedTuple):
    """What a program's statistical masks lack, if they hide too little."""

    leakiest: Location | None  # The line whose masks hide least.
    spare_bits: int  # With so many to spare above each value, they would hide enough.
    largest_field: int  # That the program allows.
