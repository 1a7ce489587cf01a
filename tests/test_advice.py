"""A refusal's advice works, and a page that it names has the answer."""

import ast
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.special
from compiler.harness import Given, value_of
from tables.staff import assert_like_pandas, refusal

import cotally as mpc
from cotally.lower.relational import interface
from cotally.lower.relational.methods import groupby
from cotally.lower.relational.tables.frames import Imitation
from cotally.lower.traced import advice, functions

ROOT = Path(__file__).parent.parent
PAGE = re.compile(r"[\w/-]*\w\.md\b(?:#[\w-]+)?")
TOWNS = {"town": mpc.Text(9), "n": mpc.Int(0, 9)}


def section(link):
    path, _, anchor = link.partition("#")
    parts = re.split(r"^#+ (.*)\n", (ROOT / path).read_text(), flags=re.M)
    titles = [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in parts[1::2]]
    return dict(zip(titles, parts[2::2], strict=True))[anchor]


def members(owner=Imitation):
    """Of every class that refuses by sending its user to the list."""
    own = {name for name in vars(owner) if not name.startswith("_")}
    return own.union(*map(members, owner.__subclasses__()))


TABLE_CALLS = members() | set(interface.registry.FUNCTIONS)
# By the file that names a page: a program that it refuses, and what the page must then offer.
POINTERS = {
    "traced/advice.py": [
        ("np.gcd(df.n.to_numpy(), 2)", functions.FUNCTIONS),
        ("df.n.to_numpy().byteswap()", ["sum", "reshape", "argsort", "searchsorted", "astype"]),
    ],
    "tables/advice.py": [("df.n.autocorr()", TABLE_CALLS), ("pd.factorize(df.n)", TABLE_CALLS)],
    "tables/frames.py": [
        ("np.sort(df[df.n > 1].n.to_numpy())", ["np.sort", "rows.sort_values"]),
        ("df[df.n > 1].n.to_numpy()[:10]", ["rows.head"]),
    ],
    "methods/each_group.py": [
        ("df.groupby('town').n.transform(lambda x: x + df.n)", members(groupby.SeriesGroupBy))
    ],
    "noise/stability.py": [
        ("mpc.noisy(df.n.max(), 1)", ["sum", "count", "groupby", "max_repeats"])
    ],
    "cells/arrays.py": [("np.roll(df.town.to_numpy(), 1)", ["shift", "sort_values", "nunique"])],
}


def pages_in(file):
    """Those in its text, but for docstrings."""
    nodes = list(ast.walk(ast.parse(file.read_text())))
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    texts = (x.value for x in nodes if isinstance(x, ast.Constant) and id(x) not in docstrings)
    return {page for text in texts if isinstance(text, str) for page in PAGE.findall(text)}


def test_every_page_that_a_message_names_is_checked_here():
    files = (x for x in (ROOT / "python").rglob("*.py") if ".md" in x.read_text())
    named = {(f"{x.parent.name}/{x.name}", page) for x in files for page in pages_in(x)}
    checked = set()
    for file, cases in POINTERS.items():
        for source, answers in cases:
            (link,) = PAGE.findall(refusal(source, columns=TOWNS))
            assert set(answers) <= set(re.findall(r"`\.?([\w.]+)[`(]", section(link))), source
            checked.add((file, link))
    assert named == checked, "give each a section, and a case in POINTERS"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("df.town.str.lower()", "it has only startswith"),
        ("pd.to_timedelta(df.n, unit='D').dt.year", "it has only "),
        ("df.n.to_numpy().flat", "x.ravel()"),
    ],
)
def test_no_page_is_named_that_would_list_the_refused_call(source, words):
    message = refusal(source, columns=TOWNS)
    assert words in message
    assert not PAGE.search(message)


def test_scipys_functions_are_not_called_numpys():
    with pytest.raises(mpc.ProgramError, match=r": gammaln is not .* erf, erfc and expit"):
        value_of(scipy.special.gammaln, Given(mpc.Int(1, 9), 2))


def test_no_advice_is_for_what_works():
    assert not advice.INSTEAD.keys() & functions.FUNCTIONS.keys()


@pytest.mark.parametrize(
    "call",
    [
        *(f"np.{name}(x)" for name in ("sinh", "cosh", "arctanh", "cbrt", "nanargmax")),
        *("np.trapezoid(y, x)", "np.correlate(x, w)", "np.linalg.pinv(a)"),
        *("scipy.special.logit(x)", "scipy.special.ndtr(x)"),
    ],
)
def test_the_advice_gives_numpys_answer(call):
    def evaluated(code, x):
        names = {"np": np, "pd": pd, "scipy": scipy, "w": np.array([1, 2])}
        return eval(code, names | {"x": x, "y": x * x, "a": x[:, None]})

    x = Given(mpc.Real(-1, 1, 2), [15, 90, 40])
    with pytest.raises(mpc.ProgramError) as caught:
        value_of(lambda x: evaluated(call, x), x)
    recipe = str(caught.value).partition("write ")[2]
    got = value_of(lambda x: evaluated(recipe, x), x)
    np.testing.assert_allclose(got, evaluated(call, x.plain), atol=1e-5)


@pytest.mark.parametrize(
    "call",
    [
        "x.is_unique",
        "x.hasnans",
        "df.melt(keys, names)",
    ],
)
def test_the_advice_gives_pandas_answer(call):
    names = "x = df.pay; keys = ['gender']; names = ['age', 'bonus']; "
    assert_like_pandas(names + refusal(names + call).partition("write ")[2], like=names + call)
