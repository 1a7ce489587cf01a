"""Work on columns cell by cell. An operand is a `Column`, a `Secret`, or anything plain."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cotally.lower.arrays import joining, logic
from cotally.lower.arrays.variables import Variable
from cotally.lower.core import compare
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, concatenate, constant
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Value, promote
from cotally.lower.relational.cells import categories, clocks, hashes, periods, plain, texts, times
from cotally.lower.relational.cells.columns import Column, Nullable, flags
from cotally.lower.traced import dispatch
from cotally.lower.traced.lifting import Symbol, holds_secret, lift

COMPARISONS = frozenset({"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"})


def as_column(x: object, like: Column | None = None) -> Column:
    if isinstance(x, Column):
        return x
    return Column(lift(x)) if holds_secret(x) else plain.column_of(x, like)


def compute(name: str, *operands: object) -> Column:
    """The NumPy function of this name, with pandas' meaning."""
    if all(map(_is_number, operands)):
        return _on_numbers(name, operands)
    if name in COMPARISONS:
        return _compare(name, *operands)
    if name in ("minimum", "maximum", "fmin", "fmax"):
        columns = alike(operands)
        return columns[0].having(call(name, *(column.in_order(name) for column in columns)))
    columns = [as_column(x) for x in operands]
    if all(column.kind == "number" for column in columns):
        return _on_numbers(name, columns)
    if (found := periods.compute(name, columns) or times.compute(name, columns)) is None:
        raise refuse(f"{name} is not supported on {' and '.join(x.noun for x in columns)}")
    return found


def call(name: str, *operands: object) -> Value:
    """NumPy's own meaning, on values and plain operands."""
    symbols = [Symbol(Variable(x)) if isinstance(x, Value) else x for x in operands]
    result = dispatch.call(name, symbols, {})
    if not isinstance(result, Value):
        raise refuse(f"np.{name} is not supported on a secret table; call .to_numpy() first")
    return result


def alike(operands: Sequence[object], to_compare: bool = False) -> list[Column]:
    """The operands as columns of one kind, and with the same labels, width or clock."""
    given = [x for x in operands if isinstance(x, Column)]
    like = next((x for x in given if not x.is_blank), given[0] if given else None)
    columns = [as_column(x, like) for x in operands]
    first = next((column for column in columns if not column.is_blank), columns[0])
    columns = [first.blank(x.shape) if x.is_blank else x for x in columns]
    if any(column.kind == "text" for column in columns):
        return [*texts.alike(columns)]
    for column in columns:
        if column.kind != first.kind:
            raise refuse(f"{first.noun} and {column.noun} cannot be mixed or compared")
        if column.ignore_case != first.ignore_case:
            raise refuse("keys match only if they are declared with the same ignore_case")
    if first.kind in clocks.KINDS:
        return clocks.aligned(columns, to_compare)
    if first.kind != "category":
        periods.require_alike(columns)
        return columns
    if all(column.is_text for column in columns):
        labels = plain.in_order([label for column in columns for label in column.labels])
        return [replace(categories.relabelled(x, labels), is_text=True) for x in columns]
    widest = max(columns, key=lambda column: len(column.labels))
    labels = plain.united(*(column.labels for column in columns))
    if len(labels) == len(widest.labels):
        return [categories.relabelled(x, widest.labels, widest.ordered) for x in columns]
    return [categories.relabelled(x, labels) for x in columns]


def choose(condition: Ints, if_one: object, if_zero: object) -> Column:
    """As `where`, in which categories keep the type of `if_one`."""
    if _is_categorical(if_zero) and isinstance(if_one, Column) and plain.is_sorted_text(if_one):
        if_one, if_zero = plain.as_text(if_one), plain.as_text(as_column(if_zero))
    a, b = alike([if_one, if_zero])
    if a.kind == "text":
        return texts.chosen(condition, a, b)
    chosen = a.having(logic.where(Value(condition, "bool"), a.value, b.value))
    return replace(chosen, is_object=a.is_object or b.is_object)


def filled(column: Column, filler: object) -> Column:
    """With `filler` in place of each missing cell."""
    if column.value.missing is None:
        return column
    if column.kind == "category" and isinstance(filler, str | int):
        labels = column.labels if filler in column.labels else plain.united(column.labels, [filler])
        positions = np.array([labels.index(label) for label in (*column.labels, filler)])
        ordered = column.ordered and filler in column.labels
        found = categories.translated(column, categories.listed(positions, labels, ordered))
        found = replace(found, is_categorical=column.is_categorical)
        return plain.as_text(found) if column.is_text else found
    if column.is_blank:
        return as_column(filler, column if column.kind != "number" else None).broadcast(
            column.shape
        )
    kept = replace(column.without_gaps(), digits=())
    if column.kind == "category":
        return choose(compare.flip(column.value.missing), kept, filler)
    return choose(column.value.missing, filler, kept)


def joined(operands: Sequence[object]) -> Column:
    """One after the other. A scalar counts as one cell."""
    parts = [part if part.shape else part.broadcast((1,)) for part in alike(operands)]
    if parts[0].kind == "text":
        return texts.joined(parts)
    column = parts[0].having(joining.concatenate([part.value for part in parts]))
    column = replace(column, is_object=any(part.is_object for part in parts))
    if column.kind == "key":
        both = zip(*map(hashes.halves, parts), strict=True)
        halves = [concatenate(pieces, 0) for pieces in both]
        return hashes.from_halves(halves, column.value.missing, column.ignore_case)
    radices = {tuple(digit.shape[1] for digit in part.digits) for part in parts}
    if len(radices) > 1:
        return column
    digits = zip(*(part.digits for part in parts), strict=True)
    return replace(column, digits=tuple(concatenate(pieces, 0) for pieces in digits))


def among(column: Column, values: Iterable[object]) -> Ints:
    """Whether each cell is one of these public values. A missing one matches missing cells."""
    items = list(values)
    has_gap = any(map(plain.is_missing, items))
    items = [item for item in items if not plain.is_missing(item)]
    if column.kind == "category":
        table = [*(label in items for label in column.labels), has_gap]
        return categories.by_state(column, np.array(table, int))
    if column.kind == "number":
        items = [item for item in items if plain.is_numeric(item)]
    found = column.value.gaps if has_gap else constant(0, column.shape)
    if not items:
        return found
    if column.kind == "text":
        return missing.either(found, texts.among(column, items))
    if isinstance(column, clocks.TimeColumn) and any(isinstance(item, str) for item in items):
        raise refuse("pandas finds no time equal to text here; write pd.Timestamp(text)")
    if column.kind == "period" and any(isinstance(item, str) for item in items):
        raise refuse("write periods here as pd.Period(text), not as text")
    return missing.either(found, call("isin", *(x.value for x in alike([column, items]))).ints)


def _is_categorical(x: object) -> bool:
    return isinstance(x, Column) and x.is_categorical


def _is_number(x: object) -> bool:
    if isinstance(x, Column):
        return x.kind == "number"
    return holds_secret(x) or plain.is_numeric(x)


def _on_numbers(name: str, operands: Sequence[object]) -> Column:
    values = [_operand(name, x) if isinstance(x, Column) else x for x in operands]
    # pandas holds booleans with gaps as Python's, which add up as numbers.
    values = [
        promote(x, "real") if isinstance(x, Value) and x.missing is not None else x for x in values
    ]
    if name in ("floor_divide", "remainder") and _may_be_zero(values[1]):
        # NumPy's integers would give 0, where pandas divides as floats do.
        values[0] = call("astype", values[0], float)
    gaps = [x.value.missing for x in operands if isinstance(x, Nullable) and x.value.missing]
    found = call(name, *values)
    return Nullable(missing.marked(found, *gaps)) if gaps else Column(found)


def _may_be_zero(x: Any) -> bool:
    if isinstance(x, Value) or holds_secret(x):
        return call("equal", x, 0).ints.constant != 0
    return not np.all(x)


def _operand(name: str, column: Column) -> Value:
    if not (column.is_object and column.is_bool):
        return column.value
    if name == "invert":
        raise refuse(
            "in pandas, ~ gives -1 or -2 for booleans that have had gaps; write .astype(bool) first"
        )
    counts = name in ("add", "subtract", "multiply", "negative")
    return promote(column.value, "int") if counts else column.value


def _compare(name: str, *operands: object) -> Column:
    is_equality = name in ("equal", "not_equal")
    for column, other in (operands, operands[::-1]):
        is_category = isinstance(column, Column) and column.kind == "category"
        if is_category and np.isscalar(other) and not plain.is_missing(other):
            assert isinstance(column, Column)
            position = position_of(column, other)
            if is_equality:
                matches = categories.is_label(column, position)
                return flags(matches if name == "equal" else compare.flip(matches))
    a, b = alike(operands, to_compare=True)
    if a.kind == "text":
        given = (x for x in operands if isinstance(x, Column) and x.kind == "category")
        if not is_equality and not all(x.is_text for x in given):
            raise refuse("text and categories can only be tested for equality; write .astype(str)")
        return texts.compared(name, a, b)
    if not is_equality:
        return Column(call(name, a.in_order("<, <=, > or >="), b.in_order("<, <=, > or >=")))
    return Column(call(name, a.value, b.value))


def position_of(column: Column, label: object) -> int:
    """pandas would find no match, but a misspelt label is the likelier cause."""
    if label not in column.labels:
        shown = ", ".join(map(repr, column.labels[:12])) + ", ..." * (len(column.labels) > 12)
        raise refuse(f"{label!r} is not one of this category's labels, which are {shown}")
    return column.labels.index(label)
