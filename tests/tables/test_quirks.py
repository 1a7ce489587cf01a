"""Where pandas' answer hangs on its types or its history, ours is the same or a refusal."""

import pytest
from tables.staff import assert_like_pandas, refusal

GRADES = "df.grade.astype(pd.CategoricalDtype([1, 2, 4]))"
GROUPED = 'g = df.groupby("gender")'
BEFORE = "x = (df.age > 30).shift().fillna(False)"


@pytest.mark.parametrize(
    "source",
    [
        "pd.crosstab(df.gender, df.grade)",
        'df.pivot_table("age", "gender", "grade")',
        f"pd.crosstab(df.gender, {GRADES}).mean(axis=1)",
        'df.groupby(["grade", "gender"]).size().unstack().min(axis=1)',
        f'{GROUPED}[["age"]]; df["grade"] = 0; g.sum()',
        f'{GROUPED}["age"]; df["age"] = 0; g.agg(["sum", "max"])',
        f'{GROUPED}; df["x"] = df.age * 2; [g.x.sum(), g.size(), g.agg(n=("x", "max"))]',
        f'{GROUPED}; df["n"] = g.cumcount(); df["m"] = g.transform("size"); df.m - g.cumcount()',
        f"{BEFORE}; [x + x, x + (df.age > 40), x - (df.age > 40), -x]",
        f"{BEFORE}; [x & (df.age > 40), ~x.astype(bool), x.astype(bool) + x.astype(bool)]",
        f"{BEFORE}; df[x].age",
        "x = (df.age > 30).shift().dropna(); x + x",
        'df.nlargest(9, ["grade", "bonus"]).age',
        'df.dropna(subset="bonus").nsmallest(9, ["bonus", "age"]).age',
        'df.groupby("level", dropna=False).size().sort_index(ascending=False)',
        'df.groupby(["level", "hired"], dropna=False, observed=True).size().sort_index()',
        'df.groupby(["level", "hired"], observed=True).size().sort_index(ascending=False)',
    ],
)
def test_like_pandas(source):
    assert_like_pandas(source)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (f'{GROUPED}[["age"]]; df["age"] = 0; g.sum()', "group it again"),
        (f'{GROUPED}[["age"]]; df["age"] = 0; g.agg({{"age": "sum"}})', "group it again"),
        (f'{GROUPED}; df["x"] = 0; g.count()', "group it again"),
        ("x = df.age; g = x.groupby(df.gender); x[x > 40] = 0; g.sum()", "group it again"),
        (f"{BEFORE}; ~x", ".astype(bool)"),
        ('df.nlargest(3, ["bonus", "age"])', "only the last"),
        ('df.nsmallest(3, ["bonus", "age"])', "only the last"),
        *(
            (f"df.groupby({keys}, dropna=False).size().sort_index(ascending=False)", "na_position")
            for keys in (["level", "grade"], ["level", "hired"])
        ),
    ],
)
def test_refusals(source, words):
    assert words in refusal(source)
