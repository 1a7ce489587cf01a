"""A study compiles to the very code that its program does, at any size."""

import collections
import datetime
import random
import re
import runpy
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from study.studies import listing, program_of, same, saved, sizes_of, values_of
from tables import random_programs
from tables import staff as tables

import cotally as mpc
from cotally.study import literals

ROOT = Path(__file__).parents[2]
ADDER = "2 5\n2 1 1\n1 2\n\n2 1 0 1 3 XOR\n2 1 0 1 4 AND\n"


def words(plan):
    """Without the places, which differ between a program and its study."""
    return re.sub(r"(?m) \[[^ ]+:\d+\]$", "", plan.explain())


@pytest.mark.parametrize(
    "source",
    [
        "x.sum() / x.shape[0]",
        "(x - x.mean()).dot(x) / (x.size - 1) / np.sqrt(x.shape[0])",
        "m @ np.arange(m.shape[1])",
        "x.reshape(x.shape[0], 1).sum(0)",
        "t.pay.sum() / t.shape[0] + len(t.columns)",
        "y = x * 1; y[y > 50] = 0; y += 1; y.sum()",
        "[column.sum() for column in m.T]",
        "t.assign(old=lambda d: d.age > 40).groupby('old').pay.agg(lambda p: p.sum() + 1)",
        "t.team.map(lambda label: len(label)).sum()",
        "limit = 30; t.query('age > @limit and team == \"red\"').pay.sum()",
        "t.pipe(lambda d, _: d.pay.sum(), object())",
        "t.team.str.upper().str.startswith('R').sum() + t.hired.dt.floor('D').dt.year.sum()",
        "t.merge(pd.DataFrame({'team': ['red', 'blue'], 'rate': [0.5, 2]})).rate.sum()",
        "t.merge(u, on='person').tax.mean()",
        "t.team.str.replace('e.', lambda k: k[0] * 2, regex=True).str.len().sum()",
        "y = x.astype(np.longlong); z = y; z += 1; y.sum() * (z is y)",
        "pd.cut(t.age, [0, 40, np.inf]).value_counts(sort=False)",
        "(t.hired > pd.Timestamp('2015-06-01') - pd.Timedelta(days=3)).sum()",
        "np.histogram(x, [0, 50, 100])[0]",
    ],
)
def test_one_study_serves_any_rows(source, tmp_path):
    program = program_of(source)
    study = saved(program, tmp_path)
    for rows in (7, 300):
        assert listing(study, sizes_of(study, rows)) == listing(program, sizes_of(study, rows))
    assert same(study.simulate(values_of(study, 7))["z"], program(**values_of(study, 7))["z"])


@pytest.mark.parametrize(
    "source",
    [
        "x.sum() / len(x)",
        "x.sum() if x.shape[0] > 1000 else x.max()",
        "np.ones(x.shape[0]) @ x",
        "sum(x)",
        "t.index[-1] * t.pay.sum()",
        "t.pay.groupby(t.team).agg(lambda p: p.sum() * len(t))",
        "x @ np.arange(7)",
    ],
)
def test_a_function_that_uses_a_row_count_needs_its_size(source, tmp_path):
    program = program_of(source)
    with pytest.raises(mpc.ProgramError, match=r"(?s)<string>:\d.*--size NAME=ROWS"):
        program.save(tmp_path / "job.study")
    assert not (tmp_path / "job.study").exists()
    study = saved(program, tmp_path, sizes_of(program, 7))
    assert listing(study, None) == listing(program, sizes_of(program, 7))
    with pytest.raises(mpc.InputError, match=r"compiled for 7 rows of ., and not for 8"):
        study.simulate(values_of(study, 8))


@pytest.mark.parametrize(
    "source", ["x[:50].sum() / len(x[:50])", "x.sum() + (x[20] if fits(x) else 0)"]
)
def test_a_study_refuses_rows_at_which_its_function_would_have_done_otherwise(source, tmp_path):
    def fits(x):
        try:
            return x[1000] is None
        except IndexError:
            return True

    program = program_of(source)
    program.__wrapped__.__globals__["fits"] = fits
    study = saved(program, tmp_path)
    assert same(study.simulate(values_of(study, 60))["z"], program(**values_of(study, 60))["z"])
    with pytest.raises(mpc.ProgramError, match=r"job.study:\d: this step comes out otherwise"):
        study.plan({"x": 2000 if "fits" in source else 30})


def test_names_that_are_given_to_labels_in_place_are_kept(tmp_path):
    source = "c = pd.crosstab(t.team, t.age > 40, dropna=False); c.columns.name = 'old'; c"
    study = saved(program_of(source), tmp_path)
    assert study.simulate(values_of(study, 9))["z"].columns.name == "old"


def test_a_loop_over_an_array_sees_its_own_writes():
    def job(x):
        x = x * 1
        for at, value in enumerate(x[:-1]):
            x[at + 1] += value
        return {"z": x}

    program = mpc.program({"x": mpc.Input("a", mpc.Int(0, 9), (4,))}, parties=["a", "b"])(job)
    assert program.simulate({"x": [1, 2, 3, 4]})["z"].tolist() == [1, 3, 6, 10]


def test_a_large_constant_is_stored_once(tmp_path):
    saved(
        program_of("w = np.arange(3000.0).reshape(3, -1); sum(m @ w for _ in 'abcde')[0]"), tmp_path
    )
    assert 32_000 < (tmp_path / "job.study").stat().st_size < 36_000


def test_circuits_ciphers_and_private_outputs(tmp_path):
    inputs = {"key": mpc.Input("a", mpc.Bytes(16)), "bit": mpc.Input("b", mpc.Int(0, 1))}
    adder = mpc.Circuit(ADDER)

    @mpc.program(inputs, field=128)
    def job(key, bit):
        block = mpc.to_bytes(7, 16) ^ key
        return {
            "sum": adder(bit, 1) + adder(bit, bit),
            "block": mpc.to("a", mpc.crypto.aes(key, block)),
            "tag": mpc.crypto.mimc(mpc.from_bytes(key[:8]), 5),
        }

    values = {"key": bytes(range(16)), "bit": 1}
    got, want = saved(job, tmp_path).simulate(values), job(**values)
    assert {**got, **got.private["a"]} == want


# The hospitals' Cox model is slow to plan, and their guide's test compiles it to a study.
EXAMPLES = [path for path in sorted(ROOT.glob("examples/*.py")) if path.stem != "hospitals"]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_every_example(path, tmp_path):
    programs = [x for x in runpy.run_path(str(path)).values() if isinstance(x, mpc.Program)]
    for program in programs:
        sizes = sizes_of(program, 12)
        study = saved(program, tmp_path, sizes)
        plans = [each.plan(sizes) for each in (program, study)]
        own, replayed = (plan._job.compiled for plan in plans)
        # A sealed file's header says which file made it.
        assert own.code.digest == replayed.code.digest or plans[0]._job.seals
        assert words(plans[0]) == words(plans[1])
        assert [x.origins for x in own.reveals] == [x.origins for x in replayed.reveals]


def test_random_programs(tmp_path):
    compared = 0
    for seed in range(40):
        source = random_programs.source(random.Random(seed))
        program = tables.program_of(source, None, random_programs.COLUMNS)
        try:
            plan = program.plan({"df": 4})
        except mpc.Error:
            continue
        replayed = saved(program, tmp_path, {"df": 4}).plan()
        assert replayed._job.compiled.code.digest == plan._job.compiled.code.digest, source
        assert replayed.to_dict()["warnings"] or not plan.to_dict()["warnings"]
        assert words(replayed) == words(plan)
        compared += 1
    assert compared > 25


LONDON = ZoneInfo("Europe/London")
PLAIN = [
    *(None, True, -5, 2**300, 0.1, float("inf"), "é\0", b"\xff", Fraction(-2, 3), Decimal("1.50")),
    *(..., (1, [2]), {"a": (1,), 2: None}, {3, "x"}, slice(1, None, -2), range(2, 9), int, np.int8),
    *(datetime.date(2024, 2, 29), datetime.timedelta(-1, 5), re.compile("a+", re.I), np.sqrt),
    datetime.datetime(2024, 10, 27, 1, 30, fold=1, tzinfo=LONDON),
    *(np.float32(0.1), np.bool_(True), np.datetime64("2024-01-02"), np.dtype("int8")),
    *(np.eye(2, dtype=bool), np.arange(6).reshape(2, 3).T, np.array(["a", "bc"]), np.zeros((0, 2))),
    *(np.array([[1, None], ["a", (2,)]], object), np.array([1, 2], "m8[h]")),
    *(pd.NA, pd.NaT, pd.Timestamp("2024-07-01 12:00:00.000000001", tz=LONDON), pd.Timedelta("1ns")),
    *(pd.Period("2024Q2", "Q-MAR"), pd.period_range("2024-01", periods=2), pd.offsets.MonthEnd(0)),
    *(pd.Interval(0, 1.5, "left"), pd.offsets.Hour(2), pd.DateOffset(months=1), pd.Int64Dtype()),
    *(pd.CategoricalDtype(["b", "a"], True), pd.Categorical(["a", None]), pd.NamedAgg("a", "sum")),
    *(
        pd.RangeIndex(3, name="n"),
        pd.interval_range(0, 2),
        pd.Index([("a", 1)], tupleize_cols=False),
    ),
    pd.MultiIndex.from_product([["a"], [1, 2]], names=["x", None]),
    pd.Series(["a", None], [5, 5], name=("n", 1)),
    pd.DataFrame(
        {
            "text": pd.Series(["a", "b"], dtype=object),
            "whole": pd.array([1, None], "Int64"),
            "when": pd.date_range("2024-01-01", periods=2, tz=LONDON),
        }
    ).set_axis(["r", "r"]),
]


@pytest.mark.parametrize("value", PLAIN, ids=lambda value: type(value).__name__)
def test_a_plain_value_comes_back_as_it_was(value):
    operand = literals.encode(value, lambda _: None)
    found = literals.decode(operand, pytest.fail)
    assert type(found) is type(value)
    assert found == value if isinstance(value, set) else repr(found) == repr(value)
    assert literals.encode(found, lambda _: None) == operand


def test_a_mapping_keeps_its_default(tmp_path):
    program = program_of("t.team.map(rates).sum()")
    program.__wrapped__.__globals__["rates"] = collections.defaultdict(lambda: 5, red=1)
    assert saved(program, tmp_path).simulate(values_of(program, 3))["z"] == 11
