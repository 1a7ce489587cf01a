"""From categories to columns of bits."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import concatenate, constant
from cotally.lower.relational.algorithms import grouping
from cotally.lower.relational.cells import categories
from cotally.lower.relational.cells.columns import flags
from cotally.lower.relational.cells.rows import require_groups
from cotally.lower.relational.methods.labels import converted
from cotally.lower.relational.tables import optional
from cotally.lower.relational.tables.frames import DataFrame, Series, as_table, by_name
from cotally.lower.relational.tables.registry import function


@function()
def get_dummies(
    data: Any,
    prefix: Any = None,
    prefix_sep: str = "_",
    dummy_na: bool = False,
    columns: Any = None,
    drop_first: bool = False,
    dtype: Any = None,
) -> DataFrame:
    table = as_table(data)
    if columns is None:
        is_text = {
            name: x.kind in ("category", "text", "key") for name, x in table._columns.items()
        }
        columns = [name for name in is_text if is_text[name] or isinstance(table, Series)]
    if isinstance(prefix, list):
        prefix = dict(zip(columns, prefix, strict=True))
    results = [(name, x) for name, x in table._columns.items() if name not in columns]
    exists = [constant(1, (len(results),))]
    for name in columns:
        column = table._column_named(name)
        if column.kind != "category":
            raise refuse(
                f"pd.get_dummies needs categories, not {column.noun}; "
                "write .astype(pd.CategoricalDtype([...])) first"
            )
        start = prefix[name] if isinstance(prefix, Mapping) else prefix
        start = name if start is None and isinstance(table, DataFrame) else start
        hot = categories.one_hot(column)
        dummies = [(label, hot.along(1, at)) for at, label in enumerate(column.labels)]
        complete = [name] * column.is_categorical
        groups = grouping.groups_of(table._rows, {name: column}, complete).rows
        dummies = [each for each in dummies if each[0] in groups.labels]  # type: ignore[operator]
        if drop_first and dummies:
            require_groups(groups.bits.along(0, 0), "drop_first")
        occurs = concatenate([groups.bits, constant(1, (int(dummy_na),))], 0)
        exists.append(occurs.along(0, range(occurs.size)[drop_first:]))
        for label, bits in (dummies + [(np.nan, column.value.gaps)] * dummy_na)[drop_first:]:
            title = label if start is None else f"{start}{prefix_sep}{label}"
            results.append((title, converted(flags(bits), dtype or bool)))
    return optional.marked(DataFrame(table._rows, by_name(results)), concatenate(exists, 0))
