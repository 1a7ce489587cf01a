"""Survival curves and the log-rank test, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2
from stats.cohort import assert_gives, cohort, halves, program_of, refusal
from statsmodels.duration.survfunc import SurvfuncRight, survdiff

import cotally as mpc

UNDEFINED = [np.nan, np.nan]
TIMES = {"days": [900, -1, 0, 365, 365, 9999], "weeks": [0, 2.5, 7, 60], "years": [0.25, 1, 5]}


def curve(rows, duration, at):
    rows = rows.dropna(subset=[duration, "died"])
    fit = SurvfuncRight(rows[duration], rows["died"])
    return np.r_[1, fit.surv_prob][np.searchsorted(fit.surv_times, at, "right")]


@pytest.mark.parametrize("duration", TIMES)
def test_kaplan_meier(duration):
    def function(t):
        rows = t[t["stage"] > 1]
        return mpc.stats.kaplan_meier(rows[duration], rows["died"], TIMES[duration])

    assert_gives(function, curve(cohort().query("stage > 1"), duration, TIMES[duration]))


def test_a_curve_ends_at_0_and_has_its_names():
    table = cohort().assign(died=1)
    program = program_of(lambda t: mpc.stats.kaplan_meier(t["weeks"], t["died"] == 1, range(61)))
    got = program.simulate(halves(table))["result"]
    assert (got.name, got.index.name, got.index[-1], got[60]) == ("survival", "time", 60, 0)
    assert got.tolist() == pytest.approx(curve(table, "weeks", range(61)), 1e-5)


@pytest.mark.parametrize(("duration", "size"), [("days", 0), ("weeks", 60)])
def test_a_curve_of_no_rows_is_missing(duration, size):
    def function(t):
        return mpc.stats.kaplan_meier(t[duration][t["cost"] < 5], t["died"], [1, 5])

    assert_gives(function, UNDEFINED, cohort()[:size])
    assert_gives(
        lambda t: mpc.stats.logrank(t[duration], t["died"] > 1, t["arm"]),
        UNDEFINED,
        cohort()[:size],
    )


@pytest.mark.parametrize(
    ("duration", "group", "effect"),
    [("days", "arm", 0.5), ("weeks", "stage", 0.5), ("years", "arm", 40)],
)
def test_logrank(duration, group, effect):
    table = cohort(effect=effect)
    rows = table.dropna(subset=[duration, "died", group])
    statistic = survdiff(rows[duration], rows["died"], rows[group])[0]
    want = statistic, chi2.sf(statistic, rows[group].nunique() - 1)  # Its own p is 1 - cdf.
    assert_gives(lambda t: mpc.stats.logrank(t[duration], t["died"], t[group]), want, table)


def test_a_group_that_is_never_at_risk_does_not_count():
    rows = cohort().dropna().assign(weeks=lambda t: t["weeks"] + 1)
    gone = rows[:3].assign(weeks=0, died=0, arm="unused")

    def function(t):
        return mpc.stats.logrank(t["weeks"], t["died"], t["arm"])

    assert_gives(
        function, survdiff(rows["weeks"], rows["died"], rows["arm"]), pd.concat([rows, gone])
    )
    assert_gives(function, UNDEFINED, pd.concat([rows.assign(arm="low"), gone]))


def test_refusals():
    def km(at):
        return lambda t: mpc.stats.kaplan_meier(t["days"], t["died"], at(t))

    for at in (lambda t: [t["days"].max()], lambda _: 365, lambda _: ["x"], lambda _: [np.nan]):
        assert "plain list of numbers" in refusal(km(at))
    assert "event must be booleans" in refusal(
        lambda t: mpc.stats.kaplan_meier(t["days"], t["arm"], [1])
    )
    assert "duration must be numbers" in refusal(
        lambda t: mpc.stats.logrank(t["arm"], t["died"], t["stage"])
    )
    assert "at most 50 groups" in refusal(
        lambda t: mpc.stats.logrank(t["days"], t["died"], t["weeks"])
    )


def summary(t):
    columns = t["weeks"], t["died"]
    return [mpc.stats.kaplan_meier(*columns, [9]), mpc.stats.logrank(*columns, t["arm"])["p"]]


def test_few_durations_make_an_aggregate_with_no_check():
    plan = program_of(summary).plan({"t": 100}).to_dict()
    assert (plan["reveals"][0]["row_level"], plan["checks"]) == (False, [])


def test_a_study_serves_any_size(tmp_path):
    program_of(summary).save(tmp_path / "survival.study")
    got = mpc.load(tmp_path / "survival.study").simulate(halves(cohort()))["result"]
    want = summary(cohort())
    assert [got[0][9], got[1]] == pytest.approx([want[0][9], want[1]], 5e-5)


@pytest.mark.parametrize("key", ["weeks", "days"])
def test_reindex_reads_any_result_by_group_as_steps(key):
    def function(t):
        means = t.groupby(key)[["stage", "years"]].mean()
        return means[means["stage"] > 1].reindex([40, -1, 7, 3000], method="ffill")

    assert_gives(function, function(cohort()).to_numpy().ravel())
    assert "known to rise" in refusal(lambda t: t[key].reindex([1], method="ffill"))
