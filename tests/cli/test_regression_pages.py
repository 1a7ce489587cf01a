"""The regression examples give statsmodels' figures, and their pages show them."""

import re
import shlex
import shutil

import pandas as pd
import pytest
import statsmodels.api as sm


@pytest.fixture
def data(shell, project):
    return shutil.copytree(project / "examples", shell.folder / "examples") / "data"


def follow(shell, project, model, fit):
    """Simulates the page's command, and checks its outputs and the page's table against `fit`."""
    page = (project / f"docs/{model}-regression.md").read_text()
    example = (project / f"examples/{model}_regression.py").read_text()
    program, command = re.findall(r"```(?:python|sh)\n(.*?)```", page, re.DOTALL)
    assert example.endswith(program)
    assert command in example
    outputs = shell.json("simulate", *shlex.split(command.replace("\\\n", " "))[2:])["outputs"]
    found = pd.DataFrame(outputs["fit"])
    assert found["coef"].tolist() == pytest.approx(fit.params.tolist(), rel=1e-5)
    assert found["se"].tolist() == pytest.approx(fit.bse.tolist(), rel=1e-5)
    for coefficient, error in zip(fit.params, fit.bse, strict=True):
        assert f"| {coefficient:.4f} | {error:.4f} |" in page


def test_linear_regression(shell, project, data):
    flats = pd.concat(map(pd.read_csv, data.glob("rents/*.csv")))
    fit = sm.OLS(flats["rent"], sm.add_constant(flats[["area", "built", "distance"]])).fit()
    follow(shell, project, "linear", fit)


def test_logistic_regression(shell, project, data):
    loans = pd.concat(map(pd.read_csv, data.glob("loans/*.csv")), axis=1)
    fit = sm.Logit(loans["defaulted"], sm.add_constant(loans[["income", "debt"]])).fit(disp=False)
    follow(shell, project, "logistic", fit)
