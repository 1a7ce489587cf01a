"""Quantiles and the ends of a sort among many rows, which are found without sorting them all."""

import warnings
from itertools import pairwise

import numpy as np
import pytest
from compiler.harness import Given, array, instructions, lowered, value_of

import cotally as mpc
from cotally.lower.arrays.variables import Variable
from cotally.lower.core.ints import concatenate
from cotally.lower.numbers.values import Value
from cotally.lower.permutation import leading, ranks, runs
from cotally.lower.traced.lifting import lift
from cotally.lower.traced.secret import Secret

WIDE = mpc.Int(-(2**20), 2**20)


def secret(ints):
    return Secret(Variable(Value(ints, "int")))


def drawn(low, high, *shape, values=400):
    rng = np.random.default_rng([high % 1000, values, *shape])
    choices = np.array([low + (high - low) * k // (values - 1) for k in range(values)], object)
    return Given(mpc.Int(low, high), rng.choice(choices, shape))


def long_work(function, *shape, world="auto", **keywords):
    """The instructions that order all the rows."""
    found = instructions(
        lambda x: {"z": function(x)},
        "sort",
        "select",
        x=array(WIDE, *shape),
        world=world,
        **keywords,
    )
    return [each["op"] for each in found if each["rows"] == shape[-1]]


@pytest.mark.parametrize(
    ("low", "high", "rows", "values"),
    [(0, 1, 2, 2), (0, 7, 31, 8), (-3, 2, 32, 3), (0, 255, 64, 99), (5, 900, 1100, 700)],
)
def test_each_rank_has_its_key_and_the_next(low, high, rows, values, monkeypatch):
    monkeypatch.setattr(ranks, "_cheapest_way", lambda key, count: ranks._by_selection)
    places = np.unique(np.r_[0, 1, np.linspace(0, rows - 1, 5).astype(int), rows - 2])
    key = drawn(low, high, 2, rows, values=values)
    key.units[1, ::3] = low  # So that one batch has ties at its start.
    places = Given(mpc.Int(0, rows - 1), np.stack([places, places[::-1]]))

    @lowered
    def both(key, places):
        found = ranks.neighbours(lift(key).ints, lift(places).ints)
        return secret(concatenate(found, 0).reshape((2, *places.shape)))

    at, after = value_of(both, key, places, world="auto")
    ordered, is_last = np.sort(key.plain), places.plain == rows - 1
    assert at.tolist() == np.take_along_axis(ordered, places.plain, 1).tolist()
    following = np.take_along_axis(ordered, places.plain + 1 - is_last, 1)
    assert ((after == following) | (is_last & (after == high))).all()


@pytest.mark.parametrize(
    ("sizes", "length", "values"),
    [((20, 13), 2, 30), ((1, 40), 4, 3), ((16, 9, 24), 4, 50), ((8, 8, 3, 30), 2, 9)],
)
@pytest.mark.parametrize("are_apart", [False, True])
def test_a_window_of_sorted_runs_holds_each_rank(sizes, length, values, are_apart):
    key = drawn(-5, 90, sum(sizes), values=values)
    key = Given(key.type, np.sort(key.units)[::-1]) if are_apart else key
    places = Given(mpc.Int(0, sum(sizes) - 1), np.arange(sum(sizes)))

    @lowered
    def narrowed(key, places):
        parts = [lift(x).ints for x in np.split(key, np.cumsum(sizes)[:-1])]
        windows, within = runs.narrowed(parts, lift(places).ints, length)
        return secret(concatenate([within.reshape((within.size, 1)), windows], 1))

    got = [sorted(window)[at:][:2] for at, *window in value_of(narrowed, key, places).tolist()]
    assert got == [list(pair) for pair in pairwise([*sorted(key.units), 90])]


@pytest.mark.parametrize(("rows", "count"), [(3, 3), (9, 2), (50, 1), (103, 7), (400, 40)])
def test_the_first_rows_are_those_of_a_stable_sort(rows, count):
    keys = drawn(-4, 4, rows, values=3), drawn(0, 2**40, rows, values=4)
    numbers = Given(mpc.Int(0, rows), np.arange(rows))

    @lowered
    def first(a, b, x):
        return secret(leading.first_rows([lift(a).ints, lift(b).ints], count)(lift(x).ints))

    want = np.lexsort([key.plain for key in reversed(keys)])[:count]
    assert value_of(first, *keys, numbers).tolist() == want.tolist()


@pytest.mark.parametrize(
    ("function", "ops"),
    [
        (np.median, ["select"]),
        (lambda x: np.percentile(x, [0, 37, 100]), ["select"]),
        (lambda x: np.quantile(x, 0.3, method="higher") - np.median(x), ["select"]),
        (lambda x: np.nanmedian(np.where(x > 9, x, np.nan)), ["select"]),
        (lambda x: np.nanmedian(np.where(x > 2**20 - 1, np.nan, x) * np.nan), []),
        (lambda x: np.median(np.where(x > 9, x, -np.inf)), ["select"]),
        (lambda x: np.median(abs(x - np.median(x))), ["select", "select"]),
        (lambda x: np.partition(x, 300)[300], ["select"]),
        (lambda x: np.sort(x)[:4], []),
        (lambda x: np.sort(np.where(x > 9, x, np.nan))[-2:], []),
        (lambda x: np.sort(x) - np.median(x), ["sort"]),
        (lambda x: np.sort(x)[::7], ["sort"]),
        (lambda x: np.sort(x)[:4].sum() + np.sort(x).cumsum()[99], ["sort"]),
        (lambda x: np.stack([np.quantile(x, q / 20) for q in range(20)]), ["sort"]),
    ],
)
def test_numpy_gets_its_answer_the_cheapest_way(function, ops):
    x = drawn(WIDE.lo, WIDE.hi, 600)
    assert long_work(function, 600) == ops
    with warnings.catch_warnings(action="ignore"):
        np.testing.assert_allclose(value_of(function, x, world="auto"), function(x.plain))


def test_both_ends_of_a_sort():
    def ends(x):
        return np.sort(x)[[-1, 0, 2, -3, 0]]

    x = drawn(WIDE.lo, WIDE.hi, 6000, values=9000)
    assert long_work(ends, 6000, world="field") == []
    assert value_of(ends, x).tolist() == ends(x.plain).tolist()


def test_quantiles_along_an_axis():
    x = drawn(0, 5000, 520, 3)
    got = value_of(lambda x: np.quantile(x, [0.25, 0.5], axis=0), x, world="auto")
    assert got.tolist() == np.quantile(x.plain, [0.25, 0.5], axis=0).tolist()


def test_keys_whose_masks_wrap():
    x = drawn(0, 2**100, 512)
    got = value_of(lambda x: np.partition(x, 200)[200], x, world="auto", field=128)
    assert got == sorted(x.units)[200]


@pytest.mark.parametrize("keywords", [{"world": "field"}, {"security": 128}])
def test_without_the_boolean_domain_a_median_is_sorted(keywords):
    assert long_work(np.median, 600, **keywords) == ["sort"]
