"""Groups without rows are left out, the plan says what that shows, and nothing else leaks."""

import pandas as pd
import pytest
from tables.staff import (
    assert_like_pandas,
    assert_same,
    function_of,
    program_of,
    refusal,
    simulated,
    staff,
)
from tables.test_secrecy import opened

import cotally as mpc

SUMS = 'df.groupby("level").age.sum()'
GRID = "pd.crosstab(df.gender, df.level)"
MASKED = 'g = df.groupby("level"{}).age; g.mean().where(g.count() >= 99)'
ALL_LEVELS = staff().assign(level=lambda df: df.level.fillna("chief"))
NEED_ALL = [
    f"{SUMS}.to_numpy()[1:]",
    f"len({SUMS}) * df.age.sum()",
    f"{SUMS}.to_dict()",
    f"np.sort({SUMS})",
    f"{SUMS} * np.arange(4)",
    f"pd.Series({SUMS}.to_numpy(), {SUMS}.index)",
    f'{SUMS}["chief"]',
    f"{GRID}.to_numpy()[:, 0]",
    f'{GRID}["chief"]',
    f"{GRID}.sum(axis=1) * len({GRID}.columns)",
    '[part.age.sum() for _, part in df.groupby("level")]',
    'df.groupby("level").get_group("chief").age',
    'df.groupby("level", as_index=False).age.sum().loc[3, "age"]',
]


def plan_of(source):
    return program_of(source).plan({"df": 5})


@pytest.mark.parametrize("source", NEED_ALL)
def test_a_public_shape_is_checked(source):
    assert_like_pandas(source, ALL_LEVELS)
    with pytest.raises(mpc.InputError, match=r"job\.py:\d.*(observed=False|mask)"):
        simulated(source)
    plan = plan_of(source).to_dict()
    assert plan["checks"]
    assert any("row" in x["what"] for x in plan["disclosures"])


def test_the_check_stops_a_real_run():
    table = staff()[:6]
    with pytest.raises(mpc.InputError, match="every group"):
        program_of(f"{SUMS}.to_numpy()[0]").run({"df": {"north": table[:3], "south": table[3:]}})


@pytest.mark.parametrize(
    "source",
    [
        f"[{SUMS}.min(), {SUMS}.size, {SUMS}.get('chief', -1), {SUMS}.get('lead', -1)]",
        f"{SUMS}.reindex(LEVELS, fill_value=0).to_numpy()",
        f"{SUMS}.sort_values().tail(2)",
        f"x = {GRID}; x.div(x.sum(axis=1), axis=0).round(2).T",
        f"x = {GRID}; [x.mean(axis=1), x.min(), x.size, x.where(x > 2), x / x.sum()]",
        f"x = {GRID}; x['all'] = x.sum(axis=1); x.reset_index()",
        f"{GRID}.reindex(columns=LEVELS, fill_value=0).sum().to_numpy()",
        "pd.crosstab(df.gender, df.level, margins=True)",
        'df.pivot_table("bonus", "gender", "level")',
        'df.groupby("level", observed=False).age.sum().to_numpy()',
        "df = df.dropna(subset='level'); pd.crosstab(df.gender, df.level, dropna=False).to_numpy()",
        'df.groupby(["level", "grade"], observed=False).size()',
    ],
)
def test_other_work_needs_no_check(source):
    assert_like_pandas(source)
    assert plan_of(source).to_dict()["checks"] == []


@pytest.mark.parametrize(
    "source",
    [
        "df[df.age > 99].age.idxmax()",
        "df[df.age > 40].age.loc[df.age.idxmin()]",
        f'{SUMS} > df[df.level != "lead"].groupby("level").age.sum()',
    ],
)
def test_the_run_stops_where_pandas_raises(source):
    with pytest.raises((KeyError, ValueError)):
        function_of(source)(staff())
    with pytest.raises(mpc.InputError):
        simulated(source)


def test_a_function_cannot_fail_on_a_group_that_pandas_skips():
    assert_like_pandas('df.groupby("level").age.agg(lambda x: x.idxmax())')


@pytest.mark.parametrize(
    ("source", "shows"),
    [
        (MASKED.format(""), True),
        (MASKED.format("") + ".reindex(LEVELS, fill_value=0).to_numpy()", True),
        (f"x = {GRID}; x.where(x >= 5)", True),
        (MASKED.format(", observed=False"), False),
        ('df.age - df.groupby("level").age.transform("max")', False),
        ("df.level.nunique()", False),
    ],
)
def test_the_plan_says_that_empty_groups_show(source, shows):
    plan = plan_of(source)
    assert ("shows" in plan.to_dict()["reveals"][0]) == shows
    assert ("have no rows, even if small ones are masked" in str(plan)) == shows


def test_with_every_label_kept_an_empty_group_looks_like_a_small_one():
    kept, plain = MASKED.format(", observed=False"), MASKED.format("")
    assert opened(kept, staff()) == opened(kept, ALL_LEVELS)
    assert opened(plain, staff()) != opened(plain, ALL_LEVELS)


@pytest.mark.parametrize(
    "source",
    [
        # Chiefs are left out for having no pay in one table, and for not existing in the other.
        'df.pivot_table("pay", "gender", "level", "max")',
        'df.pivot_table("pay", "level", "gender", "max")',
        'x = df.pivot_table("pay", "gender", "level", "max"); x.fillna(df.age.sum())',
        'df.dropna(subset="pay").level.value_counts()',
    ],
)
def test_absent_rows_and_columns_leave_no_trace(source):
    table = staff().assign(pay=lambda df: df.pay.where(df.level.notna()))
    assert opened(source, table) == opened(source, table.assign(level=ALL_LEVELS.level))


def test_cells_beneath_an_absent_column_are_not_opened():
    source = f"{GRID} + df.age.sum()"
    total = int(staff().age.sum())
    assert [total, total] not in opened(source, staff())


@pytest.mark.parametrize("rows", [2, 70, 300])
def test_equal_counts_come_in_the_order_of_their_first_rows(rows):
    kinds = ["c"] * rows + ["b", "d", "a"] * (rows // 2)
    table = pd.DataFrame({"kind": kinds})
    columns = {"kind": mpc.Category(list("abcde"))}
    assert_same(
        simulated("df.kind.value_counts()", table, columns=columns), table.kind.value_counts()
    )


def test_the_plan_says_what_ties_show():
    assert "equal counts occurs first" in str(plan_of("df.level.value_counts()"))
    for source in ("df.level.value_counts(sort=False)", "pd.cut(df.age, [0, 99]).value_counts()"):
        assert "occurs first" not in str(plan_of(source))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('df.groupby("id").age.sum().head(1).sum()', "sort=False"),
        ('df.groupby(["id", "hired"]).age.sum().groupby("id").cumsum().sum()', "sort=False"),
        ('df.groupby("id").age.sum().nlargest(1).reset_index()', "sort=False"),
        ('df.merge(df, "outer", "id").age_x.cumsum()', "outer merge"),
        ("df.level.value_counts(sort=False).idxmax()", "sort_index"),
        ("df.level.value_counts(sort=False).to_numpy()", "sort_index"),
        ('df.groupby(["level", "hired"], observed=False).size()', "observed=True"),
        (f"x = {SUMS}; x[x > 9].to_numpy()[0]", "number of rows"),
    ],
)
def test_refusals(source, words):
    assert words in refusal(source)


@pytest.mark.parametrize("how", ["inner", "outer"])
def test_a_category_that_meets_text_in_a_merge_sorts_as_text(how):
    plain = 'pd.DataFrame({"level": ["senior", "boss", "lead", None], "rank": [1, 2, 3, 4]})'
    merged = f'df[["level", "age"]].merge({plain}, "{how}")'
    assert_like_pandas(f'x = {merged}; [x, x.groupby("level").age.sum()]')


@pytest.mark.parametrize(
    "source",
    [
        'df.groupby(["level", "k"], dropna=False).age.sum().unstack().sum()',
        'df.groupby(["level", "k"], dropna=False).age.sum().unstack(0).sum()',
        pytest.param(
            'df.groupby(["level", "k"], dropna=False, observed=False).age.sum().unstack().sum()',
            marks=pytest.mark.skipif(
                pd.__version__.startswith("3.0."), reason="pandas 3.0.1 lists the missing key twice"
            ),
        ),
        'df.groupby("grade").k.value_counts(dropna=False).unstack().T',
    ],
)
def test_unstack_puts_a_missing_key_where_pandas_does(source):
    assert_like_pandas(f'df["k"] = df.grade.where(df.age > 35); {source}')


def test_a_list_of_arrays_whose_length_is_secret_stays_a_list():
    source = 'x = df.groupby("level", observed={}).age.sum().to_numpy(); [x, 2 * x]'
    assert_like_pandas(source.format(True))
    assert type(simulated(source.format(True))) is list
    assert simulated(source.format(False)).shape == (2, 4)
