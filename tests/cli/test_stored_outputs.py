"""A service's stored outputs give the files and plots that the outputs themselves give."""

import json

import numpy as np
import pandas as pd
import pytest

from cotally.cli.outputs.formats import FORMATS
from cotally.cli.outputs.plots import draw
from cotally.cli.outputs.stored import restored, stored
from cotally.cli.outputs.terminal import spelt

TIMES = pd.to_datetime(["2024-03-31 00:00", "2024-03-31 00:00:00.000000001", None], format="mixed")
BANDS = pd.CategoricalIndex([2, None, 1], name="band")
CURVE = pd.Series([0.9, 0.5], pd.Index([1, 4], name="time"), name="survival")
VALUES = {
    "large": 2**200 + 1,
    "infinite": np.array([[np.inf, -np.inf], [np.nan, 0.1]]),
    "flags": np.array([True, False]),
    "wide": np.array([2**70, -1], object),
    "no axis": np.array(5),
    "bytes": b"a\0\0",
    "days": np.array(["2024-02-29", "NaT"], "M8[D]"),
    "masked": pd.Series([2**62 + 1, None], ["=a", "inf"], "Int64"),
    "numbered": pd.Series([1, 2], pd.CategoricalIndex([0, 1])),
    "repeated": pd.Series([1, 2], ["a", "a"], name=("x", 1)),
    "levels": pd.Series([1.0, 2, 3], pd.MultiIndex.from_arrays([BANDS, TIMES])),
    "zones": pd.DataFrame({"at": TIMES.tz_localize("Europe/Paris"), "gap": TIMES - TIMES[0]}),
    "columns": pd.DataFrame([[1, "x", None]], columns=pd.MultiIndex.from_arrays([[*"aab"], BANDS])),
    "intervals": pd.Series([3], pd.IntervalIndex.from_breaks([0, 5])),
    "no rows": pd.DataFrame({"a": np.array([], int)}),
    "no columns": pd.DataFrame(index=["a"]),
    "dict": {"a": np.int64(1), 2: 0.5},
}
DRAWN = {
    "histogram": np.histogram([1, 2, 7], [0, 5, 10]),
    "curves": {"a": CURVE, "b": CURVE / 2},
    "by day": pd.Series([1, 2], pd.to_datetime(["2024-01-01", "2024-02-01"])),
    "fit": pd.DataFrame({"coef": [1.0], "se": [0.5], "p": [0.04]}, ["age"]),
}


def again(value):
    return restored(json.loads(json.dumps(stored(value), allow_nan=False)))


@pytest.mark.parametrize("name", VALUES | DRAWN)
def test_the_same_files(name):
    value = (VALUES | DRAWN)[name]
    assert spelt(name, again(value)) == spelt(name, value)
    for suffix in (".csv", ".json"):
        assert FORMATS[suffix](name, again(value)) == FORMATS[suffix](name, value)


@pytest.mark.parametrize("name", DRAWN)
def test_the_same_plots(name):
    def marks(value):
        axes = draw(name, value).axes[0]
        lines = [(each.get_drawstyle(), each.get_xydata().tolist()) for each in axes.lines]
        return axes.get_xlabel(), lines, [each.get_bbox().bounds for each in axes.patches]

    assert marks(again(DRAWN[name])) == marks(DRAWN[name])
