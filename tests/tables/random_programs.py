"""Random pandas programs, and small tables with unused labels, zeros, ties and missing cells.

A program is a chain of steps. Each step takes the kind of thing that the one before gave. In a
step, `{name}` is one of that name's choices, and `x` is the result so far.
"""

import random
import re

import numpy as np
import pandas as pd

import cotally as mpc

COLUMNS = {
    "id": mpc.Key(),
    "g": mpc.Category(["a", "b", "c"]),
    "h": mpc.Category(["p", "q", "r"], missing=True),
    "n": mpc.Int(0, 3),
    "v": mpc.Int(-2, 3),
    "w": mpc.Real(-2, 2, decimals=2, missing=True),
    "big": mpc.Int(0, 10**6, missing=True),
    "day": mpc.Date("2020-01-01", "2021-12-31", missing=True),
    "town": mpc.Text(6, missing=True),
    "when": mpc.DateTime("2024-03-30", "2024-04-01", "min", "Europe/London", missing=True),
}
# The plain table holds text, as a file does. `c` is a categorical, and `t` text that is computed.
START = [
    'df["c"] = df.g.astype(pd.CategoricalDtype(["c", "a", "b"]))',
    'df["t"] = np.where(df.v > 0, "up", "down")',
    'df["f"] = df.n > 1',
    'df["h2"] = df.h',
    'df["c2"] = df.h.astype(pd.CategoricalDtype(["r", "p", "q"]))',
    'df["v2"] = df.n // 2',
    'df["q"] = df.v / df.n',
    "x = df",
]
CHOICES = {
    "number": ["n", "v", "w", "big", "q"],
    "small": ["n", "v", "w"],
    "down": ["g", "h", "c", "n"],
    "across": ["t", "f", "h2", "c2", "v2"],
    "computed": ["t", "f", "c2", "v2"],
    "key": ["g", "h", "c", "t", "f", "n"],
    "any": ["g", "h", "c", "t", "f", "n", "w", "big", "day", "q", "town", "when"],
    "keys": ['["g", "h"]', '["c", "t"]', '["h", "f"]', '["n", "c"]', '["t", "g"]'],
    "options": ["", "", "", ", dropna=False"],
    "observed": ["", ", observed=False"],
    "agg": ["sum", "count", "mean", "min", "max", "median", "nunique", "first", "last", "size"],
    "text": ["g", "c", "c2", "t"],
    "pick": ["min", "max", "first", "last"],
    "exact": ["sum", "count", "min", "max"],
    "cell": ["sum", "count", "min", "max", "mean"],
    "reduce": ["sum", "count", "min", "max", "mean", "median", "std", "idxmin", "idxmax"],
    "label": ['"a"', '"b"', '"c"'],
    "k": ["0", "1", "2"],
    "ratio": ["1 / 3", "2 / 3", "0.5", "np.inf"],
    "spread": ["std", "var", "sem", "quantile", "any", "all"],
    "bool": ["True", "False"],
    "op": ["+", "-", "*", "/"],
    "is": [">", ">=", "==", "!=", "<"],
    "how": ["inner", "left", "right", "outer"],
    "mask": [
        "df.{small} {is} {k}",
        "df.g != {label}",
        'df.h.isin(["p", "r"])',
        "df.w.notna()",
        "df.v > 2",
        "df.q {is} {ratio}",
        'df.town < "a"',
        "df.when.dt.hour > 1",
        'df.day < "2021-01-01"',
    ],
    "other": ["df", "df[{mask}]"],
    "plain": [
        'pd.DataFrame(dict(g=["d", "b", "A"], r=[1, 2, 3]))',
        'pd.DataFrame(dict(c=["d", "b", "a"], r=[1, 2, 3]))',
        'pd.DataFrame(dict(h=["q", None, "a"], r=[1, 2, 3]))',
        "pd.DataFrame(dict(n=[5, 1, 0], r=[1, 2, 3]))",
    ],
}
# From a kind, to a kind or "end", and the steps that lead there.
STEPS = {
    ("rows", "rows"): """
        x[x.{small} {is} {k}]
        x[x.g != {label}]
        x.dropna(subset="{any}")
        x.sort_values("{any}", ascending={bool}, kind="stable")
        x.drop_duplicates("{any}")
        x.head(5)
        x[x.q {is} {ratio}]
        x.assign(q=x.q.replace([np.inf, -np.inf], np.nan))
        x.assign(q=x.q.clip(-1, 1))
        x.assign(q=x.q.fillna(0))
        x.assign(q=x.groupby("{any}").v.transform("mean"))
        x.assign(q=x.groupby("{any}").q.transform("max"))
        x.assign(q=x.v // x.n)
        x.assign(w=x.v {op} x.n)
        x.assign(w=x.v // x.n)
        x.assign(w=x.w % x.n)
        x.assign(v=x.groupby("{any}").n.transform("{exact}"))
        x.assign(h=x.h.fillna("o"))
        x.assign(c=pd.cut(x.v, [-2, 0, 1, 9], labels=["c", "a", "b"]))
        x.assign(g=x.g.map(dict(a="c", b="a", c="a")))
        pd.concat([x, {other}], ignore_index=True)
        x.merge({plain}, how="{how}").drop(columns="r")
    """,
    ("rows", "end"): """
        x[["g", "h", "w"]]
        x.{number}.{cell}()
        x.{any}.nunique()
        x.{number}.{spread}()
        x.q.median()
        x.h.fillna(x.c2).value_counts()
        x.{text}.where(x.v > 0).value_counts()
        x.c2.replace("q", "p").value_counts()
        pd.Series(x.c.to_numpy()).value_counts()
        pd.concat([x.{text}, x.{text}]).value_counts()
        x.{text}.to_frame("c").merge(df.groupby("c", as_index=False).n.sum(), "{how}")
        x.q.cumsum()
        x.q.isin([1 / 3, 1, np.inf])
        x.q.map(dict([(np.inf, 1), (2 / 3, 2), (0, 3)]))
        np.floor(x.q * 3)
        x.q.round(1)
        x.q.corr(x.w)
        x[["q", "v"]].cov()
        x[["q", "w"]].corr()
        x[["q", "w", "n"]].{cell}(axis=1)
        pd.cut(x.q, [-np.inf, 0, 1 / 3, np.inf], labels=False)
        x.groupby("{any}").{number}.{spread}()
        x.groupby("{any}").q.{pick}() {is} {ratio}
        x.groupby("{any}").v.mean() {is} {ratio}
        x[["q", "v"]].merge({other}[["q", "n"]].drop_duplicates("q"), how="{how}")
        x[["town", "q"]].merge({other}.groupby("town", as_index=False).v.mean(), how="{how}")
        x.groupby("{any}").{number}.cumsum()
        x.groupby("{any}").{number}.rank()
        x.groupby("{key}").{small}.std()
        x.groupby("id").{number}.{exact}().nlargest(2).reset_index(drop=True)
        x.groupby("id", sort=False).{number}.{exact}().cumsum().reset_index(drop=True)
        x.groupby("g").get_group({label}).v
        x.groupby("{key}").apply(lambda part: part.v.sum() - part.n.max())
        x.groupby("{key}").v.agg(lambda part: part.max() - part.min())
        x[["g", "c", "h", "n"]].merge({plain}, how="{how}", indicator=True)
        x[["g", "v"]].merge({other}.groupby("g", as_index=False).n.sum(), how="{how}")
        x.g.map({other}.groupby("g").v.sum())
        x.c.map(dict(a=1, b=3, c=2)).sort_values(kind="stable")
        x.c.map(dict(a=1, b=3, c=2)).astype(float).sort_values(kind="stable")
        pd.get_dummies(x[["{key}", "v"]], drop_first={bool})
    """,
    ("rows", "by_g"): """
        x.groupby("g").{number}.{agg}()
        x.groupby("c"{observed}).{number}.{agg}()
        x.g.value_counts()
        x.c.value_counts(sort={bool})
    """,
    ("rows", "series"): """
        x.groupby("{any}"{options}).{number}.{agg}()
        x.{any}.value_counts(ascending={bool}, dropna={bool})
        x.{key}.value_counts(normalize=True)
        x.{key}.value_counts(sort=False).sort_index()
        x[{keys}].value_counts()
        x.groupby("{down}").{across}.value_counts(normalize={bool})
    """,
    ("rows", "levels"): """
        x.groupby({keys}{options}).{number}.{agg}()
        x.groupby(["c", "{computed}"], observed=False).{number}.{exact}()
    """,
    ("rows", "grid"): """
        pd.crosstab(x.{down}, x.{across})
        pd.crosstab(x.t, x.g)
        pd.crosstab(x.{down}, x.{across}, margins=True)
        pd.crosstab(x.{down}, x.{across}, normalize="index")
        pd.crosstab(x.c, x.{computed}, dropna=False)
        pd.crosstab(x.{down}, x.{across}, x.{number}, aggfunc="{cell}")
        x.pivot_table("{number}", "{down}", "{across}", "{cell}")
        x.pivot_table("{number}", "{down}", "{across}", "{cell}", fill_value=0)
        x.pivot_table("{number}", "{down}", "{across}", "{cell}", margins=True)
        x.pivot_table("{number}", "c", "{computed}", "{cell}", observed=False, dropna={bool})
        x.groupby("{key}")[["v", "w"]].{exact}()
        pd.get_dummies(x.{key}, dtype=int).groupby(x.n).sum()
    """,
    ("rows", "summary"): """
        x.groupby("{key}", as_index=False).v.{exact}()
        x.groupby({keys}).v.{exact}().reset_index()
    """,
    ("summary", "end"): """
        x
        x.loc[x.v.idxmax(), "v"]
        x.v.to_numpy()
        x.assign(share=x.v / x.v.abs().max())
        x.sort_values("v", kind="stable").head(2)
        x.v.loc[1]
        len(x)
    """,
    ("by_g", "series"): """
        x
        x {op} {other}.groupby("g").v.{exact}()
        x {op} {other}.groupby("c").v.{exact}()
        x.add({other}.g.value_counts(), fill_value=0)
        x * pd.Series(dict(b=2, a=3, c=1))
        x.where({other}.groupby("g").size() > 1)
        x.mask({other}.groupby("g").size() > 1, 0)
        x[{other}.groupby("g").size() > 1]
        x.reindex(["c", "z", "a"], fill_value=0)
        x.drop({label})
        x.loc[["b", "a"]]
    """,
    ("by_g", "grid"): """
        pd.concat([x, {other}.groupby("g").v.sum()], axis=1, keys=["i", "j"])
        pd.DataFrame(dict(i=x, j={other}.groupby("g").v.sum()))
    """,
    ("by_g", "end"): """
        x[{label}]
        x.get({label}, -1)
        x > {other}.groupby("g").v.sum()
        x.to_dict()
        [*x.index, x.sum()]
    """,
    ("levels", "series"): """
        x
        x.groupby(level={k} % 2).{exact}()
        x - x.groupby(level=0).transform("min")
    """,
    ("levels", "grid"): """
        x.unstack()
        x.unstack(0, fill_value=0)
        x[x > 0].unstack()
    """,
    ("series", "series"): """
        x[x {is} {k}]
        x.where(x {is} {k})
        x.sort_values(ascending={bool}, kind="stable")
        x.sort_index(ascending={bool})
        x.nlargest(2)
        x.head(2)
        x.tail(2)
        x.dropna()
        x.fillna(0)
        x.rank()
        x {op} 2
    """,
    ("series", "end"): """
        x
        x
        x.{reduce}()
        x.size
        x.cumsum()
        x.diff()
        x.iloc[{k} - 1]
        x.to_numpy()
        x / x.max()
        np.where(x > 0, x, -1)
        np.sort(x)
        x.reset_index(name="value")
    """,
    ("grid", "grid"): """
        x.fillna(0)
        x.T
        x.where(x {is} {k})
        x {op} 2
        x - x.min()
        x.sub(x.max(axis=1), axis=0)
        x + x.head(1).fillna(0).sum()
        x[x.count(axis=1) > 1]
        x.abs().clip(upper=2)
        x.head(2)
        x.cumsum()
        x.isna() * 1
        x.sort_index(ascending=False)
    """,
    ("grid", "series"): """
        x.{exact}()
        x.{exact}(axis=1)
        x.stack()
        x.apply(lambda column: column.max())
    """,
    ("grid", "end"): """
        x
        x
        x.{reduce}()
        x.{reduce}(axis=1)
        x.size
        x.shape
        x.to_numpy()
        x.assign(total=x.sum(axis=1))
        x.reindex(columns=["up", "q", "b"], fill_value=0)
        x.add_prefix("_").reset_index()
        x["up"]
        x.iloc[0]
        x.agg(["min", "count"])
    """,
}
_LONGEST = 6


def source(rng: random.Random) -> str:
    """Lines that are parted by `; `, of which the last gives the result."""
    kind, lines = "rows", []
    while kind != "end":
        options = [
            (to, step.strip())
            for (start, to), steps in STEPS.items()
            if start == kind and (to != kind or len(lines) < _LONGEST)
            for step in steps.strip().splitlines()
        ]
        kind, step = rng.choice(options)
        while re.search(r"{\w+}", step):
            step = re.sub(r"{(\w+)}", lambda name: rng.choice(CHOICES[name[1]]), step)
        lines.append(f"x = {step}")
    return "; ".join([*START, *lines, "x"])


def table(rng: random.Random) -> pd.DataFrame:
    rows = rng.choice([1, 3, 6, 9, 12, 12])

    def cells(*values, dtype=None):
        some = rng.sample(values, rng.randint(2, len(values)))
        return pd.Series(rng.choices(some, k=rows), dtype=dtype)

    return pd.DataFrame(
        {
            "id": cells("k3", "k1", "k4", "k2", dtype=str),
            "g": cells("a", "b", "c", dtype=str),
            "h": cells("p", "q", "r", None, dtype=str),
            "n": cells(0, 1, 2, 3),
            "v": cells(-2, -1, 0, 1, 2, 3),
            "w": cells(-1.5, 0, 0.25, 1, 2, np.nan, dtype=float),
            "big": cells(0, 7, 5000, 10**6, np.nan, dtype=float),
            "day": cells("2020-02-29", "2020-12-31", "2021-06-01", None, dtype="M8[us]"),
            "town": cells("Leeds", "Lee", "århus", "", "york", None, dtype=str),
            "when": cells(
                "2024-03-30 23:30", "2024-03-31 00:59", "2024-03-31 02:00", None, dtype="M8[us]"
            ).dt.tz_localize("Europe/London"),
        }
    )
