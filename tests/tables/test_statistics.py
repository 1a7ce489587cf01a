"""Statistics, whole and by group, give what pandas gives."""

import pytest
from tables.staff import COLUMNS, LEVELS, assert_like_pandas, staff

import cotally as mpc

WHOLE = """
[df.pay.sum(), df.pay.count(), df.pay.size, df.bonus.sum(min_count=99), (df.age > 40).sum()]
[df.pay.mean(), df.bonus.mean(), (df.age > 40).mean(), df.bonus.mean(skipna=False)]
[df.pay.var(), df.bonus.var(ddof=0), df.age.var(ddof=3)]
[df.pay.min(), df.bonus.max(), df.left.min(), df.hired.mean(), (df.left - df.hired).max()]
[(df.age > 69).any(), (df.age > 18).all(), df.bonus.any()]
[df.pay.median(), df.bonus.quantile(0.9)]
df.bonus.quantile([0.1, 0.5])
df.pay.cov(df.bonus)
[df.count(), df[["age", "bonus"]].mean(), df.max(numeric_only=True)]
df.bonus.agg(["count", "mean", "max"])
df.agg({"age": ["min", "max"], "bonus": "sum"})
[np.sum(df.bonus), np.mean(df.bonus), np.var(df.age)]
pd.Series({"a": df.age.sum(), "b": df.bonus.mean()})
pd.DataFrame([{"a": df.age.sum(), "b": "x"}, {"a": 1, "b": "y"}])
""".strip().splitlines()
GROUPED = """
df.groupby("level").size()
df.groupby("level").count()
df.groupby("level").bonus.sum()
df.groupby(["gender", "level"])["pay"].mean()
df.groupby(["level", "gender"])[["age", "bonus"]].var()
df.groupby("level").agg({"bonus": "min", "left": "max"})
df.groupby("level").bonus.agg(["size", "count", "mean"])
df.groupby("gender").agg({"age": ["min", "max"], "bonus": "sum"}).reset_index()
df.groupby("gender", as_index=False).agg(n=("age", "size"), top=pd.NamedAgg("pay", "max"))
df.groupby("gender").age.agg(spread=lambda x: x.max() - x.min())
df.groupby("gender").apply(lambda g: (g.age * g.grade).sum())
df.groupby("level", observed=True).age.sum()
df.groupby("level", dropna=False).age.sum()
df.groupby("grade").age.sum()
df.groupby(pd.cut(df.age, [0, 30, 50, 99])).bonus.mean()
df.age.groupby(df.gender).max()
df.groupby("level").bonus.transform("mean")
df.groupby("level").age.transform(lambda x: x - x.min())
df.groupby(["gender", "level"]).bonus.mean().unstack()
df.groupby(["gender", "level"])[["age", "grade"]].sum().unstack("gender")
x = df.groupby(["gender", "level"]).age.sum(); x - x.groupby(level="gender").sum()
g = df.groupby("level").age; g.mean().where(g.count() >= 5)
g = df.groupby("level").age; g.mean()[g.count() >= 5]
df.groupby("level").age.sum() * pd.Series([3, 1, 2, 0], pd.Index(LEVELS, name="level"))
df.groupby("gender")[["age", "grade"]].sum().T
""".strip().splitlines()
OTHERS = """
df.groupby(["gender", "level"]).age.sum().loc["F"]
x = df.groupby("gender").age.sum(); [x["F"] - x.loc["M"], x.to_dict()]
{name: part.age.sum() for name, part in df.groupby("gender")}
df.groupby("gender").apply(lambda g: pd.Series({"a": g.age.sum(), "b": g.bonus.max()}))
df.groupby(df.age > 40).bonus.sum()
x = df.groupby("level").agg({"age": "sum", "bonus": "max"}); x.loc["All"] = x.sum(); x
x = df.groupby("level", observed=False).age.sum(); x["All"] = x.sum(); x.pct_change()[:3]
x = df.groupby("gender").agg({"age": ["min", "max"]}); x.age["max"] - x["age", "min"]
x = df.groupby(["gender", "level"], as_index=False).size(); x.set_index("level")
df.groupby(KEYS).size().reset_index().pivot(index="gender", columns="level", values=0)
df.groupby(["gender", "grade"], observed=True).age.mean()
df.groupby(df.hired.dt.year).size()
df.groupby("level").age.mean().idxmax()
df.groupby("level").age.sum().reindex(["lead", "nobody"], fill_value=0)
df.groupby("gender")[["age", "grade"]].sum().stack()
df.groupby(["gender", "level"]).age.sum().xs("lead", level="level")
pd.concat([df.groupby("gender").age.sum(), df.groupby("gender").size()], axis=1)
pd.concat({"a": df.groupby("gender").age.sum(), "b": df.groupby("gender").grade.sum()})
pd.crosstab(df.gender, df.age > 40)
pd.crosstab(df.gender, df.age > 40, margins=True)
df.pivot_table(values="age", index="gender", columns=df.age > 40, aggfunc="max")
df.pivot_table(values=["grade", "age"], index="gender")
(df.age >= df.age.where(df.age < 0).fillna(df.age * 0 + 33).mean()).sum()
[df.pay.std(), df.bonus.std(ddof=0), (df.age * 0 + 5).std()]
[df.pay.corr(df.bonus), df.age.corr(df.age * 0), df.age.corr(-df.age)]
df[["age", "bonus", "pay"]].corr()
df[["age", "bonus"]].cov()
df[["age", "bonus", "level"]].describe()
df.groupby("level").bonus.std()
df.groupby("age").bonus.sem()
[np.percentile(df.age, 90), np.nanquantile(df.bonus, [0.1]), np.median(df.bonus)]
pd.crosstab(df.gender, df.age > 40, normalize="index")
[df.bonus / df.age, df.age // df.grade, np.sqrt(df.bonus)]
np.average(df.age, weights=df.grade)
""".strip().splitlines()
# In these a Category acts as text, and not as a categorical.
AS_TEXT = """
df.level.value_counts()
df.level.value_counts(sort=False, dropna=False).sort_index()
df.level.value_counts().sort_index().reset_index()
df.level.value_counts(ascending=True).reset_index()
df.level.value_counts()["lead"]
df[["gender", "level"]].value_counts().sort_index()
df.level.value_counts(normalize=True)
df.groupby("gender")["level"].value_counts()
df.groupby("level").gender.value_counts(normalize=True).unstack()
pd.get_dummies(df[["age", "level", "gender"]], drop_first=False)
pd.get_dummies(df.level, prefix="is", dtype=int, dummy_na=True)
""".strip().splitlines()


@pytest.mark.parametrize("source", WHOLE + GROUPED + OTHERS)
def test_padded_table(source):
    assert_like_pandas(source, max_rows=17)


@pytest.mark.parametrize("source", WHOLE + GROUPED[1::2])
def test_empty_selection(source):
    assert_like_pandas(f"df = df[df.age + df.grade == 19]; {source}")


@pytest.mark.parametrize("source", WHOLE[:9] + GROUPED[::4])
@pytest.mark.parametrize("rows", [0, 1])
def test_tiny_table(source, rows):
    assert_like_pandas(source, staff(rows))


@pytest.mark.parametrize("source", AS_TEXT)
def test_labels_that_nobody_has_are_not_counted(source):
    columns = COLUMNS | {"level": mpc.Category(sorted(LEVELS), missing=True)}
    table = staff().astype({"gender": str, "level": str})
    assert_like_pandas(source, table, columns=columns, max_rows=17)
