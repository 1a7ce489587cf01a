"""Rules for steps that pick, set or group a table's rows and columns, or an array's part."""

from collections.abc import Hashable, Sequence
from typing import Any

from cotally.analysis.exposure import Exposure, joined
from cotally.analysis.rules.step import POSITION, UNKNOWN, Step
from cotally.analysis.uses import Function, Secret, leaves_of, secrets_in
from cotally.study.forms import Form

_ALL = slice(None)


def groupby(step: Step, _result: Form) -> Exposure:
    keys = step.use.operands[1:]
    if step.has_pattern(
        [each for key in keys for each in (key if isinstance(key, list) else [key])] + keys
    ):
        return step.singling(POSITION)
    own = step.of(step.first).using(x for x in leaves_of(keys) if isinstance(x, Hashable))
    return _with(own, step.of(keys), -len(step.first.form.shape))


def _with(table: Exposure, other: Exposure, axis: int) -> Exposure:
    """A table whose rows something else has filtered or grouped."""
    whole = joined([Exposure(table.axes, table.singled), other]).along(axis)
    return Exposure(whole.axes, whole.singled, table.by_column)


def _split_key(step: Step, key: Any) -> tuple[Any, list[Hashable] | None]:
    """A table's key, as its part for the rows and the columns that it names."""
    form = step.first.form
    if (
        isinstance(key, tuple)
        and len(key) == 2
        and key not in form.columns
        and form.kind == "frame"
    ):
        rows, columns = key
        names = columns if isinstance(columns, list) else [columns]
        return rows, names if all(isinstance(x, str) for x in names) else None
    names = list(key) if isinstance(key, list) or hasattr(key, "nlevels") else [key]
    are_names = all(
        isinstance(x, str | tuple) or (type(x) is int and x in form.columns) for x in names
    )
    return (_ALL, names) if are_names and form.kind != "series" else (key, None)


def _keeps_rows(step: Step, key: Any) -> bool:
    if step.first.form.kind != "array":
        is_mask = isinstance(key, Secret | Function) and bool(step.of(key).axes)
        return is_mask or (isinstance(key, slice) and key == _ALL)
    entries = list(key) if isinstance(key, tuple) else [key]
    entries = [_ALL if _is_row_mask(step, x) else x for x in entries]
    if any(secrets_in(entries)):
        return False
    ndim, entries = len(step.first.form.shape), [x for x in entries if x is not None]
    gap = next((at for at, x in enumerate(entries) if x is ...), len(entries))
    after = entries[gap + 1 :]
    entries = [*entries[:gap], *[_ALL] * (ndim - gap - len(after)), *after]
    on_rows = (entries[axis] for axis in step.of(step.first).axes.values())
    return all(isinstance(x, slice) and x == _ALL for x in on_rows)


def _is_row_mask(step: Step, key: object) -> bool:
    return isinstance(key, Secret) and key.form.is_mask and bool(step.of(key).axes)


def getitem(step: Step, result: Form) -> Exposure:
    table, key = step.use.args[:2]
    if not isinstance(table, Secret):
        return step.singling(POSITION)
    if table.form.kind == "array":
        return (
            step.placed(result, [table, key], POSITION)
            if _keeps_rows(step, key)
            else step.singling(POSITION)
        )
    rows, columns = _split_key(step, key)
    if not _keeps_rows(step, rows) or result.shape[:1] != table.form.shape[:1]:
        return step.singling(POSITION)
    own = step.of(table)
    if columns and set(columns) <= set(table.form.columns):
        own = own.selecting(columns)
    if result.kind == "series" or not set(result.columns) <= set(table.form.columns):
        own = own.using()
    return _with(own, step.of(rows), -len(result.shape))


def setitem(step: Step, result: Form) -> Exposure:
    table, key, value = step.use.args
    if table.form.kind == "array":
        is_mask = (
            isinstance(key, Secret) and bool(step.of(key).axes) and key.form.shape == result.shape
        )
        if step.has_pattern([value]) or not (is_mask or _keeps_rows(step, key)):
            return step.singling(POSITION)
        return step.placed(result, step.use.operands, POSITION)
    rows, columns = _split_key(step, key)
    if step.has_pattern([value]) or not _keeps_rows(step, rows):
        return step.singling(POSITION)
    return _with_columns(step, step.of(table), columns, [rows, value], len(result.shape))


def _with_columns(
    step: Step, table: Exposure, columns: Sequence[Hashable] | None, cells: object, ndim: int
) -> Exposure:
    new = step.of(cells).using()
    if columns is None or ndim == 1:
        return _with(table, new, -ndim)
    added = {
        name: {**new.singled, **table.by_column.get(name, {})} for name in columns if new.singled
    }
    whole = _with(table, Exposure(new.axes), -ndim)
    return Exposure(whole.axes, whole.singled, {**table.by_column, **added})


def assign(step: Step, _result: Form) -> Exposure:
    if step.has_pattern(list(step.use.kwargs.values())):
        return step.singling(POSITION)
    found = step.of(step.first)
    for name, cells in step.use.kwargs.items():
        found = _with_columns(step, found, [name], cells, 2)
    return found


def query(step: Step, _result: Form) -> Exposure:
    table, mask = step.use.args[:2]
    return (
        _with(step.of(table), step.of(mask), -2)
        if _keeps_rows(step, mask)
        else step.singling(POSITION)
    )


def takes(step: Step, result: Form) -> Exposure:
    source = step.of(step.use.args[-1])
    if result.shape[:1] != step.use.args[-1].form.shape[:1]:
        return step.singling(UNKNOWN)
    return (source if result.kind == "frame" else source.using()).along(-len(result.shape))
