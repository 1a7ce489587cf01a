"""The t-test, the chi-squared test and the area under the ROC curve, against SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from stats.cohort import assert_gives, cohort, halves, program_of, refusal

import cotally as mpc

UNDEFINED = [np.nan, np.nan]


def arms(t, column):
    return t[column][t["arm"] == "high"], t[column][t["arm"] == "placebo"]


@pytest.mark.parametrize(("column", "effect"), [("died", 0.5), ("trace", 0.5), ("cost", 20)])
def test_ttest(column, effect):
    table = cohort(effect=effect)
    a, b = (x.dropna() - table[column].min() for x in arms(table, column))
    want = stats.ttest_ind(a, b, equal_var=False)[:2]
    assert_gives(lambda t: mpc.stats.ttest(*arms(t, column)), want, table)


def test_ttest_needs_two_values_and_some_spread():
    assert_gives(lambda t: mpc.stats.ttest(t["cost"], t["cost"].head(1)), UNDEFINED)
    assert_gives(
        lambda t: mpc.stats.ttest(*arms(t, "stage")), UNDEFINED, cohort().query("stage != 2")
    )


@pytest.mark.parametrize(("x", "y"), [("arm", "died"), ("stage", "arm"), ("weeks", "stage")])
def test_chi2(x, y):
    table = cohort()
    want = stats.chi2_contingency(pd.crosstab(table[x], table[y]), correction=False)[:2]
    assert_gives(lambda t: mpc.stats.chi2(t[x], t[y]), want, max_rows=35)


def test_chi2_needs_two_labels_in_each_column():
    assert_gives(lambda t: mpc.stats.chi2(t["arm"], t["died"][t["died"] == 1]), UNDEFINED)
    assert_gives(lambda t: mpc.stats.chi2(t["arm"], t["died"]), UNDEFINED, cohort()[:0])


@pytest.mark.parametrize("score", ["stage", "trace", "cost"])
def test_auc(score):
    rows = cohort().dropna(subset=["died", score])
    cases, controls = (rows[score][rows["died"] == x] for x in (1, 0))
    want = stats.mannwhitneyu(cases, controls).statistic / len(cases) / len(controls)
    assert_gives(lambda t: mpc.stats.auc(t["died"], t[score]), [want])


def test_auc_needs_both_labels():
    assert_gives(lambda t: mpc.stats.auc(t["died"][t["died"] == 1], t["cost"]), [np.nan])


def test_a_label_that_is_not_0_or_1_stops_the_run():
    with pytest.raises(mpc.InputError, match="not within 0 to 1"):
        program_of(lambda t: mpc.stats.auc(t["stage"], t["cost"])).simulate(halves(cohort()))


def test_arrays_work_as_columns_do():
    def job(x, y):
        return {
            "z": [mpc.stats.ttest(x, y)["p"], mpc.stats.chi2(x, y)["p"], mpc.stats.auc(x > 1, y)]
        }

    given = {"x": np.array([0, 1, 2, 2, 0, 1]), "y": np.array([1, 0, 2, 1, 1, 2])}
    inputs = {name: mpc.Input(name, mpc.Int(0, 2), (6,)) for name in given}
    assert mpc.program(inputs=inputs)(job).simulate(given)["z"] == pytest.approx(
        job(**given)["z"], 1e-5
    )


def test_refusals():
    assert "mpc.Category" in refusal(lambda t: mpc.stats.chi2(t["days"], t["arm"]))
    assert "label must be booleans" in refusal(lambda t: mpc.stats.auc(t["arm"], t["days"]))


@pytest.mark.parametrize(
    ("function", "row_level"),
    [
        (lambda t: mpc.stats.ttest(*arms(t, "days")), False),
        (lambda t: mpc.stats.chi2(t["arm"], t["died"]), False),
        (lambda t: mpc.stats.auc(t["died"], t["years"]), False),
        (lambda t: mpc.stats.auc(t["cost"] == 7, t["years"]), True),
        (lambda t: t["days"].rank()[t["died"] == 1], True),
        (lambda t: (ranks := t["days"].rank())[ranks == 1].sum(), True),
        (lambda t: t["cost"][t["days"].rank() == 1].sum(), True),
    ],
)
def test_the_row_level_mark(function, row_level):
    plan = program_of(function).plan({"t": 40}).to_dict()
    assert (plan["reveals"][0]["row_level"], plan["checks"]) == (row_level, [])
