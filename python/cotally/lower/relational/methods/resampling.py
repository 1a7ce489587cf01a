"""`resample`, which aggregates as a `groupby` with one `pd.Grouper` does."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pandas.api import typing as classes

from cotally.lower.core.graph import refuse
from cotally.lower.relational.methods.groupby import GroupBy, groupby
from cotally.lower.relational.tables.frames import DataFrame, Imitation, Series, Table
from cotally.lower.relational.tables.registry import method
from cotally.study.forms import Form

_AGGREGATIONS = "count size sum mean var std sem min max median quantile nunique first last"


@dataclass(frozen=True, eq=False, repr=False)
class Resampler(Imitation):
    _pandas = classes.Resampler

    _grouped: Any

    def _form(self) -> Form:
        return self._grouped._form()  # type: ignore[no-any-return]

    def __getitem__(self, key: Any) -> "Resampler":
        return Resampler(self._grouped[key])

    def _is_column(self, name: str) -> bool:
        return self._grouped._is_column(name) and not hasattr(self._pandas, name)


@method(Series, DataFrame)
def resample(
    table: Table, rule: Any, closed: Any = None, label: Any = None, on: Hashable = None
) -> Resampler:
    return Resampler(groupby(table, pd.Grouper(key=on, freq=rule, closed=closed, label=label)))


def _aggregation(name: str) -> Callable[..., Any]:
    def handler(resampled: Resampler, *args: Any, **keywords: Any) -> Any:
        grouped: GroupBy = resampled._grouped
        func = args[0] if args else keywords.get("func")
        if name == "agg" and isinstance(func, str) and func not in _AGGREGATIONS.split():
            raise refuse(f"{func!r} is not supported after resample on secret tables")
        return getattr(grouped, name)(*args, **keywords)

    return handler


# These have groupby's parameters, so its methods check them.
for _name in (*_AGGREGATIONS.split(), "agg"):
    setattr(Resampler, _name, _aggregation(_name))
