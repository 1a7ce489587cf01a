"""pandas' plain values as operands, and back."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype, no_default

from cotally.study.steps import NotPlain, Operand
from cotally.types.instants import portable

_NAMING_ZONES = ("pd.array", "pd.dtype", "pd.DatetimeTZDtype", "pd.Timestamp", "pd.instants")
_MOST_LABELS = 2**27
_OF_A_GROUPER = ("key", "level", "freq", "closed", "label", "origin", "offset", "sort", "dropna")
_SINGLETONS = {"NA": pd.NA, "NaT": pd.NaT, "no_default": no_default}


def encode(x: Any, part: Callable[[object], Operand]) -> Operand:
    tag, parts = _taken_apart(x)
    return {f"pd.{tag}": part(parts)}


def decode(tag: str, parts: list[Any]) -> object:
    if tag in _NAMING_ZONES:
        parts = [*map(portable, parts)]
    return _BUILDERS[tag.removeprefix("pd.")](*parts)


def _taken_apart(x: Any) -> tuple[str, list[Any]]:
    if found := [name for name, each in _SINGLETONS.items() if x is each]:
        return "constant", found
    match x:
        case pd.DataFrame():
            return "DataFrame", [[_cells(each) for _, each in x.items()], x.index, x.columns]
        case pd.Series():
            return "Series", [_cells(x), x.index, x.name]
        case pd.RangeIndex():
            return "RangeIndex", [x.start, x.stop, x.step, x.name]
        case pd.MultiIndex():
            return "MultiIndex", [list(x.levels), list(x.codes), list(x.names)]
        case pd.Index():
            return "Index", [_cells(x), x.name]
        case pd.Categorical():
            return "Categorical", [x.codes, x.dtype]
        case pd.arrays.IntervalArray():
            return "intervals", [x.left, x.right, x.closed]
        case pd.arrays.DatetimeArray() if x.tz:
            return "instants", [np.asarray(x.tz_convert(None)), x.tz]
        case ExtensionArray():
            return "array", [x.tolist(), x.dtype.name]
        case pd.CategoricalDtype():
            return "CategoricalDtype", [x.categories, x.ordered]
        case pd.DatetimeTZDtype():
            return "DatetimeTZDtype", [x.unit, x.tz]
        case ExtensionDtype():
            return "dtype", [x.name]
        case pd.Timestamp():
            return "Timestamp", [x.to_datetime64(), x.tz]
        case pd.Timedelta():
            return "Timedelta", [x.to_timedelta64()]
        case pd.Interval():
            return "Interval", [x.left, x.right, x.closed]
        case pd.NamedAgg():
            extras = getattr(x, "args", ()), getattr(x, "kwargs", {})
            return "NamedAgg", [x.column, x.aggfunc, *extras]
        case pd.Period():
            return "Period", [x.ordinal, x.freqstr]
        case pd.Grouper():
            return "Grouper", [getattr(x, name, None) for name in _OF_A_GROUPER]
        case pd.offsets.BaseOffset() if _is_relative(x):
            return "DateOffset", [x.n, x.kwds]
        case pd.offsets.BaseOffset() if _is_named(x):
            return "offset", [x.freqstr]
    raise NotPlain(x)


def _is_relative(offset: Any) -> bool:
    return not offset.normalize and type(offset) is pd.DateOffset


def _is_named(offset: Any) -> bool:
    """Whether its name says all, which it does not of holidays or of `normalize`."""
    try:
        return bool(pd.tseries.frequencies.to_offset(offset.freqstr) == offset)
    except ValueError:
        return False


def _grouper(*parts: Any) -> Any:
    given = zip(_OF_A_GROUPER, parts, strict=True)
    return pd.Grouper(**{name: x for name, x in given if x is not None})


def _cells(x: "pd.Series[Any] | pd.Index") -> Any:
    return x.to_numpy() if isinstance(x.dtype, np.dtype) else x.array


def _series(cells: Any, index: Any = None, name: Any = None) -> Any:
    """With the cells' own type, where pandas would take objects for text or dates."""
    return pd.Series(cells, index, dtype=cells.dtype, name=name)


def _frame(columns: list[Any], index: pd.Index, names: pd.Index) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(map(_series, columns))), pd.RangeIndex(len(index)))
    return frame.set_axis(index).set_axis(names, axis=1)


def _numbers(start: int, stop: int, step: int, name: Any) -> pd.RangeIndex:
    if range(start, stop, step)[_MOST_LABELS:]:
        raise ValueError(f"an index may have up to {_MOST_LABELS:,} labels")
    return pd.RangeIndex(start, stop, step, name=name)


def _timestamp(instant: np.datetime64, zone: Any) -> pd.Timestamp:
    naive = pd.Timestamp(instant)
    return naive.tz_localize("UTC").tz_convert(zone) if zone else naive


_BUILDERS: dict[str, Callable[..., object]] = {
    "constant": _SINGLETONS.__getitem__,
    "DataFrame": _frame,
    "Series": _series,
    "RangeIndex": _numbers,
    "MultiIndex": lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    "Index": lambda cells, name: pd.Index(cells, dtype=cells.dtype, name=name, tupleize_cols=False),
    "Categorical": lambda codes, dtype: pd.Categorical.from_codes(codes, dtype=dtype),
    "intervals": pd.arrays.IntervalArray.from_arrays,
    "instants": lambda utc, zone: pd.DatetimeIndex(utc).tz_localize("UTC").tz_convert(zone).array,
    "array": lambda items, dtype: pd.array(items, dtype),
    "CategoricalDtype": pd.CategoricalDtype,
    "DatetimeTZDtype": pd.DatetimeTZDtype,
    "dtype": pd.api.types.pandas_dtype,
    "Timestamp": _timestamp,
    "Timedelta": lambda length: pd.Timedelta(length),
    "Interval": pd.Interval,
    "NamedAgg": lambda column, function, args, kwargs: pd.NamedAgg(
        column, function, *args, **kwargs
    ),
    "Period": lambda ordinal, freq: pd.Period(ordinal=ordinal, freq=freq),
    "Grouper": _grouper,
    "DateOffset": lambda count, keywords: pd.DateOffset(n=count, **keywords),
    "offset": lambda name: pd.tseries.frequencies.to_offset(name),
}
