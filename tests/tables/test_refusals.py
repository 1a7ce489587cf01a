"""What cannot be done is refused by name and line, and pandas' own functions never mislead."""

import subprocess
import sys
import textwrap

import pandas as pd
import pytest
from pandas import DataFrame, concat, isna
from tables.staff import COLUMNS, refusal, staff

import cotally as mpc

OLD = "df[df.age > 40]"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (f"len({OLD})", ".count() or .size"),
        (f"{OLD}.shape", "number of rows"),
        (f"{OLD}.age.to_numpy()[0]", "number of rows"),
        (f"{OLD}.age.iloc[0]", "number of rows"),
        (f"list({OLD}.age)", "number of rows"),
        (f"{OLD}.age * np.arange(10)", "number of rows"),
        (f"np.sort({OLD}.age)", "np.sort needs the number of rows"),
        (f"{OLD}.index[0]", "secret"),
        (f"{OLD}.age.reset_index()", "drop=True"),
        (f"{OLD}.age > df.age", "same rows"),
        (f"df[{OLD}.grade > 1].age", "may lack a value"),
        (f"{OLD}.reset_index(drop=True).age + df.age", "by their index"),
        (f"df.assign(x=np.where({OLD}.grade > 1, 1, 0)).x", "other rows"),
        ("x = pd.concat([df, df]); x[x.age > 40].age + x.age", "by their index"),
        ('x = df.sort_values("age"); x[x.grade > 1].age + x.age', "undo the sort"),
        ('df.groupby(KEYS).size().sort_values().loc[["M", "F"]]', "before sorting"),
        ("pd.cut(df.age, [0, 30, 70]).astype(str).max()", "ordered=True"),
        ("df.level.value_counts().index[0]", "idxmax"),
        ("1 if df.age.any() else 0", "branch"),
        ("df.age.ewm(2)", "Series.ewm"),
        ('hasattr(df, "melt")', "DataFrame.melt"),
        ('df.groupby("level").ohlc()', "DataFrameGroupBy.ohlc"),
        ("df.hired.dt.is_year_start", ".dt.is_year_start"),
        ("pd.melt(df)", "pd.melt"),
        ('df.age.corr(df.pay, method="spearman")', "method="),
        ('df.dropna(axis="columns")', "axis="),
        ('df.age.sum(dtype="int8")', "dtype="),
        ("np.add(df.age, 1, where=False)", "where="),
        ("df.apply(lambda row: row.age, axis=1)", "whole columns"),
        ("df.age.agg(lambda x: x)", "names"),
        ("df.wage", "'wage'"),
        ('df["wage"]', "the columns are"),
        ('df.gender == "f"', "'F', 'M'"),
        ('df.gender.isin(["f", "m"])', "'F', 'M'"),
        ('df.level > "junior"', "ordered=True"),
        ("df.mean()", "needs numbers"),
        ("df.hired > 5", "cannot be mixed"),
        ("df.pay.astype(int)", ".fillna"),
        ('df.age.astype("Int64")', "Int64"),
        ("pd.cut(df.age, 3)", "labels=False"),
        ("pd.to_datetime(df.age)", "mpc.Date"),
        ('plain = pd.DataFrame(); plain["x"] = df.age; plain', "pd.DataFrame("),
        ("pd.Series(range(10))[df.age > 40]", "secret"),
        ('g = df.groupby("level"); df.dropna(inplace=True); g.pay.sum()', "group it again"),
    ],
)
def test_refused_by_line(source, words):
    message = refusal(source)
    assert message.startswith("job.py:")
    assert not message.startswith("job.py:1:")
    assert words in message


def answer(function):
    program = mpc.program(inputs={"df": mpc.Input("a", mpc.Table(COLUMNS))}, parties=["a", "b"])(
        function
    )
    return dict(program.simulate({"df": staff()}))


def test_names_that_were_imported_beforehand():
    from pandas import notna

    def job(df):
        both = concat([df, DataFrame({"pay": df.bonus})])
        kinds = isinstance(df, DataFrame) and not isinstance(df, pd.Series)
        return {"a": isna(both.pay).sum(), "b": notna(df.pay).sum(), "kinds": kinds}

    assert answer(job) == job(staff())
    assert (isna, DataFrame, notna) == (pd.isna, pd.DataFrame, pd.notna)
    assert type(pd) is type(sys)


@pytest.mark.parametrize("hidden", [pd.isna, pd.notna, pd.to_datetime, pd.DataFrame, pd.unique])
@pytest.mark.parametrize("part", [lambda df: df.pay, lambda df: df.left.min(), lambda df: df])
def test_a_name_that_is_out_of_reach_refuses(hidden, part):
    kept = {"function": hidden}
    with pytest.raises(mpc.ProgramError, match=r"test_refusals\.py:\d+"):
        answer(lambda df: {"x": kept["function"](part(df))})


def test_pandas_is_imported_only_by_the_program():
    script = """
        import builtins, sys
        import cotally as mpc

        inputs = {"vote": mpc.Input(["a", "b"], mpc.Category(["no", "yes"]))}
        votes, importer = {"vote": {"a": "yes", "b": "no"}}, builtins.__import__

        def late(vote):
            from pandas import Series

            return {"counts": Series(vote).value_counts(sort=False)}

        count = mpc.program(inputs)(lambda vote: {"yes": (vote == "yes").sum(), "a": vote[0]})
        print(dict(count.simulate(votes)), "pandas" in sys.modules)
        print(mpc.program(inputs)(late).simulate(votes)["counts"].to_dict())
        print(builtins.__import__ is importer)
    """
    out = subprocess.check_output([sys.executable, "-c", textwrap.dedent(script)], text=True)
    assert out.splitlines() == ["{'yes': 1, 'a': 'yes'} False", "{'no': 1, 'yes': 1}", "True"]
