"""How an owner's values are to be read, beyond what their declared type says."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from cotally.types import Declared, Key, Table, owners_of

if TYPE_CHECKING:
    from cotally.options import Options


class Reading(NamedTuple):
    """What the user and the program say."""

    encoding: str | None = None
    date_order: str | None = None
    # Whether keys may meet sealed or submitted ones, which were hashed as they were then read.
    meets_stored_keys: bool = False

    @staticmethod
    def of(inputs: Mapping[str, Declared], options: Options) -> Reading:
        stored = [each.type for each in inputs.values() if not owners_of(each)]
        kinds = [k for t in stored for k in (t.columns.values() if isinstance(t, Table) else [t])]
        return Reading(options.encoding, options.date_order, any(isinstance(k, Key) for k in kinds))


class Origin(NamedTuple):
    """What the source of some cells says. The defaults suit Python values and typed formats."""

    separator: str = ","
    # Whether it spells a missing value as text, such as NA, for want of a way to store one.
    has_marks: bool = False
    # The decimal marks that its columns show beyond doubt. This is slow, so it is asked late.
    decimal_marks: Callable[[], str] = str
    # Whether a number may be shown with leading zeros, which its reader cannot see.
    hides_formats: bool = False


PLAINLY = Reading()
TYPED = Origin()
