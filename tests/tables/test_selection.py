"""Quantiles and top rows of tables that are long enough not to be sorted."""

import json

import numpy as np
import pandas as pd
import pytest
from tables.staff import COLUMNS, assert_like_pandas, assert_same, function_of, program_of, staff

import cotally as mpc
from cotally import _engine

ROWS, POOLED_ROWS = 700, 9000
JOINED = 'both = df[["id", "age"]].merge(df[df.age > 30][["id", "bonus"]], on="id")'


@pytest.fixture
def listings(monkeypatch):
    found, code = [], _engine.Code
    monkeypatch.setattr(_engine, "Code", lambda *args: found.append(args[0]) or code(*args))
    return found


def count_long(listings, ops=("sort", "permute"), rows=ROWS):
    """Among the last program's joint instructions."""
    instructions = json.loads(listings[-1])["instructions"]
    return sum(each["op"] in ops and each["rows"] >= rows for each in instructions)


@pytest.mark.parametrize(
    "source",
    [
        "[df.pay.median(), df.hired.median()]",
        "df[df.age > 40].bonus.quantile([0, 0.1, 1])",
        "df[df.age > df.age].pay.median()",
        "df.bonus.describe()",
        'df[df.age > 30].groupby("gender").pay.quantile(0.9)',
        'df.groupby("level", observed=False).bonus.median()',
        'df.nlargest(6, "age")[["age", "pay", "level"]]',
        'df[df.age > 40].nsmallest(5, ["grade", "bonus"])[["hired", "bonus"]]',
        'df[df.pay < 10**9 + 5].nlargest(8, "bonus").age',
        'df.sort_values(["hired", "pay", "bonus", "left"], ascending=False).head(3).age',
        'df.sort_values("pay", kind="stable").tail(4).age',
        'df.sort_values("left", kind="stable", na_position="first").age.iloc[2]',
    ],
)
def test_pandas_answer_comes_without_a_sort(source, listings):
    assert_like_pandas(source, staff(ROWS))
    assert count_long(listings) == 0


def test_after_a_join_only_the_join_sorts(listings):
    assert_like_pandas(f"{JOINED}; both.bonus.sum()", staff(ROWS))
    joining = count_long(listings)
    assert_like_pandas(f"{JOINED}; both.bonus.median()", staff(ROWS))
    assert count_long(listings) <= joining
    assert_like_pandas(f'{JOINED}; both.nlargest(9, "age").bonus', staff(ROWS))
    assert count_long(listings) <= joining


def test_real_runs_send_the_same_whatever_the_filter_keeps():
    columns = {"x": mpc.Int(0, 100), "kept": mpc.Int(0, 1)}
    program = program_of("df[df.kept == 1].x.median()", columns=columns)
    x, sent = np.random.default_rng(2).integers(0, 101, 520), set()
    for kept in (x % 5 > 0, x > 100):
        table = pd.DataFrame({"x": x, "kept": kept.astype(int)})
        got = program.run({"df": {"north": table[:200], "south": table[200:]}}, protocol="mascot")
        assert_same(got["result"], program(table)["result"])
        sent.add((got.stats["bytes_sent"], got.stats["online_rounds"]))
    assert len(sent) == 1


def pooled(source):
    """A program on three owners' rows, their tables, and pandas' answer."""
    columns = {name: COLUMNS[name] for name in ("gender", "age", "pay", "bonus")}
    declared = mpc.Input(["a", "b", "c"], mpc.Table(columns))
    program = mpc.program(inputs={"df": declared})(function_of(source))
    table = staff(POOLED_ROWS)[list(columns)]
    tables = {"a": table[:5000], "b": table[5000:5002], "c": table[5002:]}
    return program, {"df": tables}, program(table)["result"]


@pytest.mark.parametrize(
    "source",
    [
        "df.bonus.quantile([0, 0.5, 1])",
        'df[df.age > 30].groupby("gender").pay.median()',
        "df[df.age > df.age].pay.median()",
        'df[df.age > 40].nlargest(5, "age")[["pay", "bonus"]]',
        'df.assign(gap=df.age - df.age.max()).nsmallest(4, "pay").gap',
        'df.sort_values("age", kind="stable").tail(4).pay',
    ],
)
def test_owners_order_their_own_rows(source, listings):
    program, tables, want = pooled(source)
    assert_same(program.simulate(tables)["result"], want)
    assert count_long(listings, ("sort", "permute", "select"), 2000) == 0


def test_a_real_run_of_three_owners():
    program, tables, want = pooled('[df.pay.median(), df.nlargest(3, "age").pay]')
    assert_same(program.run(tables, threads=2)["result"], want)
