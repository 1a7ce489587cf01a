"""A program's function runs without changing NumPy or pandas for anyone else."""

import importlib
import os
import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import cotally as mpc

X = {"x": mpc.Input(["a", "b"], mpc.Int(0, 9))}
MODULES = np, np.random, pd, os, random


def planned(function):
    return mpc.program(X)(function).plan()


def contents():
    return [{k: id(x) for k, x in vars(each).items() if k[0] != "_"} for each in MODULES]


def test_another_thread_sees_the_originals():
    class Own:
        def __array_function__(self, function, types, args, kwargs):
            return {np.sum: "mine"}[function]

    def look():
        assert np.sum(Own()) == "mine"
        for function in (np.stack, pd.concat, pd.Series, os.urandom):
            assert pickle.loads(pickle.dumps(function)) is function
        return [
            *map(id, (np.stack, pd.concat, np.random.laplace, random.random)),
            len(os.urandom(4)),
        ]

    def job(x):
        with ThreadPoolExecutor() as pool:
            assert pool.submit(look).result() == before
        assert all(old.items() <= now.items() for old, now in zip(held, contents(), strict=True))
        return {"z": np.max([x[0], x[1]])}

    before, held = look(), contents()
    planned(job)
    assert all(type(each) is type(sys) for each in MODULES)


def test_a_module_that_is_imported_meanwhile_keeps_no_stand_in(tmp_path, monkeypatch):
    source = "import numpy\nfrom pandas import concat\nfound = (lambda: numpy.stack)()\n"
    (tmp_path / "imported_late.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    planned(lambda x: {"z": importlib.import_module("imported_late") and x})
    module = sys.modules.pop("imported_late")
    assert (module.found, module.concat) == (np.stack, pd.concat)


def in_scipy(x):
    from scipy import stats

    return {"z": stats.ttest_1samp(x, 0)}


def in_statsmodels(x):
    from statsmodels.regression.linear_model import OLS

    return {"z": OLS(x, [1, 2]).fit()}


@pytest.mark.parametrize(
    ("function", "library"), [(in_scipy, "scipy"), (in_statsmodels, "statsmodels")]
)
def test_an_error_in_another_library_names_the_programs_line(function, library):
    line = function.__code__.co_firstlineno + 3
    with pytest.raises(mpc.ProgramError) as caught:
        planned(function)
    assert str(caught.value).startswith(f"{__file__}:{line}: ")
    assert f"{library} needs plain numbers" in str(caught.value)
    assert "np.stack" not in str(caught.value)
