"""Whatever needs a sort, other than a merge, gives pandas' answer."""

import pytest
from tables.linked import assert_like_pandas, program_of, tables

import cotally as mpc

ALL = '["count", "size", "sum", "mean", "std", "min", "max", "median"]'
BY_TOWN = 'groupby("town", observed=False)'

GROUPS = f"""
df.groupby("number").cost.agg({ALL})
df.groupby(["town", "day"], observed=True).agg(n=("id", "nunique"), top=("cost", "max"))
df.groupby(["day", "stars"], dropna=False, as_index=False).size()
df.groupby("day").cost.quantile(0.3)
df.groupby("number")[["cost", "day"]].last()
df.groupby("number").size().sort_index(ascending=False)
df.cost - df.groupby("id").cost.transform("mean")
df.groupby("day").stars.transform("median")
(df.groupby("id").cost.sum() * df.groupby("id").stars.max()).sum()
each = df.groupby("id").cost.sum(); each[each > 0].count()
df.merge(df.groupby("id", as_index=False).stars.sum(), on="id")
df.id.map(df.groupby("id").size())
df.{BY_TOWN}.cost.describe()
df.groupby(["town", df.stars > 2], observed=False).day.median()
df.{BY_TOWN}.number.nunique()
df.{BY_TOWN}.cost.first()
df.groupby("id").cost.cumsum()
df.groupby("town").cumcount()
df.groupby("number").head(1)
df.groupby("id").stars.rank(method="first")
df.number.value_counts().sort_index()
df.id.value_counts(normalize=True).reset_index(drop=True)
"""
ROWS = f"""
df.sort_values(["town", "cost"], ascending=[False, True])
df.day.sort_values(ascending=False, na_position="first", kind="stable")
df.sort_values("stars", kind="stable").head(4).tail(3)
df.sort_values(["day", "stars"]).drop_duplicates("id", keep="last")
[df.cost.head(3), df.cost.head(-2), df.cost.head(0), df.cost.head(99)]
[df.cost.tail(3), df.cost.tail(-2), df.cost.tail(0), df.cost.tail(99)]
df.nlargest(3, ["stars", "number"])
df.cost.nsmallest(4)
df.groupby("number").stars.sum().nlargest(2)
df.groupby("stars").cost.count().head(2)
df.{BY_TOWN}.stars.sum().nlargest(2)
[df.nunique(), df.nunique(dropna=False)]
[df.duplicated(["id", "stars"]), df.day.duplicated(keep=False)]
df.town.drop_duplicates()
[df.cost.rank(), df.stars.rank(ascending=False, pct=True)]
[df.stars.rank(method=method) for method in ("min", "max", "dense")]
[df.id.isin(people.id), df.town.isin(people.town[people.stars > 1])]
df.number.isin([people.number.max(), people.number.min()])
df.id.isin([f"ID-{{n}}" for n in range(5, 50)])
"""
SOURCES = [line for line in (GROUPS + ROWS).splitlines() if line]


@pytest.mark.parametrize("source", SOURCES)
def test_with_hidden_rows(source):
    assert_like_pandas(f"df = visits[visits.stars != 2]; {source}", max_rows=23)


@pytest.mark.parametrize("source", SOURCES[::5])
def test_with_all_rows(source):
    assert_like_pandas(f"df = visits; {source}")


@pytest.mark.parametrize("source", SOURCES[1::4])
def test_in_an_order_that_a_merge_has_put_off(source):
    assert_like_pandas(f'df = people[["id"]].merge(visits, validate="1:m"); {source}', tables(11))


@pytest.mark.parametrize("sizes", [(0, 0, 1, 1), (1, 1, 1, 1), (5, 1, 1, 1)], ids=str)
@pytest.mark.parametrize(
    "source",
    [
        'visits.groupby("number").cost.agg(["mean", "max", "median"])',
        'visits.groupby("id").stars.sum().sum()',
        f"visits.{BY_TOWN}.stars.median()",
        'visits.sort_values("cost").drop_duplicates("id").head(2)',
    ],
)
def test_with_no_rows_or_one_key(source, sizes):
    assert_like_pandas(source, tables(*sizes))


def test_groups_of_keys_come_in_the_order_of_their_first_rows_not_of_their_hashes():
    source = 'visits[visits.stars > 1].groupby("id"{}).cost.agg(["sum", "median"]).reset_index()'
    assert_like_pandas(source.format(""), like=source.format(", sort=False"))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('visits.groupby("id").size()', "a Key is never an output"),
        ("visits.id.value_counts()", "a Key is never an output"),
        ('visits.sort_values("id")', "Key, which has no order"),
        ('visits.nlargest(2, "stars", keep="all")', "keep= is not supported"),
        ("visits.head(people.stars.sum())", "must be a public whole number"),
        ('visits.groupby("id").cost.apply(sum)', "groups that are known beforehand"),
        (
            'visits.groupby("id").size() + visits[visits.stars > 1].groupby("id").size()',
            "join the tables with merge",
        ),
    ],
)
def test_refusals(source, words):
    with pytest.raises(mpc.ProgramError, match=words):
        program_of(source).simulate(tables())
