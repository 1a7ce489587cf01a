"""`glm` and `cox` against statsmodels, on made-up patients."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import cotally as mpc
from cotally.stats import hazards

WARDS = ["north", "east", "west"]
BIT = mpc.Int(0, 1)
COLUMNS = {
    "died": BIT,
    "visits": mpc.Int(0, 10**6),
    "days": mpc.Int(0, 4000),
    "cost": mpc.Real(0, 10**9, decimals=2),
    "trace": mpc.Real(0, 1000, decimals=9),
    "born": mpc.Int(1800, 2100, missing=True),
    "stage": mpc.Int(1, 3),
    "ward": mpc.Category(WARDS),
}
FAMILIES = {"gaussian": "Gaussian", "binomial": "Binomial", "poisson": "Poisson"}


def patients(count=150):
    rng = np.random.default_rng(5)
    z = rng.normal(size=(3, count))
    risk = 0.8 * z[0] - 0.5 * z[1] + 0.3 * z[2]
    return pd.DataFrame(
        {
            "died": (rng.logistic(size=count) < risk - 1).astype(int),
            "visits": rng.poisson(3 * np.exp(risk)),
            "days": np.minimum(rng.exponential(8 * np.exp(-risk)).astype(int), 20),
            "cost": np.round(5e7 + 1e7 * z[0], 2),
            "trace": np.round(5e-6 + 1e-6 * z[1], 9),
            "born": np.where(rng.random(count) < 0.1, np.nan, np.round(1960 + 9 * z[2])),
            "stage": rng.integers(1, 4, count),
            "ward": pd.Categorical(rng.choice(WARDS, count), WARDS),
        }
    )


ROWS = patients()


def program_of(function):
    @mpc.program(inputs={"t": mpc.Input(["a", "b"], mpc.Table(COLUMNS))})
    def job(t):
        return {"fit": function(t)}

    return job


def halves(rows):
    return {"t": {"a": rows[::2], "b": rows[1::2]}}


def glm_of(formula, rows, family):
    return smf.glm(formula, rows, family=getattr(sm.families, FAMILIES[family])()).fit(tol=1e-12)


def assert_fit(got, want, names=None):
    assert list(got.index) == list(names or want.params.index)
    np.testing.assert_allclose(got["coef"], want.params, rtol=5e-5)
    np.testing.assert_allclose(got["se"], want.bse, rtol=5e-5)
    np.testing.assert_allclose(np.log(got["p"]), np.log(want.pvalues), rtol=1e-4, atol=1e-4)


def rescaled(rows):
    """statsmodels itself loses the digits of columns whose scales differ so much."""
    return rows.assign(cost=rows["cost"] / 1e7, trace=rows["trace"] * 1e6)


def in_those_units(fit):
    factors = [{"cost": 1e7, "trace": 1e-6}.get(name, 1) for name in fit.index]
    return fit.assign(coef=fit["coef"] * factors, se=fit["se"] * factors)


@pytest.mark.parametrize(
    ("family", "formula"),
    [
        ("gaussian", "days ~ cost + trace + born + np.log(visits + 1)"),
        ("binomial", "died ~ cost + trace + born + ward"),
        ("poisson", "visits ~ 0 + C(stage) + cost + trace + born"),
    ],
)
def test_columns_of_very_different_scales_with_hidden_rows(family, formula):
    job = program_of(lambda t: mpc.stats.glm(formula, t[t.days > 0], family, max_steps=7))
    want = glm_of(formula, rescaled(ROWS[ROWS.days > 0]), family)
    assert_fit(in_those_units(job.simulate(halves(ROWS))["fit"]), want)
    assert_fit(in_those_units(job(t=ROWS)["fit"]), want)


def test_cox_with_ties_and_hidden_rows():
    names, rows = ["cost", "trace", "born"], rescaled(ROWS[ROWS.stage > 1].dropna())
    want = sm.PHReg(rows.days, rows[names] - rows[names].mean(), rows.died, ties="efron").fit()
    options = {"duration": "days", "event": "died", "max_steps": 6}
    job = program_of(lambda t: mpc.stats.cox(" + ".join(names), t[t.stage > 1], **options))
    assert_fit(in_those_units(job.simulate(halves(ROWS))["fit"]), want, names)
    assert_fit(in_those_units(job(t=ROWS)["fit"]), want, names)


@pytest.mark.parametrize(
    "fit",
    [
        lambda t: mpc.stats.cox("born", t, duration="days", event="died", max_steps=1),
        lambda t: mpc.stats.glm("visits ~ 1", t, "poisson", max_steps=1),
    ],
    ids=["cox", "poisson"],
)
def test_a_fit_of_few_rows_is_an_aggregate(fit):
    assert program_of(fit).plan({"t": 20}).to_dict()["warnings"] == []


def test_the_sums_of_cox_tell_nothing_of_rows_that_are_out_of_order():
    def sums(t):
        x, risks = t[["stage"]].to_numpy(), t["died"].to_numpy() * 0 + 2**36
        return np.hstack([np.ravel(each) for each in hazards._efron(t.days, t.died, x, risks)])

    rows = ROWS[:6].assign(days=[9, 7, 7, 3, 2, 1], died=[1, 0, 1, 1, 1, 1])
    assert sums(rows).all()
    assert not sums(rows.assign(died=[1, 1, 0, 1, 1, 1])).any()
    assert not sums(rows.assign(days=np.nan)).any()
    assert not program_of(sums).simulate(halves(rows))["fit"].any()


def test_steps_that_overshoot_do_not_go_round_in_a_circle():
    rows = pd.DataFrame({"t": np.arange(25), "e": 1, "rare": np.isin(range(25), [0, 2, 3]) * 1})
    got = mpc.stats.cox("rare", rows, duration="t", event="e")
    assert_fit(got, sm.PHReg(rows.t, rows[["rare"]]).fit(start_params=[3.0]), ["rare"])


def test_a_term_that_rounding_has_worn_away_gives_no_number():
    job = program_of(
        lambda t: [mpc.stats.glm(x, t) for x in ("days ~ I(trace**1.5)", "I(trace**2) ~ 1")]
    )
    assert all(fit.isna().all(axis=None) for fit in job.simulate(halves(ROWS))["fit"])


@pytest.mark.parametrize(
    ("fit", "words"),
    [
        (lambda t: mpc.stats.glm("days ~ C(stage / 2)", t), "must be whole numbers"),
        (lambda t: mpc.stats.cox("born", t, duration=t.days, event=t.died), "names of columns"),
        (lambda t: mpc.stats.cox("born", t, duration="days", event="ward"), "must be booleans"),
    ],
)
def test_refused_columns(fit, words):
    with pytest.raises(mpc.ProgramError, match=words):
        program_of(fit).plan({"t": 9})


def test_a_study_serves_other_sizes_and_gives_no_number_for_a_bad_fit(tmp_path):
    formula = "died ~ days + C(stage)"
    program_of(lambda t: mpc.stats.glm(formula, t)).save(tmp_path / "fit.study")
    study = mpc.load(tmp_path / "fit.study")
    rows = ROWS[ROWS.stage < 3][:100]
    got = study.simulate(halves(rows))["fit"]
    assert_fit(got.drop("C(stage)[T.3]"), glm_of(formula, rows, "gaussian"))
    assert got.loc["C(stage)[T.3]"].isna().all()
    assert study.simulate(halves(rows.assign(days=rows.stage)))["fit"].isna().all(axis=None)


@pytest.mark.parametrize("reveal_steps", [False, True])
def test_what_a_fit_discloses(reveal_steps):
    job = program_of(
        lambda t: mpc.stats.glm("died ~ days", t, "binomial", reveal_steps, max_steps=2)
    )
    plan = job.plan({"t": {"a": 20, "b": 20}}).to_dict()
    listed = [each["what"].partition(",")[0] for each in plan["disclosures"]]
    steps = ["2 values that the program reveals in each step of a loop"] * reveal_steps
    assert listed == [*steps, "how many of at most 2 steps a loop takes"]
    assert (plan["checks"], plan["warnings"]) == ([], [])


@pytest.mark.parametrize(
    "formula",
    [
        "days ~ ward * stage",
        "days ~ 0 + ward:C(stage)",
        "days ~ C(ward, Treatment('west')) + born + I((born - 1960) ** 2)",
        "np.sqrt(days) ~ (Q('stage') + I(visits > 2) + died) ** 2 - 1",
        "days ~ ward / np.clip(visits, 1, 5)",
        "days ~ 1",
    ],
)
def test_terms_are_those_of_statsmodels(formula):
    assert_fit(mpc.stats.glm(formula, ROWS), glm_of(formula, ROWS, "gaussian"))


@pytest.mark.parametrize("max_steps", [15, 200])
@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("I(days > 5) ~ days", "binomial"),
        ("I(died * (stage > 1)) ~ C(stage) + days", "binomial"),
        ("I(visits * (stage > 1)) ~ C(stage)", "poisson"),
        ("I(died * 0) ~ days", "binomial"),
        ("died ~ days + I(2 * days + 1)", "binomial"),
        ("died ~ days + I(2 * days + 1)", "gaussian"),
        ("died ~ np.log(days)", "binomial"),
        ("I(died * 2) ~ days", "binomial"),
        ("I(visits - 1) ~ days", "poisson"),
        ("I(visits * 1e9) ~ days", "poisson"),
        ("stage + I(stage * 3)", "cox"),
        ("I(stage == 1) + I(stage != 1)", "cox"),
        ("I(died * (days < 3))", "cox"),
        ("I(-days)", "cox"),
    ],
)
def test_a_fit_that_has_no_answer_gives_none(formula, family, max_steps):
    rows = ROWS.assign(days=ROWS.days + np.arange(150) / 150 * (family == "cox"))
    if family == "cox":
        fit = mpc.stats.cox(formula, rows, duration="days", event="died", max_steps=max_steps)
    else:
        fit = mpc.stats.glm(formula, rows, family, max_steps=max_steps)
    assert fit.isna().all(axis=None)


def test_a_fit_that_has_not_converged_gives_no_answer():
    assert mpc.stats.glm("died ~ cost", ROWS, "binomial", max_steps=2).isna().all(axis=None)


def test_rare_events_and_a_strong_effect_in_a_small_group():
    rng = np.random.default_rng(2)
    rows = pd.DataFrame({"exposed": np.arange(20_000) < 12, "x": rng.normal(size=20_000)})
    rows["exposed"], rate = rows.exposed * 1, np.where(rows.exposed, 0.7, 0.002)
    rows = rows.assign(y=(rng.random(20_000) < rate) * 1, t=rng.exponential(1 / rate))
    for family in ("binomial", "poisson"):
        formula = "y ~ exposed + x"
        got, want = mpc.stats.glm(formula, rows, family), glm_of(formula, rows, family)
        np.testing.assert_allclose(got[["coef", "se"]].T, [want.params, want.bse], rtol=5e-5)
    rows = rows[:300].assign(y=1)
    got = mpc.stats.cox("exposed + x", rows, duration="t", event="y")
    with warnings.catch_warnings(action="ignore"):
        model = sm.PHReg(rows.t, rows[["exposed", "x"]], ties="efron")
        assert_fit(got, model.fit(start_params=got["coef"].round()), ["exposed", "x"])


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("died ~ I(__import__('os').getpid() + days)", "cannot hold"),
        ("died ~ days.to_csv('written.csv')", "must be an expression"),
        ("died ~ np.save(days)", "cannot hold"),
        ("died ~ I([x for x in days])", "has no column"),
        ("died ~ I(days.values)", "cannot hold"),
        ("died ~ I(days + 9**9**9)", "cannot be worked out"),
        ("died ~ I(days == 'a' * 10**9)", "can only be compared"),
        ("died ~ " + "*".join(f"x{n}" for n in range(40)), "too many terms"),
        ("died ~ C(cost)", "over 60 levels"),
        ("died ~ C(ward, Treatment('south'))", "has no level 'south'"),
        ("died ~ (days", "cannot be read"),
        ("days", "must have the form"),
        ("ward ~ days", "must be a number"),
    ],
)
def test_refused_formulas(formula, words):
    with pytest.raises(mpc.ProgramError, match=re.escape(words)):
        mpc.stats.glm(formula, ROWS)


def test_no_rows_give_no_fit():
    assert mpc.stats.glm("died ~ days", ROWS[:0], "binomial").isna().all(axis=None)
    assert mpc.stats.cox("stage", ROWS[:0], duration="days", event="died").isna().all(axis=None)
