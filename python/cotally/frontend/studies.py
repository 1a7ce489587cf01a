"""Compiles a Python program to a study that serves any row counts, where it can."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from cotally.errors import Error, ProgramError
from cotally.frontend.python import Function
from cotally.frontend.recorder import Recorder
from cotally.io import parameters
from cotally.lower import replay
from cotally.study import file
from cotally.study.declaration import Declaration, Slot
from cotally.study.header import header_of
from cotally.study.steps import Step

# Rows of each input, to try the function on. Many numbers divide these, so most reshapes fit.
_FIRST_ROWS, _SECOND_ROWS = 240, 120
_ADVICE = (
    "If it serves only certain sizes, give them with --size NAME=ROWS, or in Python with sizes"
)
_ALIGNED = (
    "An aligned table has no fixed size, since only the run finds its rows. To compute with their "
    "number, write table.shape[0]"
)

Lower = Callable[[Declaration, Mapping[Slot, int]], object]


def study_of(declaration: Declaration, sizes: Mapping[Slot, int], lower: Lower) -> bytes:
    """`sizes` are the only ones that the study will take. `lower` refuses what cannot run."""
    if fixed := [slot.name for slot in declaration.aligned_tables() if slot in sizes]:
        raise ProgramError(f"a study cannot fix the size of {fixed[0]}. {_ALIGNED}")
    try:
        return _study_of(declaration, sizes, lower)
    except ProgramError as error:
        if declaration.align and "--size" in str(error):
            raise ProgramError(f"{error}. {_ALIGNED}") from None
        raise


def _study_of(declaration: Declaration, sizes: Mapping[Slot, int], lower: Lower) -> bytes:
    values = {name: parameters.stand_in(each) for name, each in declaration.params.items()}
    declaration = replace(declaration, sizes=sizes, values=values)
    first, second = (_trial_rows(declaration, total) for total in (_FIRST_ROWS, _SECOND_ROWS))

    def recorded(rows: Mapping[Slot, int], elsewhere: Sequence[Step] = ()) -> Recorder:
        assert isinstance(declaration.body, Function)
        found: list[Recorder] = []
        body = replace(declaration.body, elsewhere=elsewhere, on_recorded=found.append)
        try:
            lower(replace(declaration, body=body), rows)
        except ProgramError as error:
            other = partial(lower, declaration, second if rows is first else first)
            if rows == sizes or "--size" in str(error) or _fails_alike(error, other):
                raise
            raise ProgramError(f"{error}\n{_tried(declaration, rows)} {_ADVICE}") from None
        return found[-1]

    def written(recorder: Recorder, rows: Mapping[Slot, int]) -> bytes:
        """Once it has been read back, and has run at those rows."""
        data = file.write(file.Study(header_of(declaration), recorder.steps))
        lower(replace(replay.parse(data, "the study"), values=values), rows)
        return data

    once = recorded(first)
    try:
        return written(once, second)
    except Error:
        if first == second:
            raise
    # The function was told something that depends on the rows. It may not have used it.
    again = recorded(second, once.answers)
    try:
        return written(again, first)
    except ProgramError as error:
        raise ProgramError(
            f"{declaration.body.location}: what the function does depends on its row counts "
            f"({error}). {_ADVICE}"
        ) from None


def _fails_alike(error: Error, attempt: Callable[[], object]) -> bool:
    """An error that is the same at other sizes has another cause."""
    try:
        attempt()
    except Error as other:
        return str(other) == str(error)
    return False


def _trial_rows(declaration: Declaration, total: int) -> dict[Slot, int]:
    """Inputs that hold the same rows by different columns need the same total."""
    rows = {}
    for slot in (*declaration.sized_slots(), *declaration.aligned_tables()):
        owners = declaration.owners(slot.name)
        each, spare = divmod(max(total, len(owners) * total // _SECOND_ROWS), len(owners))
        rows[slot] = each + (owners.index(slot.owner) < spare)
    return rows | dict(declaration.sizes)


def _tried(declaration: Declaration, rows: Mapping[Slot, int]) -> str:
    totals = dict.fromkeys((slot.name for slot in rows), 0)
    for slot, count in rows.items():
        totals[slot.name] += count
    sizes = ", ".join(f"{count} rows of {name}" for name, count in totals.items())
    return f"The program {declaration.name} was tried with {sizes}."
