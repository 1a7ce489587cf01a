"""The guide's commands run, and its figures are those of pandas and statsmodels."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from cli.test_documented import commands_in
from statsmodels.duration.survfunc import SurvfuncRight, survdiff


@pytest.fixture
def page(shell, project):
    shutil.copytree(project / "examples", shell.folder / "examples")
    return (project / "docs/hospitals.md").read_text()


def patients(folder):
    forms = {"north": {}, "south": {"sep": ";", "decimal": ","}, "west": {}}
    dates = ["started", "last_seen"]
    rows = pd.concat(
        [pd.read_csv(folder / f"{x}.csv", parse_dates=dates, **form) for x, form in forms.items()],
        ignore_index=True,
    )
    return rows.assign(
        days=(rows["last_seen"] - rows["started"]).dt.days,
        died=(rows["status"] == "dead").astype(int),
        treatment=pd.Categorical(rows["treatment"], ["usual", "new"]),
    )


def test_the_results(shell, page):
    example = (shell.folder / "examples/hospitals.py").read_text()
    check, simulate, *_ = commands_in(page)
    assert example.endswith(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0])
    assert commands_in(example) == [simulate]
    assert "ok" in shell.text(*check)[0]
    got, rows = shell.json(*simulate)["outputs"], patients(shell.folder / "examples/data/hospitals")
    assert all((shell.folder / name).stat().st_size for name in ("survival.png", "cox.png"))

    baseline = rows.groupby("treatment")[["age", "bmi"]].describe().T
    written = pd.read_csv(shell.folder / "baseline.csv", index_col=[0, 1])
    np.testing.assert_allclose(written, baseline, atol=0.0501)
    for name in "count", "mean", "std":
        assert "| age, {} | {:.1f} | {:.1f} |".format(name, *baseline.loc["age", name]) in page

    fits = [SurvfuncRight(arm["days"], arm["died"]) for _, arm in rows.groupby("treatment")]
    for row in got["survival"]:
        want = [fit.surv_prob[fit.surv_times <= row["time"]][-1] for fit in fits]
        assert [row["usual"], row["new"]] == pytest.approx(want, abs=0.000501)
        assert "| {time} | {usual:.3f} | {new:.3f} |".format(**row) in page

    p = survdiff(rows["days"], rows["died"], rows["treatment"].astype(str))[1]
    assert got["logrank"]["p"] == pytest.approx(p, 1e-4)
    assert f"p = {p:.4f}" in page

    rows = rows.dropna(subset="smoker")
    fit = smf.phreg(
        "days ~ treatment + age + smoker", rows, status=rows["died"], ties="efron"
    ).fit()
    for row, *want in zip(got["cox"], fit.params, fit.bse, fit.pvalues, strict=True):
        assert [row["coef"], row["se"], row["p"]] == pytest.approx(want, abs=6e-5)
        assert "| `{index}` | {coef:.4f} | {se:.4f} | {p:.4f} |".format(**row) in page


def test_the_study_and_its_plan(shell, page):
    """With one Newton step, as the time to plan grows with their number."""
    example = shell.folder / "examples/hospitals.py"
    example.write_text(example.read_text().replace('event="died"', 'event="died", max_steps=1'))
    *_, compile, plan = commands_in(page)
    shell.text(*compile)
    reveals = shell.json(*plan)["reveals"]
    warned = [each["name"] for each in reveals if each["row_level"]]
    assert warned == ["baseline", "survival", "logrank"]
