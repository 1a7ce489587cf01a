"""What a program declares about its inputs."""

from cotally.types.inputs import CLIENTS, MOST_ROWS, Declared, Input, Sealed, Table, Type, owners_of
from cotally.types.scalars import (
    EPOCH,
    KEY_BITS,
    Bytes,
    Category,
    Coding,
    Column,
    Date,
    DateTime,
    Element,
    Int,
    Key,
    Real,
    Text,
    coding_of,
)

__all__ = [
    "CLIENTS",
    "EPOCH",
    "KEY_BITS",
    "MOST_ROWS",
    "Bytes",
    "Category",
    "Coding",
    "Column",
    "Date",
    "DateTime",
    "Declared",
    "Element",
    "Input",
    "Int",
    "Key",
    "Real",
    "Sealed",
    "Table",
    "Text",
    "Type",
    "coding_of",
    "owners_of",
]
