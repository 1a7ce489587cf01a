"""Work on rows and cells gives what pandas gives."""

import pytest
from tables.staff import assert_like_pandas

# These hold with hidden rows too.
ANY_ROWS = """
df.drop(columns="id")
df[["age", "pay"]]
df.age * 2 + df["bonus"] - 1
-df.bonus / 4
df.age // 7 + df.age % 7 + df.grade ** 2
df[["age", "grade"]] * [2, 3] - df[["grade", "bonus"]]
df[["age", "grade"]].sub(df.bonus, axis=0)
df.bonus.add(df.pay, fill_value=0)
df.age - df.age.mean()
df.age.max() - df.age
df[["age", "bonus"]] - df[["age", "bonus"]].min()
[df.bonus > 0, df.bonus <= 0, df.bonus != df.bonus, df.bonus < np.inf, df.age.ge(40)]
[df.level == "lead", df.level != "lead", df.id == "ID-3", df.level == df.level]
(df.age > 30) & ~(df.gender == "F") | (df.bonus < 0) ^ (df.grade == 2)
df[df.age > 40].drop(columns="id")
df[df.age > 99].drop(columns="id")
df[df.age == 17 + df.grade][["pay", "level"]]
old = df[df.age > 40]; old[old.gender == "M"].pay
df[df.age > 40][df.gender == "M"].pay
df.loc[df.age > 40, "bonus"]
df.loc[lambda d: d.age > 40, "age":"pay"]
df.loc[:, ["age"]]
df.drop(df[df.age > 40].index).age
df.loc[df[df.age > 40].index, "age"] = 0; df.age
df.iloc[:, 3:5]
df[df.age > 40].bonus + df[df.grade > 1].age
df["x"] = df[df.age > 40].age; df.x
df["x"] = 5; df["y"] = "text"; df["z"] = np.nan; df[["x", "y", "z"]]
df[["x", "y"]] = df[["age", "bonus"]]; df[["x", "y"]]
df.age += 1; df.age
df.loc[df.age > 40, "bonus"] = 0; df.bonus
df.loc[df.age > 40, "new"] = df.age * 2; df.new
df.loc[df.age > 40, ["age", "grade"]] = 1; df[["age", "grade"]]
df.loc[df.age > 40, "level"] = "chief"; df.level
x = df.bonus; x[x < 0] = 0; [x, df.bonus]
other = df.copy(); other["age"] = 0; del other["id"]; df.age
df.assign(x=lambda d: d.age + 1, y=lambda d: d.x * 2, z=1)[["x", "y", "z"]]
df.rename(columns={"age": "years"}).drop(["id", "pay"], axis=1)
df.drop(columns="id", inplace=True); df.columns = list("abcdefgh"); df
df.insert(0, "x", df.pop("age")); df.drop(columns="id").add_prefix("_")
df.pipe(lambda d, n: d.age * n, 3).rename("x").to_frame()
df.select_dtypes("number")
df[["age", "bonus"]].apply(lambda x: x - x.min())
limit = 40; df.query("age > @limit & gender == 'F' or 0 < bonus < 9").age
df.query("level in ['lead', 'junior'] and not `grade` == 1 and pay.notna()").age
df.eval("age * 2 - bonus")
[df.age.astype(float), df.bonus.fillna(0).astype(int), df.bonus.astype(bool)]
df.astype({"age": float}).age
df.grade.astype(pd.CategoricalDtype([4, 1]))
x = df.level.astype(pd.CategoricalDtype(LEVELS, ordered=True)); [x > "junior", x.max()]
[df.bonus.clip(-10, 10), df.bonus.clip(upper=df.age), df.age.clip(lower=df.bonus + 40)]
[df.bonus.abs(), df.bonus.round(), round(df.age, -1), df.round({"bonus": 0}).bonus]
[np.abs(df.bonus), np.maximum(df.bonus, 0), np.floor(df.bonus), np.isnan(df.bonus)]
df["x"] = np.where(df.bonus > 0, df.age, df.bonus); df.x
df["x"] = np.where(df.age > 40, "old", "young"); df.x
df["x"] = np.select([df.age < 30, df.age < 50], ["a", "b"], "c"); df.x
[np.where(df.age > 40, df.bonus, 0).sum(), np.where(df.age > 40, 1, 0).mean()]
pd.Series(np.where(df.age > 40, 1, 0), index=df.index) + df.age
df.level.map({"junior": 1, "senior": 2.5})
df.level.map({"junior": "low", "senior": "high", "lead": "high"})
df.grade.map({1: "a", 2: "b"})
df[df.gender.map({"F": True, "M": False}).astype(bool)].age
df["x"] = pd.Categorical(df.level, LEVELS[::-1], ordered=True); df.x >= "senior"
df.loc[df.age > 40, "x"] = "old"; df.loc[df.age < 30, "x"] = "new"; df.groupby("x").size()
mpc.check_range(df[df.age < 40].age, 20, 39) * 2
df.bonus.fillna(7).map({7: 1})
df.age.apply(lambda age: "old" if age > 40 else "young")
df.gender.map(df.groupby("gender").age.max())
df.level.astype(object).replace({"lead": "senior", "junior": np.nan})
[df.grade.replace({1: 2, 2: 1}), df.bonus.replace([np.inf, -np.inf], np.nan)]
df[["grade", "bonus"]].replace({"grade": {4: 3}}).replace(np.nan, 0)
[df.level.str.upper(), df.gender.str.startswith("F"), df.level.cat.codes]
[df.level.isin(["lead", "junior"]), df.level.isin([np.nan]), df.grade.isin([1, 4, 99])]
[df.age.between(30, 50), df.bonus.between(0, df.age, inclusive="left")]
[df.isna(), df.pay.notna(), pd.isna(df.level), pd.notnull(df.left)]
[df.bonus.fillna(df.bonus.max()), df.level.fillna("chief"), df.left.fillna(df.hired)]
df[["pay", "bonus"]].fillna({"bonus": 1.5})
df[["age", "bonus"]].fillna(df[["age", "bonus"]].min())
df.dropna().drop(columns="id")
[df.dropna(subset="pay").pay.astype(int), df[["pay", "bonus"]].dropna(how="all")]
df.dropna(thresh=8).age
df["x"] = df.level.dropna(); df.x
[df.age.where(df.bonus > 0), df.age.mask(df.bonus > 0, -df.grade), df.level.where(df.age > 40)]
x = df[["age", "bonus"]]; [x.where(x > 30, 0), x.where(df.grade > 1)]
pd.concat([df[df.age > 60], df[df.age < 30]])[["level", "pay"]]
pd.concat([df[["age", "level"]], df[["bonus"]]], ignore_index=True)
pd.concat([df.age, df.bonus * 2], axis=1, keys=["a", "b"])
pd.DataFrame({"a": df.age, "b": df[df.grade > 1].bonus, "c": 1})
pd.cut(df.age, [20, 30, 50, 60])
pd.cut(df.bonus, [-np.inf, 0, np.inf], right=False, labels=["loss", "gain"])
pd.cut(df.grade, [1, 2, 4], include_lowest=True, labels=False)
pd.get_dummies(df[["age", "gender"]], drop_first=True)
pd.get_dummies(df.level.astype(pd.CategoricalDtype(LEVELS)), "is", dummy_na=True)
[df.hired > "2010-06-30", df.left <= pd.Timestamp("2015-01-01 12:00"), df.left > df.hired]
[df.left - df.hired, (df.left - df.hired).dt.days, df.hired + pd.Timedelta(days=30)]
[(pd.Timestamp("2025-01-01") - df.hired) / pd.Timedelta(days=4), pd.to_datetime(df.left)]
x = df.left.dt; [x.year, x.quarter, x.month, x.day, x.dayofweek]
[df.bonus.cumsum(), df[df.age > 40].age.cumsum()]
x = df[["age", "bonus", "grade"]]; [x.sum(axis=1), x.mean(axis=1), x.idxmax(axis=1)]
df.isna().any(axis=1)
df[df.age > 40].reset_index(drop=True).age
df.assign(x=df.level.astype(str)).sort_values(["x", "age"]).age
df.assign(x=df.level.str.upper().fillna("A")).sort_values(["x", "age"]).age
df.assign(x=np.where(df.age > 30, df.level, "a")).sort_values(["x", "age"]).age
df.assign(x=np.where(df.age > 40, "a", "b")).x.replace("a", "c").sort_values()
df["x"] = "a"; df.loc[df.age > 40, "x"] = "b"; df.x.map({"a": "z", "b": "y"}).sort_values()
pd.cut(df.age, [0, 30, 70], labels=["z", "a"]).astype(str).sort_values()
df.level.map(df.groupby("level", dropna=False).age.sum()).astype(float)
x = df.bonus.round(); x.map(df.groupby(x, dropna=False).age.sum())
[df.age.clip(df.age.median(), 30), df.age.clip(np.int64(50), np.int64(30))]
df.pivot_table("bonus", "age", "gender", fill_value=0)
pd.concat([df[df.grade > 1].age, df[df.gender == "F"].bonus], axis=1)
[df.bonus.isin([None]), df.level.isin([None]), np.isin(df.bonus, [np.nan]).sum()]
[~((df.age > 40) | df.grade % 2), df.grade & (df.age > 40), df.grade & df.age]
pd.concat([df.level, df.gender]).sort_values()
pd.concat([df.grade.value_counts(), df.groupby("grade").age.max()], axis=1).head(2)
pd.DataFrame({"n": df.grade.value_counts(), "share": df.grade.value_counts(normalize=True)})
df.grade.value_counts() - df[df.age < 45].grade.value_counts(ascending=True)
x = df.groupby("grade").age.sum().sort_values(ascending=False); x[x > 300] / x
df.groupby(KEYS).age.sum().sort_values().loc["F"].tail(2)
x = df.groupby(KEYS).age.sum(); x.nlargest(3).div(x.groupby(level=0).sum(), level=0)
"""
ALL_ROWS = """
[len(df), df.shape[1], df.age.size]
df[["age", "bonus"]].to_numpy()
df.bonus.values * 2
df.age * np.arange(len(df))
np.column_stack([df.age, df.grade]).sum(axis=0)
df.iloc[3:6][["age", "level"]]
[df.age[4], df.level.iloc[-1], df.loc[2, "hired"]]
[df.age.shift(2), df.bonus.diff()]
df[["age"]].reset_index()
pd.DataFrame(df[["age", "grade"]].to_numpy(), columns=["a", "b"])
df.loc[df[df.grade > 1].bonus.idxmax(), "level"]
"""


@pytest.mark.parametrize("source", ANY_ROWS.strip().splitlines())
def test_padded_rows(source):
    assert_like_pandas(source, max_rows=17)


@pytest.mark.parametrize("source", [*ALL_ROWS.strip().splitlines(), *ANY_ROWS.split("\n")[1:-1:8]])
def test_unpadded_rows(source):
    assert_like_pandas(source)
