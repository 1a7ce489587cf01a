"""`mpc.Text` gives pandas' answers, and neither hidden rows nor a cheating owner upset them."""

import pandas as pd
import pytest
from tables.visits import assert_like_pandas, assert_same, program_of, refusal, visits

import cotally as mpc
from cotally.integers import pack, unpack
from cotally.options import Options
from cotally.study.declaration import Slot

ONE_EACH = "one = other[['home', 'cost']].drop_duplicates('home')"
SOURCES = f"""
df[["town", "home", "code"]]
[df.town == df.home, df.town != df.home, df.town < df.home, df.home >= df.code, df.code > df.town]
[[df.home == x, df.home <= x, x < df.town] for x in ("", "a", "a\\0", "Leeds", "Leeds" * 9, "東京")]
[df.town == df.kind, df.kind != df.home, df.town < df.kind.astype(str)]
[df.home.isin(x) for x in ([], ["a", None], ["a\\0", 7], WORDS[3:], [*WORDS[5:], np.nan, 1])]
[df.town.isin(other.home), df.code.isin(other.town), df.home.isin(other.kind)]
df.kind.isin(other.town)
df.query("town > 'Leeds' and code in ['a', '']").cost
[df.home.str.startswith(x) for x in ("", "a", "a\\0", "Leeds", ("Z", "Newcastle u"), "a" * 30)]
df.groupby("town").cost.agg(["sum", "size", "max", "median"])
df.groupby(["home", "code"], dropna=False).cost.sum()
df.groupby(["kind", "home"], as_index=False).cost.mean()
df.groupby("code").home.agg(["min", "max", "first", "last", "count", "nunique"])
df.groupby("kind").town.agg(["min", "max"])
[df.groupby("town").cost.transform("sum"), df.groupby("cost").town.transform("max")]
df.groupby("town").cost.sum().idxmax()
df.groupby("town").cost.sum().sort_index(ascending=False)
df.town.map(other.groupby("home").cost.sum())
[df.town.min(), df.home.max(), df.code.max(), df[df.cost > 9].town.min()]
df.home.value_counts()
df.home.value_counts(dropna=False).sort_index()
[df.town.nunique(), df.home.nunique(dropna=False), df.home.count()]
[df.home.drop_duplicates(), df.duplicated(["town", "code"], keep=False)]
df.sort_values(["home", "town"], ascending=[False, True])[["town", "home", "cost"]]
df.home.sort_values(na_position="first").head(9)
[df.town.rank(), df.home.rank(method="dense", ascending=False)]
{ONE_EACH}; df[["home", "town"]].merge(one, on="home")
{ONE_EACH}; df[["town"]].merge(one, "left", left_on="town", right_on="home")
{ONE_EACH}; df[["home", "cost"]].merge(one, "outer", on="home")
{ONE_EACH}; df[["code"]].merge(one.rename(columns={{"home": "code"}}), "right", on="code")
{ONE_EACH}; df[["kind"]].merge(one.rename(columns={{"home": "kind"}}), "outer", on="kind")
{ONE_EACH}; df[["kind"]].merge(one.rename(columns={{"home": "kind"}}), on="kind").sort_values("kind")
df[["town"]].merge(pd.DataFrame({{"town": ["Leeds", "a\\0", "b"], "n": [1, 2, 3]}}), "outer")
[df.home.fillna("nowhere at all, or not given"), df.home.fillna(df.code), df.home.dropna()]
[df.code.where(df.cost > 4, df.town), df.town.mask(df.cost > 4), df.code.where(df.cost > 4, "")]
[df.home.map({{"a": 1, "a\\0": 2}}), df.town.replace("Leeds", "York"), df.home.astype(str)]
df.town.astype(pd.CategoricalDtype(["a", "Leeds"])).cat.codes
pd.concat([df.code, other.home], ignore_index=True)
df.assign(x=np.where(df.cost > 4, df.town, "none")).groupby("x").size()
"""  # noqa: E501


@pytest.mark.parametrize("source", SOURCES.strip().splitlines())
def test_with_hidden_rows(source):
    assert_like_pandas(f"df = df[df.cost != 3]; {source}", max_rows=26)


@pytest.mark.parametrize("rows", [0, 1, 2, 70])
def test_any_number_of_rows(rows):
    source = f'{ONE_EACH}; df[["home"]].merge(one, "outer").groupby("home").cost.sum()'
    assert_like_pandas(source, visits(70)[:rows])


def test_the_longest_text_is_sorted():
    towns = ["x" * 499 + "b", "x" * 499 + "a", "x" * 499, "x" * 499 + "a"]
    table, columns = pd.DataFrame({"town": towns}), {"town": mpc.Text(500)}
    assert_like_pandas('df.groupby("town").size()', table, table, columns=columns)


def test_outside_a_table():
    word, words = mpc.Input("a", mpc.Text(7)), mpc.Input(["a", "b"], mpc.Text(12), None)

    @mpc.program(inputs={"word": word, "words": words})
    def job(word, words):
        return {"same": words == word, "word": word, "last": words[1:]}

    result = job.run({"word": "Zürich", "words": {"a": ["Zürich", ""], "b": ["Zürich\0"]}})
    assert_same([*result.values()], [[True, False, False], "Zürich", ["", "Zürich\0"]])


@pytest.mark.parametrize(
    "source",
    [
        "df.town + df.code",
        "df.town.sum()",
        "df.town == 7",
        "df.town == df.cost",
        "df.town < df.kind",
        "df.town.str.lower()",
        "df.town.astype(int)",
        "df.town.clip('a', 'b')",
        "df.town.where(df.cost > 1, 0)",
        "df.merge(other, left_on='town', right_on='day')",
        "pd.get_dummies(df.town)",
    ],
)
def test_what_is_not_supported_is_refused(source):
    assert "text" in refusal(source).lower()


def prepared(source, df, **keywords):
    job, arrays = program_of(source, **keywords)._prepare(
        {"df": df, "other": df}, Options.parse({})
    )
    return job, job.compiled.encode(lambda name, owner: arrays[Slot(name, owner)])


@pytest.mark.parametrize(
    "source",
    [
        'df[df.cost > 4][["town", "home", "rang", "sent"]]',
        'df[df.cost > 4].groupby("home").town.max()',
        "df[df.cost > 4].town.sort_values()",
        "df.town.where(df.cost > 4).dropna()",
        'df[df.cost > 4][["town"]].merge(other[other.cost > 4].town.drop_duplicates(), "outer")',
    ],
)
def test_hidden_rows_leave_no_trace(source):
    def opened(table):
        job, inputs = prepared(source, table)
        return [unpack(integers).tolist() for integers in job.compiled.code.simulate(inputs)]

    table, others = visits(), visits(seed=3).assign(cost=0)
    changed = pd.concat([others[:2], table[table.cost > 4], others[2:]])[: len(table)]
    assert opened(table) == opened(changed)


def test_the_plan_warns_of_returned_text():
    plan = str(program_of("df.town.drop_duplicates()").plan({"df": 5, "other": 5}))
    assert "text" in plan
    assert "is row-level" in plan


def forged(limbs):
    table = pd.DataFrame({"town": ["a"] * len(limbs)})
    job, inputs = prepared('df.groupby("town").size()', table, columns={"town": mpc.Text(3)})
    assert len(inputs) == 1
    return job, [pack(pd.Series(limbs).to_numpy())]


def test_bytes_that_are_not_text_pass_for_no_other_cell():
    a, after_padding, not_utf8, cut_short = 0x620000, 0x620063, 0x62FF00, 0x62C400
    job, inputs = forged([a, after_padding, not_utf8, cut_short, a])
    with pytest.warns(UserWarning, match="cheated"):
        sizes = job.compiled.decode(job.compiled.code.simulate(inputs))["result"]
    assert sizes.to_dict() == {"a": 2, "\ufffd620063": 1, "\ufffd62c400": 1, "\ufffd62ff00": 1}


@pytest.mark.parametrize("limb", [-1, 2**24])
def test_an_owner_cannot_exceed_the_bytes(limb, monkeypatch):
    job, inputs = forged([0x620000, limb])
    monkeypatch.setattr(job, "_packed", lambda arrays: inputs)
    with pytest.raises(mpc.Error, match="range"):
        job.run_in_memory({})
