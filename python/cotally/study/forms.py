"""What lowering learns about each step's values, for analysis to work from."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cotally.study.locations import Location
from cotally.study.steps import Reference, Step

# The operation of the step that stands for the arguments which a step's function is called with.
TAKES = "takes"
# The same for the state with which a step of a loop begins.
CARRIES = "carries"


class Origin(NamedTuple):
    """An input, or a column of one."""

    input: str
    column: str | None

    def __str__(self) -> str:
        return self.input if self.column is None else f"{self.input}.{self.column}"


@dataclass(frozen=True, eq=False, slots=True)
class Form:
    """Of a secret value, at one moment."""

    kind: Literal["array", "series", "frame", "groups", "windows", "other"]
    shape: tuple[int, ...] = ()  # Hidden rows count. For groups, that of the grouped table.
    columns: tuple[Hashable, ...] = ()
    # The columns whose cells can name a single row. An array or a Series has the column None.
    identifiers: frozenset[Hashable] = frozenset()
    storage: int = 0  # Equal for values that a write to one can change.
    version: int = 0  # Differs after such a write.
    is_numbered: bool = False  # Whether a table's index holds the numbers of its rows.
    is_mask: bool = False  # Whether it is known to hold booleans.


class Event(NamedTuple):
    """A step that has been carried out. Those inside its functions come before it."""

    step: Step
    location: Location | None
    # A `Form` for each secret operand and result, and the value itself for each public one.
    values: Mapping[Reference, object]
    writes: bool  # Whether it changed its first operand.
    is_check: bool  # Whether the run can stop here, which tells all parties something.


class Trace(NamedTuple):
    inputs: Mapping[str, object]  # As `Event.values`.
    events: Sequence[Event]  # The last one returns the outputs.
