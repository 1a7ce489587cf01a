"""Bands at secret edges, modes, and summaries by group."""

import pandas as pd
import pytest
from scipy import special
from tables.staff import (
    COLUMNS,
    assert_like_pandas,
    assert_same,
    function_of,
    refusal,
    simulated,
    staff,
)

import cotally as mpc

OLD = "d = df[df.age > 35]; "
GAPS = "df['k'] = df.grade.where(df.pay > 0); df['c'] = pd.cut(df.k, [0, 1, 3, 4, 9]); "
NOBODY = "d = df[df.age + df.grade == 19]; "

BANDS = [
    "pd.qcut(df.age, 4, labels=False)",
    "pd.qcut(df.bonus, 3, labels=['low', 'mid', 'high'], retbins=True)",
    OLD + "pd.qcut(d.pay, [0.1, 0.5, 0.75], labels=False)",
    OLD + "d.groupby(pd.qcut(d.bonus, 2, labels=['b', 'a'])).age.mean()",
    "pd.qcut(df.grade, 8, labels=False, duplicates='drop')",
    "pd.qcut(df.grade, [0, 0.01, 0.02, 1], labels=['all'], duplicates='drop')",
    "pd.qcut(df.grade * 0, 2, labels=False, duplicates='drop')",
    "pd.qcut(df.grade * 0, 1, labels=False)",
    "pd.qcut(df.left, 4, labels=False)",
    "pd.qcut(df.age / df.grade, 4, labels=False)",
    NOBODY + "pd.qcut(d.age, 2, labels=False, duplicates='drop')",
    "df.groupby('gender').age.transform(lambda x: pd.qcut(x, 2, labels=False))",
    "pd.cut(df.age, df.age.quantile([0, 0.5, 1]), labels=['young', 'old'])",
    "pd.cut(df.age, np.quantile(df.age, [0, 0.5, 1]), False, False)",
    "pd.cut(df.bonus, [-np.inf, df.bonus.mean(), 49, np.inf], labels=False, retbins=True)",
    "pd.cut(df.hired, [df.hired.min(), pd.Timestamp('2010-01-01'), df.hired.max()], labels=False)",
    *(
        f"g = df.grade; pd.cut(g, {edges}, {right}, False, False, 3, {lowest}, 'drop')"
        for edges in ("[g.min(), 1, 2, g.max(), 4]", "[g.min(), 1]", "[1, 1, 2, 4]")
        for right in (True, False)
        for lowest in (True, False)
    ),
    OLD + "pd.cut(d.bonus, 3, labels=False, retbins=True)",
    "pd.cut(df.grade, 3, right=False, labels=list('abc'), retbins=True)",
    "d = df[df.grade == 2]; [pd.cut(d.grade - k, 3, True, False, True) for k in (0, 2, 5)]",
    "pd.cut(df.age, [0, 30, 70], retbins=True, labels=False)",
]
MODES = [
    "[df[name].mode() for name in ('grade', 'age', 'pay', 'bonus', 'level', 'left')]",
    "[df[name].mode(dropna=False) for name in ('pay', 'level', 'left')]",
    "d = df.head(4); [d[name].mode(dropna=False) for name in ('bonus', 'level', 'left')]",
    OLD + "[d.gender.mode(), (d.age > 50).mode(), (d.age / d.grade).mode()]",
    OLD + "d[['gender', 'age', 'bonus', 'hired']].mode()",
    "df.mode(numeric_only=True).iloc[0]",
    NOBODY + "[d.age.mode(), d.pay.mode(), d[['age', 'level']].mode()]",
    "df.level.fillna(df.level.mode()[0])",
    "df.groupby('gender').grade.agg(lambda x: x.mode().iloc[0])",
]
BY_GROUP = [
    OLD + "d.groupby(KEYS).grade.idxmax()",
    "df.groupby('gender')[['grade', 'bonus', 'left']].idxmin()",
    OLD + "d.groupby('hired').age.idxmax()",
    "df.groupby(df.grade * 1000).agg(a=('pay', 'idxmin'), b=('age', 'idxmax'))",
    "(df.age / df.grade).groupby(df.level, dropna=False).idxmin()",
    "df.groupby(KEYS).age.mean().groupby(level=0).idxmax()",
    "df.groupby('hired').age.sum().to_frame().assign(k=lambda x: x.age > 40).groupby('k').idxmax()",
    NOBODY + "d.groupby('gender').age.idxmax()",
    OLD + "d.loc[d.groupby('level').age.idxmax(), ['gender', 'pay', 'left']]",
    "df.loc[df.groupby(df.age * 10).grade.idxmin()].bonus",
    OLD + "d.groupby('level').bonus.quantile([0.9, 0, 0.25, 1])",
    "df.groupby(KEYS, observed=False)[['age', 'left']].quantile([0.5])",
    "df.groupby('level').age.quantile([0.25, 0.75]).unstack()",
    OLD + "d.groupby(d.grade * 1000).age.quantile([0.1, 0.5])",
    NOBODY + "d.groupby('level').age.quantile([0.1, 0.5])",
    "df.groupby('gender', observed=False)['level'].value_counts(dropna=False).unstack().T",
    "df.groupby('gender', observed=False)[['age', 'bonus']].describe().round(1).T",
    OLD + "d.groupby('level')[['age', 'bonus', 'gender']].describe()",
    "df.groupby(KEYS, as_index=False)[['age', 'pay']].describe(percentiles=[0.1])",
    "df.groupby('level', observed=False)[['age', 'bonus']].describe().T",
    "df.groupby(df.grade * 1000)[['age', 'bonus']].describe()['bonus']",
    GAPS + OLD + "d.groupby('level').c.value_counts()",
    *(
        f"{GAPS}{OLD}d.groupby('level', dropna={keys}, observed={observed})[{name!r}]"
        f".value_counts(dropna={values}, normalize={share}).reset_index()"
        for keys, values in ((True, False), (False, False))
        for observed, name, share in ((True, "k", False), (True, "c", True), (False, "k", True))
    ),
]
SEARCHES = [
    OLD + "np.interp(d[['age', 'grade']].to_numpy(), [2, 50], [0, df.age.max()]).sum(axis=0)",
    OLD + "np.searchsorted([2, df.age.mean()], d[['age', 'grade']].to_numpy()).sum(axis=0)",
    OLD + "np.searchsorted(np.sort(df.age), d.age, side='right')",
    OLD + "d.age.sort_values().searchsorted([30, 50, 70])",
    "df.hired.sort_values().searchsorted(df.left)",
    OLD + "d.assign(y=np.interp(d.bonus, [-20, 0, 30], [1, df.age.max(), 3])).y",
    OLD + "s = d.sort_values('age', kind='stable'); np.interp(df.age, s.age, s.bonus, 1, 0)",
    "m = df.groupby('grade').age.mean().reset_index(); np.interp([0, 3, 9], m.grade, m.age)",
]


@pytest.mark.parametrize("source", BANDS + MODES + BY_GROUP + SEARCHES)
def test_like_pandas(source):
    assert_like_pandas(source)


@pytest.mark.parametrize(
    "source",
    [
        "pd.qcut(df.age, 2, labels=False, duplicates='drop')",
        "[df.pay.mode(), df.level.mode()]",
        "df.loc[df.groupby('gender').age.idxmax()].pay",
        "df.groupby('gender').age.quantile([0.5, 1])",
        "df.groupby('gender')[['age', 'pay']].describe().reset_index(drop=True)",
        "df.groupby('gender').grade.value_counts(dropna=False)",
    ],
)
@pytest.mark.parametrize("rows", [0, 1])
def test_hardly_any_rows(source, rows):
    assert_like_pandas(source, staff()[:rows])


def test_a_declared_category_is_counted_as_text_is():
    source = "df.groupby('gender', as_index=False)['level'].value_counts(dropna=False)"
    assert_like_pandas(source, like=f"df['level'] = df.level.astype(str); {source}")


def test_the_mode_of_text():
    table = pd.DataFrame({"town": ["York", "Ely", None, "York", "Bath", "Ely", None]})
    for source in ("df.town.mode()", "df.town.mode(dropna=False)"):
        assert_like_pandas(source, table, columns={"town": mpc.Text(9, missing=True)})


def test_scipy_keeps_a_series():
    def job(df):
        return {"y": special.erfc(df[df.age > 40].bonus / 20)}

    program = mpc.program({"df": mpc.Input("a", mpc.Table(COLUMNS))}, parties=["a", "b"])(job)
    assert_same(dict(program.simulate({"df": staff()})), job(staff()))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("pd.qcut(df.grade, 8, labels=False)", "edges of these bands repeat"),
        (NOBODY + "pd.qcut(d.age, 2, labels=False)", "no values"),
        ("pd.cut(df.age, [df.age.max(), 40], labels=False)", "rising order"),
        ("df.groupby('level').bonus.idxmax()", "one has none"),
        ("df.groupby('level', observed=False).age.idxmax()", "one has none"),
        (NOBODY + "d.age.mode().iloc[0]", "no such row"),
        (OLD + "d.loc[df.groupby('level').age.idxmin()].age", "filtered out"),
    ],
)
def test_the_run_stops_where_pandas_raises(source, words):
    with pytest.raises((ValueError, KeyError, IndexError)):
        function_of(source)(staff())
    with pytest.raises(mpc.InputError, match=words):
        simulated(source)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("pd.qcut(df.age, 4)", "labels=False"),
        ("pd.qcut(df.age, 10**9, labels=False)", "1,000 bands"),
        ("pd.qcut(df.age, 4, labels=['a'])", "one label fewer"),
        ("pd.qcut(df.age / df.bonus, 4, labels=False)", "infinite"),
        ("pd.qcut(df.age, 4, labels=False, retbins=True, duplicates='drop')", "how many edges"),
        ("pd.cut(df.age, df.age.max(), labels=False)", "must be public"),
        ("df.loc[df.groupby(df.age * 10).pay.idxmax().clip(7, 8)]", "index"),
        ("df.groupby('gender', dropna=False)['level'].value_counts()", "miscounts"),
        ("df.id.mode()", "no order"),
    ],
)
def test_refusals(source, words):
    assert words in refusal(source)
