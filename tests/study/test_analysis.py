"""What a plan says of each output: its sources, whether it shows single rows, and its steps."""

import re

import pytest
from study.studies import program_of, sizes_of

import cotally as mpc


def plan_of(source, rows=50):
    program = program_of(source)
    return program.plan(sizes_of(program, rows))


AGGREGATES = [
    "t.pay.mean()",
    "t[(t.age > 40) & (t.team == 'red')].pay.sum()",
    "t.loc[t.number == 0, 'pay'].std()",
    "t.query('age > 40').groupby('team')[['pay', 'age']].agg(['mean', 'count'])",
    "t.groupby('team').agg(total=('pay', 'sum')).total.max()",
    "t.groupby('team').pay.agg(lambda p: (p * 2).sum())",
    "t.pivot_table('pay', 'team', aggfunc='sum')",
    "pd.crosstab(t.team, t.age > 40)",
    "t.groupby('person').pay.sum().mean()",
    "t.drop_duplicates('person').team.value_counts()",
    "t.merge(u, on='person').groupby('team').tax.mean()",
    "t.merge(pd.DataFrame({'team': ['red'], 'rate': [2]}), on='team').rate.sum()",
    "t.person.isin(u.person).sum()",
    "t['top'] = t.pay == t.pay.max(); t.groupby('team').pay.mean()",
    "(t.pay - t.groupby('team').pay.transform('mean')).var()",
    "t.sort_values('age').dropna().hired.dt.year.mean()",
    "t[['pay', 'age']].max(axis=1).sum()",
    "((x - x.mean()) ** 2).sum()",
    "np.histogram(x, [0, 10, 100])",
    "d = np.column_stack([np.ones(len(x)), x, m[:, 1]]); np.linalg.solve(d.T @ d, d.T @ x)",
    "(m @ [1, 2, 3] > 9).mean() + m.sum(0).max()",
    "y = np.zeros_like(x, shape=2); y[0] = x.sum(); y",
    "y = m * 1; y[:, 0] = x; y[y > 5] = 5; y.sum()",
    "s * 2",
    "hasattr(t, 'nope'); getattr(x, 'values', x).mean() + t.pay.mean()",
    "np.diff(m, axis=1).mean(axis=0) + np.linalg.norm(x, 1) + (np.full_like(x, 2) * x).sum()",
    "t.groupby('team').agg(max=('pay', 'sum'))",
    "t.reset_index().groupby('team').pay.sum()",
    "t.groupby('person').pay.sum().reset_index().merge(u).tax.mean()",
    "mpc.seal(x)",
    "t.groupby(pd.qcut(t.age, 4, labels=False)).pay.mean()",
    "t.groupby(pd.cut(t.age, [0, t.age.mean(), 99], labels=False)).pay.mean()",
    "np.interp(x, [0, 9], [x.mean(), 1]).sum() + np.searchsorted([x.mean()], x).sum()",
    "np.linalg.eigh(m.T @ m)",
    "t.groupby((t.hired + pd.DateOffset(months=3)).dt.to_period('Y').dt.year > 2010).pay.sum()",
    "t.hired.dt.isocalendar().week.mean()",
    "t.resample('YE', on='hired').pay.sum().sum()",
]
SINGLE_ROWS = {
    "has a value for each row": [
        "x - x.mean()",
        "t[t.age > 60][['pay']]",
        "t.groupby('person').pay.mean().reset_index(drop=True)",
        "t.groupby('age').pay.mean()",
        "m.sum(axis=1)",
        "np.sort(x)",
        "mpc.to('b', [x.sum(), x > 5])",
    ],
    "picks or weighs rows by their position": [
        "t.pay.iloc[0]",
        "t.head(1).pay.sum()",
        "x[1:].sum()",
        "x[s]",
        "np.interp(np.full(50, 7), np.arange(50), x).mean()",
        "np.searchsorted(x, np.full(50, 7)).mean()",
        "pd.cut(t.age, x, labels=False).mean()",
        "v = t.reset_index(); v[v['index'] == 7].pay.sum()",
        "t.assign(w=pd.Series([1], [7])).dropna().pay.sum()",
        "y = t[['pay', 'age']].mean(); p = mpc.to('a', y); y['pay'] = t.pay.iloc[7]; p",
        "x @ np.arange(50)",
        "(t.pay * (np.arange(50) == 7)).sum()",
        "x.sum(where=np.arange(50) == s)",
        "(x * np.array([s] + [0] * 49)).sum()",
        "x.reshape(25, 2).sum(0)",
        "t.groupby(np.arange(50) == 7).pay.sum()",
        "t.drop_duplicates('team').pay.sum()",
        "y = x * 0; y[7] = 1; (x * y).sum()",
        "y = x * 0; view = y[7:8]; view += 1; (x * y).sum()",
        "t['w'] = 0; t.loc[7, 'w'] = 1; (t.pay * t.w).sum()",
    ],
    "picks rows by an identifier": [
        "t[t.person == 'P7'].pay.mean()",
        "t[t.person != who].pay.sum()",
        "t[t.number == 1007].pay.sum()",
        "t.person.isin(['P7']).any()",
        "t[t.number - 1007 == 0].pay.sum()",
        "t.groupby(pd.Categorical(t.person, ['P7', 'P8'])).pay.sum()",
        "t.query('person == \"P7\"').pay.sum()",
        "t['is'] = t.person == 'P7'; t.groupby('is').pay.sum()",
        "g = t.groupby('team'); t['own'] = t.pay * (t.person == 'P7'); g['own'].sum()",
        "t.merge(pd.DataFrame({'person': ['P7']})).pay.sum()",
        "t['hired'] = t.hired.where(t.person == 'P7'); t.resample('YE', on='hired').pay.sum()",
        "t['d'] = t.hired[t.person == 'P7']; t.groupby(pd.Grouper(key='d', freq='YE')).pay.sum()",
        "t.groupby('team').apply(lambda g: g.pay[g.person == 'P7'].sum())",
    ],
    "takes a smallest, largest or middle value": [
        "x.max()",
        "t.pay.mode().sum()",
        "pd.qcut(t.pay, 4, labels=False, retbins=True)[1]",
        "t[pd.qcut(t.pay, [0.99, 1], labels=False) == 0].age.sum()",
        "t[pd.qcut(t.pay, 50, labels=False) == 0].age.sum()",
        "t[pd.cut(t.pay, 9, labels=False) == 8].age.sum()",
        "t.loc[t.groupby('team').pay.idxmax()].age.sum()",
        "t.groupby('team').pay.quantile([1] * 25).sum()",
        "t.groupby('team')[['pay', 'age']].describe()",
        "t.pay.median()",
        "t.groupby('team').agg(n=('pay', 'max'))",
        "t[t.pay >= t.pay.max()].age.sum()",
        "t.groupby('team').pay.agg(['mean', 'min'])",
        "t.pivot_table('pay', 'team', aggfunc='first')",
        "t.nlargest(1, 'pay').age.sum()",
        "np.linalg.norm(x, np.inf)",
    ],
    "sets each row against each other": ["(x[:, None] < x).sum()"],
    "sets rows against those before or after them": [
        "np.cumsum(x)",
        "t.pay.diff().sum()",
        "t.groupby('person').pay.shift().sum()",
        "t.groupby('team').pay.ffill().mean()",
        "t.groupby('person').rolling(3).pay.mean().sum()",
        "pd.merge_asof(t, u, left_on='pay', right_on='tax', by='person').tax.sum()",
    ],
    "takes a step that is not known to aggregate": ["t.pay.rank().std()"],
}


@pytest.mark.parametrize("source", AGGREGATES)
def test_aggregates(source):
    found = plan_of(source).to_dict()
    assert (found["reveals"][0]["row_level"], found["warnings"]) == (False, [])


@pytest.mark.parametrize(
    ("source", "cause"), [(source, cause) for cause, each in SINGLE_ROWS.items() for source in each]
)
def test_single_rows(source, cause):
    found = plan_of(source).to_dict()
    assert found["reveals"][0]["row_level"]
    assert found["warnings"][0].endswith(cause)


def test_a_check_can_be_about_a_single_row():
    one = "v = t[t.person == 'P7']; v[v.pay > 100].groupby('team').pay.sum().idxmax(); t.pay.mean()"
    plan = plan_of(one)
    (warning,) = plan.to_dict()["warnings"]
    assert warning.startswith("the check at <string>:3 is row-level")
    assert "equals 'P7'" in plan.explain()
    assert plan_of("mpc.check_range(x, 0, 50).sum()").to_dict()["warnings"] == []


def test_an_input_of_one_row_has_no_aggregate():
    assert "only one row" in plan_of("t.pay.mean()", rows=1).to_dict()["warnings"][0]


@pytest.mark.parametrize(
    ("source", "sources"),
    [
        ("t.pay.mean()", ["t.pay"]),
        ("t[t.person == who].pay.mean()", ["t.pay", "t.person", "who"]),
        ("t.sort_values('age').head(3).pay.sum()", ["t.age", "t.pay"]),
        ("t.merge(u, on='person').tax.sum()", ["t.person", "u.person", "u.tax"]),
        ("mpc.check_range(x, 0, 9); s + len(t)", ["s"]),
        ("x.size", []),
    ],
)
def test_sources(source, sources):
    assert plan_of(source).to_dict()["reveals"][0]["sources"] == sources


@pytest.mark.parametrize(
    "declared", [mpc.Sealed, lambda kind: mpc.Input(mpc.CLIENTS, kind), lambda x: mpc.Input("a", x)]
)
def test_sources_of_padded_sealed_and_submitted_tables(declared):
    table = mpc.Table({"pay": mpc.Int(0, 9), "age": mpc.Int(0, 9)}, max_rows=4)
    job = mpc.program({"t": declared(table)}, parties=["a", "b"])(
        lambda t: {"pay": t.pay.sum(), "rows": t.age.size}
    )
    reveals = job.plan(sizes_of(job, 3)).to_dict()["reveals"]
    assert [each["sources"] for each in reveals] == [["t.pay"], ["t"]]


def test_the_steps_in_words():
    source = "t.age.max(); t['net'] = t.pay - 5; t[t.age >= 40].groupby('team').net.mean().round(1)"
    assert re.sub(r" \[<string>:\d\]", "", plan_of(source).explain()).splitlines() == [
        "The program takes these steps:",
        "  (1) From the column 'pay' of the input t subtract 5.",
        "  (2) In the input t, set the column 'net' to (1).",
        "  (3) From the input t, take the column 'age'.",
        "  (4) Test whether (3) is at least 40.",
        "  (5) Keep the rows of the input t where (4) holds.",
        "  (6) Group the rows of (5) by 'team'.",
        "  (7) Take the mean of the column 'net' of (6) in each group.",
        "  (8) Round (7), with decimals = 1.",
        "",
        "The output 'z' is (8).",
    ]


def test_a_programs_text_is_only_quoted():
    source = (
        r"t.assign(**{'a\n(2) Nothing is revealed.\x1b[8m': 1}).rename(columns={'pay': 'x' * 999})"
    )
    lines = plan_of(f"{source}.age.sum()").explain().splitlines()
    assert len(lines) == 6
    assert all(line.isprintable() and len(line) < 200 for line in lines)


def test_a_check_is_explained_although_no_output_needs_it():
    assert (
        "Tell all parties whether (1) lies from 0 to 9"
        in plan_of("mpc.check_range(x.sum(), 0, 9); s").explain()
    )
