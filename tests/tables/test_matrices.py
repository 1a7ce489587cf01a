"""With hidden rows, matrix code gives what NumPy gives on the present ones."""

import numpy as np
import pytest
from tables.staff import assert_like_pandas, program_of, refusal, simulated, staff

import cotally as mpc

ARRAYS = (
    'T = r[["age", "grade", "bonus"]]; X = T.to_numpy(); y = r.age.to_numpy(); w = r.grade.values'
)
# Hidden rows hold missing cells. After the merge, pandas' order is a sort that has been put off.
FILTERED = f"r = df[df.bonus.notna() & (df.age > 25)]; {ARRAYS}"
MERGED = (
    'r = df[["id", "age"]][::-1].merge(df[["id", "grade", "bonus"]].dropna(), validate="1:m"); '
    + ARRAYS
)
GAPS = f"r = df[df.age > 25]; {ARRAYS}"
NONE = f"r = df[df.age * df.grade == 97]; {ARRAYS}"
GROUPS = (
    'o = pd.crosstab(df.level, df.grade); G = o.to_numpy(); s = df.groupby("level").age.sum(); '
    "D = pd.get_dummies(df.level.astype(str)).to_numpy(float)"
)

PRODUCTS = """
X.T @ X
X.T @ (X * w[:, None])
y @ X, X @ [1, 2, 0.5], np.dot(w, y), y.dot(X), np.vdot(X, X), np.inner(X.T, X.T)
np.vecdot(X, X), np.vecdot(X, X, axis=0), np.tensordot(X, X, 2) + 0
(X[:, :, None] * X[:, None, :]).sum(axis=0), np.ones((2, 1, 1)) * X.T @ np.stack([X, -X])
np.outer(y, w).sum(), X.T @ np.diag(w) @ X, np.subtract.outer(y, [1, 2])
T.T @ T
T.T @ r.age, r.age @ T, r.age @ r.grade, r.age.dot(y), T.T.dot(X), T.T.T.sum(), T.T.values
T @ pd.Series({"bonus": 1, "age": 2, "grade": 3}), T @ np.eye(3), np.eye(3) @ T.T @ y, X.T @ T
T.prod(axis=1), T.grade.prod(), T[["grade"]].prod()
"""
STATISTICS = """
X.sum(), X.sum(axis=0), X.sum(axis=1), X.mean(axis=0), X.mean(), X.T.mean(1, keepdims=True)
X.min(axis=0), X.max(), np.ptp(X, axis=0), X.max(axis=1), X.argmax(axis=1), y.max(initial=99)
X.var(axis=0, ddof=1), y.std(), w.prod(), (X > 30).any(axis=0), (X > 0).all(axis=0)
np.nansum(X, axis=0), np.nanmean(X, axis=0), np.nanmax(X), np.nanstd(X), np.count_nonzero(w - 1)
np.median(X, axis=0), np.nanquantile(X, [0.1, 0.5], axis=0), np.percentile(y, 30, method="lower")
np.average(X, axis=0, weights=w), np.average(y), np.average(X, axis=1, weights=[1, 2, 3])
np.linalg.norm(X, axis=0), np.linalg.norm(y, 1), y.sum(where=w > 1), np.add.reduce(X)
np.cov(X.T), np.cov(r.age, r.grade, bias=True), np.cov(y) + 0, np.corrcoef(T, rowvar=False)
np.histogram(r.age, [18, 30, 50, 70]), np.bincount(w, minlength=7), np.bincount(w, y, 7)
np.histogram(X.ravel(), 3, (0, 60), True), np.histogram(y, [0, 40, 99], weights=X[:, 2])
np.cumsum(X, axis=0), X.cumsum(axis=1), w.cumprod(), X.cumsum()
"""
SHAPES = """
X, X.T, X[:, 1], X[..., [2, 0]], X[:, None, 1:], y.reshape(-1, 1), X.ravel(), X.T.flatten()
np.column_stack([np.ones_like(y), r.age, T]), np.array([y, w]), np.stack([y, w], axis=-1)
np.hstack([X, y[:, None]]), np.vstack([X, X]), np.append(y, 5), np.insert(X, 0, 1, axis=1)
np.concatenate([y, w]) @ np.concatenate([w, y]), np.mean([y, w], axis=0), np.asarray(T)
np.sort(X, axis=1), np.diff(X), np.delete(X, 1, axis=1), np.split(X, [1], axis=1), [*X.T]
X[w > 1].mean(axis=0), y[r.grade == 1], X[w > 1, 0], X[X > 30], X.shape, X.size, np.ndim(X)
np.where(X > 30, X, -1), np.clip(X, 0, y[:, None]), X.round(), divmod(y, w), np.isin(X, [1, 2])
mpc.lookup(np.arange(14).reshape(7, 2), w), np.digitize(X, [3, 30]), np.select([X > 9], [X], 1)
Z = X.copy(); v = Z[:, 0]; Z -= 1; Z[w > 1] *= 2; Z[Z > 99] = 0; Z[:, 1] = y; Z, v, X
pd.DataFrame(X * 2, columns=[*"abc"]), T + X, r.assign(z=X @ [1, 1, 1]).z, pd.isna(X)
"""
CASES = [line for line in (PRODUCTS + STATISTICS + SHAPES).splitlines() if line]


@pytest.mark.parametrize("source", CASES)
def test_like_numpy(source):
    assert_like_pandas(f"{MERGED}; {source}")


@pytest.mark.parametrize("source", ["X.T @ X, y @ X", *STATISTICS.strip().splitlines()])
def test_only_a_present_row_spreads_its_missing_cell(source):
    table = staff().assign(pay=lambda df: (df.pay - 10**9).fillna(7).where(df.age > 25) + 10**9)
    assert table.pay.isna().any()
    rows = GAPS.replace('"bonus"]]', '"bonus"]].assign(pay=r.pay - 10**9)')
    assert_like_pandas(f"{rows}; {source.replace('[1, 2, 3]', '[1, 2, 3, 4]')}", table)


def test_a_hidden_float_takes_no_digits_from_the_others():
    rows = f"{FILTERED}; v = np.exp(-3.0 * y); V = np.column_stack([v, v * w])"
    assert_like_pandas(f"{rows}; np.log(V.sum(axis=0)), np.log(w @ V)")


def test_padding_is_hidden_too():
    assert_like_pandas('X = df[["age", "grade"]]; X.T @ X, np.cov(X.values.T)', max_rows=30)


def test_no_rows():
    assert_like_pandas(f"{NONE}; X.T @ X, X.sum(0), X.mean(0), np.cov(y, w), X.shape, X")


def test_fits():
    design = "A = np.column_stack([np.ones_like(y), r.grade, r.bonus])"
    fits = "b, rest, rank, _ = np.linalg.lstsq(A, r.age); b, rest, rank, ((y - A @ b) ** 2).mean()"
    assert_like_pandas(f"{FILTERED}; {design}; {fits}")
    assert_like_pandas(f"{MERGED}; np.polyfit(r.bonus, y, 2), np.polyfit(y, X, 1, w=w / 4)")


def test_a_fit_needs_enough_present_rows():
    with pytest.raises(mpc.InputError, match="depend on each other"):
        simulated(f"{NONE}; np.polyfit(y, w, 1)")


def test_a_hidden_row_stops_no_run():
    checked = "mpc.check_range(X[:, :2], [26, 1], [70, 4]).sum(axis=0)"
    assert_like_pandas(f"{FILTERED}; {checked}, np.log(y - 25).sum(), X.T @ (1 / (y - 25))")
    with pytest.raises(mpc.InputError, match="check_range"):
        simulated(f"{FILTERED}; mpc.check_range(X, 0, 99).sum()")


@pytest.mark.parametrize(
    "source",
    [
        "G, G.T, s.to_numpy(), s @ s, s.values @ G, o.T @ o, o / G.sum(axis=1)[:, None].sum()",
        "e = np.outer(G.sum(1), G.sum(0)) / G.sum(); ((G - e) ** 2 / e).sum(), np.cov(G)",
        "np.linalg.lstsq(D, df.age)[:3], np.diag(np.linalg.inv(D.T @ D))",
        "np.linalg.solve(D.T @ D, D.T @ df.age), np.polyfit(s, s * 2 + 1, 1), np.cumsum(s.values)",
    ],
)
def test_absent_groups(source):
    assert_like_pandas(f"{GROUPS}; {source}")
    checks = program_of(f"{GROUPS}; {source}").plan({"df": 9}).to_dict()["disclosures"]
    assert not any("every group" in each["what"] for each in checks)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("len(X)", "np.ones_like"),
        ("np.ones(X.shape[0])", "cannot be a length"),
        ("X[0]", "by their position"),
        ("X[1:].sum()", "by their position"),
        ("y.argmax()", "np.argmax needs the number of rows"),
        ("np.diff(y)", "np.diff needs the number of rows"),
        ("X.reshape(3, -1)", "np.reshape needs the number of rows"),
        ("np.arange(10) @ X", "same rows"),
        ("df.age.to_numpy() @ X", "same rows"),
        ("y[w > 1] + y", "same rows"),
        ("y.tolist()", "number of rows"),
        ("T.T.sum()", "only in a product"),
        ("T.T * 2", "only in a product"),
        ("T.T", "only in a product"),
        ("X[w > 1, [0, 1]]", "one axis"),
        ("np.sum(X, out=y)", "out="),
        ("np.einsum('ij->j', X)", "np.tensordot"),
    ],
)
def test_refusals(source, words):
    assert words in refusal(f"{FILTERED}; {source}")


@pytest.mark.parametrize(
    ("source", "row_level"),
    [
        ("X.T @ X, T.T @ T, np.cov(X.T), X[w > 1].mean(axis=0), X.shape, w.prod()", False),
        ("np.eye(3) @ T.T @ y, np.histogram(y, [0, 30, 99])", False),
        ("X @ [1, 2, 3]", True),
        ("X[y == y.max()].sum(axis=0)", True),
        ("T.T.values", True),
    ],
)
def test_the_row_level_mark(source, row_level):
    (output,) = program_of(f"{FILTERED}; {source}").plan({"df": 9}).to_dict()["reveals"]
    assert output["row_level"] == row_level


def test_a_real_run():
    table = staff()[:6]
    program = program_of(f"{FILTERED}; X[:, :2].T @ y")
    got = program.run({"df": {"north": table[:3], "south": table[3:]}})["result"]
    kept = table[table.bonus.notna() & (table.age > 25)]
    assert np.array_equal(got, kept[["age", "grade"]].T @ kept.age)
