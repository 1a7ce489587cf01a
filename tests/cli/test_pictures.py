"""Survival curves and forest plots."""

import numpy as np
import pandas as pd
import pytest

from cotally.cli.outputs.plots import as_image, draw

CURVE = pd.Series([0.5, 0.9, np.nan], pd.Index([20, 5, 30], name="time"), name="survival")
FIT = pd.DataFrame(
    {"coef": [40, -0.5, np.nan], "se": [1, 0.25, np.nan], "p": [0, 0.0455, np.nan]},
    ["Intercept", "$a<b$", "lost"],
)
SOURCE = """
import pandas as pd
import cotally as mpc

@mpc.program(inputs={"x": mpc.Input(["a", "b"], mpc.Int(0, 9))})
def job(x):
    curve = pd.Series([1 - x[0] / 20, 0.4], pd.Index([3, 8], name="time"), name="survival")
    return {
        "both": {"old": curve, "new": curve * curve},
        "columns": pd.DataFrame({"old": curve, "new": curve * curve}),
        "fit": pd.DataFrame({"coef": x, "se": x / 4, "p": x / 10}, ["age", "dose"]),
        "other": pd.DataFrame({"coef": x}),
    }
"""


def test_a_curve_steps_down_from_one():
    (line,) = draw("x", CURVE).axes[0].lines
    assert line.get_drawstyle() == "steps-post"
    np.testing.assert_array_equal(line.get_xydata(), [[0, 1], [5, 0.9], [20, 0.5], [30, np.nan]])


@pytest.mark.parametrize("collect", [dict, pd.DataFrame])
def test_several_curves_have_a_legend(collect):
    figure = draw("x", collect({"_a": CURVE, "$b$\x1b": CURVE / 2}))
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["_a", "$b$\\x1b"]
    assert [line.get_ydata()[1] for line in figure.axes[0].lines] == [0.9, 0.45]


def test_what_is_no_curve_gets_no_start_at_one():
    assert not draw("x", CURVE.rename_axis("deck")).axes[0].lines
    (line,) = draw("x", pd.DataFrame({"dead": 1 - CURVE.dropna()})).axes[0].lines
    assert line.get_xdata().tolist() == [5, 20]


def test_a_forest_plot():
    axes = draw("x", FIT).axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["$a<b$", "lost"]
    ends = axes.collections[0].get_segments()[0]
    np.testing.assert_allclose(ends, [[-0.99, 0], [-0.01, 0]], atol=1e-4)
    image = as_image(".svg", "x", FIT).decode()
    assert all(x in image for x in ("-0.5 (-0.99 to -0.01), p = 0.045", "missing", "$a&lt;b$"))


@pytest.mark.parametrize("empty", [CURVE[:0], CURVE * np.nan, FIT[:0], FIT * np.nan])
def test_nothing_to_show_is_still_a_picture(empty):
    assert as_image(".svg", "x", empty).startswith(b"<?xml")


def test_the_command_knows_them_before_the_run(shell):
    shell.write("job.py", SOURCE)
    command = ["simulate", "job.py", "--input=x@a=2", "--input=x@b=3"]
    assert "can draw both, columns or fit;" in shell.refusal(*command, "--plot=x.svg")
    shell.json(*command, *(f"--plot={name}={name}.svg" for name in ("both", "columns", "fit")))
    for name, word in {"both": "survival", "columns": "survival", "fit": "dose"}.items():
        assert word in (shell.folder / f"{name}.svg").read_text()
