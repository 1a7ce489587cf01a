"""Tables, and an input's owners and shape."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

from cotally.errors import ProgramError
from cotally.types.scalars import (
    BinaryElement,
    Bytes,
    Category,
    Column,
    Date,
    DateTime,
    Element,
    Int,
    Key,
    Real,
    Text,
    count_of,
)

MOST_ROWS = 2**32
_MOST_ELEMENTS = 2**35


class Clients(Enum):
    """As an input's owner: any number of outside contributors, who submit a file and leave."""

    CLIENTS = "clients"

    def __repr__(self) -> str:
        return "mpc.CLIENTS"


CLIENTS = Clients.CLIENTS


@dataclass(frozen=True, init=False)
class Table:
    """Rows with these columns, from a DataFrame or a file. Other columns are ignored.

    With `max_rows`, each owner's table is padded to that size, which hides how many rows it has.
    """

    columns: Mapping[str, Column]
    max_rows: int | None

    def __init__(self, columns: Mapping[str, Column], max_rows: int | None = None) -> None:
        if not isinstance(columns, Mapping) or not columns:
            raise ProgramError('Table: the columns must be a dict such as {"pay": mpc.Int(0, 100)}')
        for name, kind in columns.items():
            if not isinstance(name, str) or not name.strip():
                raise ProgramError(f"Table: a column's name must be text, not {name!r}")
            if not isinstance(kind, Column):
                raise ProgramError(
                    f"Table: the column {name!r} must be an mpc.Int, Real, Category, Date, "
                    f"DateTime, Text or Key, not {kind!r}"
                )
        most = None if max_rows is None else count_of(max_rows, "Table: max_rows", least=1)
        if most and most > MOST_ROWS:
            raise ProgramError(f"Table: max_rows must be at most {MOST_ROWS:,}")
        object.__setattr__(self, "columns", dict(columns))
        object.__setattr__(self, "max_rows", most)

    def __hash__(self) -> int:
        return hash((frozenset(self.columns.items()), self.max_rows))


Type: TypeAlias = Column | Element | Bytes | Table


@dataclass(frozen=True, init=False)
class Input:
    """A secret argument of a program: whose it is, its type, and its shape.

    A `None` first axis is set by the data. With a list of owners each supplies one such value:
    scalars are stacked and arrays concatenated, in the list's order. `enforce=False` drops the
    check that catches a cheating owner's value outside the declared range.
    """

    owner: str | tuple[str, ...] | Clients
    type: Type
    shape: tuple[int | None, ...]
    enforce: bool

    def __init__(
        self,
        owner: str | Sequence[str] | Clients,
        type: Type,
        shape: int | Sequence[int | None] | None = (),
        enforce: bool = True,
    ) -> None:
        object.__setattr__(self, "shape", _shape("Input", type, shape))
        if not isinstance(enforce, bool):
            raise ProgramError(f"Input: enforce must be True or False, not {enforce!r}")
        object.__setattr__(
            self, "owner", owner if isinstance(owner, str | Clients) else _names(owner)
        )
        object.__setattr__(self, "type", type)
        object.__setattr__(self, "enforce", enforce)
        if isinstance(type, Column) and type.missing:
            raise ProgramError("Input: missing=True is only for a column of an mpc.Table")
        if owner is CLIENTS or not isinstance(type, Table):
            _check_no_repeats("Input", type)
        if owner is CLIENTS:
            _check_not_binary("Input", type)


@dataclass(frozen=True, init=False)
class Sealed:
    """An argument that `mpc.seal` made in an earlier run among the same parties.

    The sealed values must be of this type, and their range within its range. A `None` first axis
    is set by the file.
    """

    type: Type
    shape: tuple[int | None, ...]

    def __init__(self, type: Type, shape: int | Sequence[int | None] | None = ()) -> None:
        object.__setattr__(self, "shape", _shape("Sealed", type, shape))
        object.__setattr__(self, "type", type)
        _check_no_repeats("Sealed", type)
        _check_not_binary("Sealed", type)


@dataclass(frozen=True)
class Param:
    """A public value that may differ from run to run. All parties must give the same."""

    type: Int | Real | Category | Date | DateTime | Text
    default: object = None

    def __post_init__(self) -> None:
        if not isinstance(self.type, Int | Real | Category | Date | DateTime | Text):
            raise ProgramError(
                "Param: the type must be an mpc.Int, Real, Category, Date, DateTime or Text, "
                f"not {self.type!r}"
            )
        if self.type.missing:
            raise ProgramError("Param: missing=True is only for a column of an mpc.Table")
        if isinstance(self.type, DateTime) and self.type.unit == "ns":
            raise ProgramError('Param: the finest unit of a DateTime is "us"')


Declared: TypeAlias = Input | Sealed


def owners_of(declared: Declared) -> tuple[str, ...]:
    """The parties that supply it. None own what is sealed or submitted."""
    if isinstance(declared, Sealed) or declared.owner is CLIENTS:
        return ()
    return (declared.owner,) if isinstance(declared.owner, str) else declared.owner


def _check_no_repeats(what: str, type: Type) -> None:
    columns = type.columns.values() if isinstance(type, Table) else [type]
    if any(isinstance(kind, Key) and kind.max_repeats for kind in columns):
        raise ProgramError(f"{what}: max_repeats is only for a column of a table that parties give")


def _check_not_binary(what: str, type: Type) -> None:
    if isinstance(type, BinaryElement):
        raise ProgramError(
            f"{what}: only a party can give an mpc.BinaryElement; declare an mpc.Int, and convert "
            "it with mpc.to_binary(x)"
        )


def _names(owners: Sequence[str]) -> tuple[str, ...]:
    names = tuple(owners) if isinstance(owners, Sequence) else ()
    if not names or not all(isinstance(name, str) for name in names):
        raise ProgramError(f"Input: the owner must be a name or a list of names, not {owners!r}")
    if len(set(names)) < len(names):
        raise ProgramError(f"Input: an owner appears twice in {list(names)}")
    return names


def _shape(
    what: str, type: Type, shape: int | Sequence[int | None] | None
) -> tuple[int | None, ...]:
    if not isinstance(type, Type):
        raise ProgramError(f"{what}: {type!r} is not a type; write one such as mpc.Int(0, 100)")
    axes = tuple(shape) if isinstance(shape, Sequence) else (shape,)
    if None in axes[1:]:
        raise ProgramError(f"{what}: only the first axis of the shape {axes} can be None")
    if isinstance(type, Table) and axes:
        raise ProgramError(f"{what}: a Table takes no shape; the data or max_rows sets its rows")
    sizes = tuple(None if axis is None else count_of(axis, f"{what}: an axis") for axis in axes)
    # An empty axis must not hide the size of the others.
    if math.prod(size or 1 for size in sizes) > _MOST_ELEMENTS:
        raise ProgramError(f"{what}: the shape {sizes} has too many elements; the limit is 2**35")
    return sizes
