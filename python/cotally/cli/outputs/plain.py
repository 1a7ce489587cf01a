"""An output as JSON's types. Integers stay exact, and a missing value becomes None."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cotally.cli.outputs.cells import as_json, as_label, cell_of, cells_of, is_pandas
from cotally.cli.outputs.sheets import distinct, index_columns, path_of


def plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "biu" or (value.dtype.kind == "f" and np.isfinite(value).all()):
            return value.tolist()
        return [*map(plain, value)] if value.ndim else plain(value[()])
    if isinstance(value, list | tuple):
        return [*map(plain, value)]
    if isinstance(value, Mapping):
        return dict(zip(distinct(map(as_label, value)), map(plain, value.values()), strict=True))
    if is_pandas(value, "Series"):
        return _by_label(value)
    if is_pandas(value, "DataFrame"):
        return _rows(value)
    return as_json(cell_of(value))


def _by_label(series: Any) -> Any:
    index = series.index
    levels = [map(as_label, cells_of(index.get_level_values(i))) for i in range(index.nlevels)]
    paths = [*zip(*levels, strict=True)]
    if len(set(paths)) < len(paths):  # An object would keep one value of each label.
        return _rows(series.to_frame("value" if series.name is None else series.name))
    return _nested(paths, cells_of(series))


def _rows(frame: Any) -> list[dict[str, Any]]:
    paths = [tuple(path_of(label)) for label in frame.columns]
    parents = {path[:end] for path in paths for end in range(1, len(path))}
    if len(set(paths)) < len(paths) or parents & set(paths):
        paths = [(name,) for name in distinct(map("_".join, paths))]
    labels = index_columns(frame.index, [*dict.fromkeys(path[0] for path in paths)])
    paths = [*((name,) for name in labels.header), *paths]
    columns = [*labels.columns, *(cells_of(column) for _, column in frame.items())]
    return [_nested(paths, row) for row in zip(*columns, strict=True)]


def _nested(paths: Sequence[tuple[str, ...]], cells: Sequence[Any]) -> dict[str, Any]:
    whole: dict[str, Any] = {}
    for path, cell in zip(paths, cells, strict=True):
        level = whole
        for parent in path[:-1]:
            level = level.setdefault(parent, {})
        level[path[-1]] = as_json(cell)
    return whole
