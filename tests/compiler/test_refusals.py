"""Whatever cannot be done is refused, with the line and what to write instead."""

import math
import threading

import numpy as np
import pandas as pd
import pytest
from compiler.harness import Given, array, build, value_of
from numpy import array as imported_array

from cotally import check_range, to
from cotally.errors import ProgramError
from cotally.types import Element, Int


def assign(target, key, value):
    target[key] = value


REFUSED = [
    (lambda x: 1 if x[0] > 1 else 0, "np.where"),
    (lambda x: 1 if x[0] > 1000 else 0, "np.where"),
    (lambda x: x[0] and x[1], "&"),
    (lambda x: max(x), "np.maximum"),
    (lambda x: min(x[0], 3), "np.minimum"),
    (lambda x: sorted(x), "np.sort(x)"),
    (lambda x: int(x[0]), "astype"),
    (lambda x: float(x[0]), "astype"),
    (lambda x: math.sqrt(x[0]), "astype"),
    (lambda x: range(x[0]), "np.arange"),
    (lambda x: [1, 2][x[0]], "mpc.lookup"),
    (lambda x: [1, 2] * x[0], "np.array"),
    (lambda x: np.arange(9)[x], "mpc.lookup"),
    (lambda x: x[x[0]], "np.clip(i, 0, 2)"),
    (lambda x: x[: x[0]], "np.arange"),
    (lambda x: x[x > 0], "np.where"),
    (lambda x: assign(x, x > 0, [1, 2, 3]), "np.where"),
    (lambda x: assign(x, x > 0, 0.5), "astype"),
    (lambda x: assign(x > 0, 0, 2), "astype"),
    (lambda x: assign(x, 0, 0.5), "astype"),
    (lambda x: assign(np.zeros(3), 0, x[0]), "np.zeros_like"),
    (lambda x: np.zeros(3).__iadd__(x), "a = a + x"),
    (lambda x: 3 in x, ".any()"),
    (lambda x: x[0] in {1, 2}, "=="),
    (lambda x: f"{x[0]:.2f}", "return it"),
    (lambda x: x == "a", "not str"),
    (lambda x: x + None, "NoneType"),
    (lambda x: x + 1j, "complex"),
    (lambda x: (x + np.nan).astype(int), "np.nan_to_num"),
    (lambda x: assign(x, 0, np.nan), "astype"),
    (lambda x: x + np.ma.masked_equal([1, 2, 3], 2), "MaskedArray"),
    (lambda x: imported_array([x[0], x[1]]), "np.stack"),
    (lambda x: imported_array(x), "np.stack"),
    (lambda x: pd.Index(x), "plain array"),
    (lambda x: x * 10**400, "public number"),
    (lambda x: np.ones(3).dot(x), "np.dot"),
    (lambda x: np.unique(x), "np.unique"),
    (lambda x: np.sin(x), "np.sin"),
    (lambda x: np.linalg.trace(x[None]), "np.linalg.trace"),
    (lambda x: np.add.accumulate(x), "x.cumsum"),
    (lambda x: np.where(x), "np.where(condition, a, b)"),
    (lambda x: np.roll(x, x[0]), "must be public"),
    (lambda x: x.nonsense, ".nonsense"),
    (lambda x: (x * 9).sum(dtype=np.int8), "may not fit"),
    (lambda x: x.sum(0, np.int8), "by position"),
    (lambda x: x.max(where=x > 1), "initial="),
    (lambda x: np.take(x, [7], mode="wrap"), "takes only (a, indices, axis)"),
    (lambda x: np.pad(x, 1, "mean"), "np.concatenate"),
    (lambda x: np.digitize(x, [1, 5, 2]), "rising or falling"),
    (lambda x: np.searchsorted([5, 2], x), "rising order"),
    (lambda x: np.add(x, 1, out=x), "out="),
    (lambda x: x.ravel("K"), "'C' or 'F'"),
    (lambda x: x.astype(np.float32), "float32"),
    (lambda x: (x * 200).astype(np.int8), "may not fit"),
    (lambda x: x.astype(np.uint8), "wraps round"),
    (lambda x: np.where(x > 0, x, np.inf).astype(int), "may be infinite"),
    (lambda x: np.nan_to_num(1 / x), "posinf="),
    (lambda x: np.bincount(abs(x)), "minlength="),
    (lambda x: x.var(ddof=3), "divide by 0"),
    (lambda x: 1 << (x - 1), "can be negative"),
    (lambda x: (x > 1) - (x > 2), "astype"),
    (lambda x: -(x > 1), "~x"),
    (lambda x: x[:0].max(), "empty"),
    (lambda x: np.exp(x * 100).astype(int), "np.clip"),
    (lambda x: 2 ** (x * 10**9), "np.clip"),
    (lambda x: np.reciprocal(x), "1 / x"),
    (lambda x: x**10**9, "np.clip"),
    (lambda x: (x * 0 + 2) ** 10**9, "np.clip"),
    (lambda x: x + np.ones(4), "ValueError"),
    (lambda x: x @ x[:2], "(3,) and (2,)"),
    (lambda x: x[3], "out of bounds"),
    (lambda x: np.concatenate([x, x[None]]), "cannot join"),
    (lambda x: undefined, "NameError"),  # noqa: F821
    (lambda x: to("carol", x), "alice, bob"),
    (lambda x: x + to("bob", x), "whole output"),
    (lambda x: 1 if to("bob", x) else 0, "whole output"),
    (lambda x: check_range(x, 0, x[0]), "must be public"),
    (lambda x: check_range(x, 5, 4), "lo <= hi"),
]


@pytest.mark.parametrize(("expression", "advice"), REFUSED)
def test_refused_by_line(expression, advice):
    with pytest.raises(ProgramError) as caught:
        build(lambda x: {"y": expression(x)}, x=array(Int(0, 9), 3))
    line = expression.__code__.co_firstlineno
    if "assign" in expression.__code__.co_names:
        line = assign.__code__.co_firstlineno + 1
    assert str(caught.value).startswith(f"{__file__}:{line}: ")
    assert advice in str(caught.value)


@pytest.mark.parametrize(
    "expression",
    [
        *(abs, np.max, np.argmin, np.mean, np.sqrt, np.exp, np.log, np.tanh, np.log1p),
        *(lambda e: e < 1, lambda e: e // 2, lambda e: e * 0.5, lambda e: 1 / e, lambda e: e**0.5),
    ],
)
def test_elements_have_no_order_or_fractions(expression):
    with pytest.raises(ProgramError, match="field elements"):
        build(lambda e: {"y": expression(e)}, e=array(Element(), 3))


@pytest.mark.parametrize(
    ("program", "advice"),
    [
        (lambda x: x, "must return a dict"),
        (lambda x: None, "must return a dict"),
        (lambda x: {1: x}, "must be a string"),
        (lambda x: {"y": "text"}, "output 'y'"),
        (lambda x: {"y": {"z": "text"}}, "output 'y'"),
        (lambda x: {"y": [x, x[0], object()]}, "type object does not mix"),
        (lambda x: {"y": [to("bob", x)]}, "whole output"),
    ],
)
def test_what_a_program_must_return(program, advice):
    with pytest.raises(ProgramError, match=advice) as caught:
        build(program, x=array(Int(0, 9), 3))
    assert str(caught.value).count(f"{__file__}:{program.__code__.co_firstlineno}: ") == 1


def test_catching_a_refusal_does_not_hide_it():
    def program(x):
        try:
            return {"y": 1 if x > 0 else 2}
        except Exception:
            return {"y": 3}

    with pytest.raises(ProgramError, match="branch"):
        build(program, x=Int(0, 9))


def test_a_secret_does_not_outlive_its_trace():
    kept = []

    def program(x):
        kept.append(x)
        return {"y": kept[0]}

    build(program, x=Int(0, 9))
    with pytest.raises(ProgramError, match="another run"):
        build(program, x=Int(0, 9))
    with pytest.raises(ProgramError, match="only in its program"):
        kept[0] + 1


def test_numpy_is_restored_after_overlapping_traces():
    before = dict(vars(np))
    inside, finish, results = threading.Event(), threading.Event(), []

    def slow(x):
        inside.set()
        finish.wait(30)
        return np.array([x, x])

    thread = threading.Thread(target=lambda: results.append(value_of(slow, Given(Int(0, 9), 4))))
    thread.start()
    inside.wait(30)
    try:
        assert np.array([1, 2]).sum() == 3
        assert to("bob", 5) == 5
        with pytest.raises(ProgramError):
            build(lambda x: 1 / 0, x=Int(0, 9))
    finally:
        finish.set()
        thread.join()
    assert results[0].tolist() == [4, 4]
    assert all(getattr(np, name) is original for name, original in before.items())
