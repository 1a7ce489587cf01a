"""What to write in place of a function or an attribute of NumPy's that secrets lack."""

import numpy as np

from cotally.lower.traced.functions import SCIPYS
from cotally.text import listed

_BY_NAMES = {
    "add.accumulate": "write x.cumsum(axis)",
    "multiply.accumulate": "write x.cumprod(axis)",
    "isclose": "write abs(a - b) <= tolerance",
    "allclose": "write (abs(a - b) <= tolerance).all()",
    "polyval": "write the polynomial out, as in (a * x + b) * x + c",
    "convolve": "write np.lib.stride_tricks.sliding_window_view(x, len(w)) @ w[::-1]",
    "correlate": "write np.lib.stride_tricks.sliding_window_view(x, len(w)) @ w",
    "apply_along_axis": "write np.stack([f(row) for row in x])",
    "fill_diagonal": "write x[range(n), range(n)] = value",
    "flat": "write x.ravel()",
    "einsum": "write it with @ or np.tensordot",
    "nonzero flatnonzero argwhere extract compress": (
        "it would reveal which elements hold; write np.where(condition, a, b)"
    ),
    "unique unique_values": "write pd.Series(x).drop_duplicates().sort_values()",
    "unique_counts": "write pd.Series(x).value_counts().sort_index()",
    "nanargmax": "write pd.Series(x).idxmax()",
    "nanargmin": "write pd.Series(x).idxmin()",
    "histogram2d": "write pd.crosstab(pd.cut(pd.Series(x), edges), pd.cut(pd.Series(w), edges))",
    "trapezoid": "write (np.diff(x) * (y[1:] + y[:-1]) / 2).sum()",
    "sinh": "write (np.exp(x) - np.exp(-x)) / 2",
    "cosh": "write (np.exp(x) + np.exp(-x)) / 2",
    "arctanh": "write np.log((1 + x) / (1 - x)) / 2",
    "cbrt": "write np.sign(x) * abs(x) ** (1 / 3)",
    "logit": "write np.log(x / (1 - x))",
    "ndtr": "write scipy.special.erfc(-x / 2**0.5) / 2",
    "sin cos tan arcsin arccos arctan arctan2": (
        "for an integer write mpc.lookup(table, i), or else np.interp(x, points, heights)"
    ),
    "linalg.eig linalg.eigvals": "for a symmetric matrix write np.linalg.eigh(a)",
    "linalg.svd linalg.svdvals": "for the singular values write np.linalg.eigvalsh(a.T @ a) ** 0.5",
    "linalg.det linalg.slogdet": "for a symmetric matrix write np.linalg.eigvalsh(a).prod()",
    "linalg.pinv": "for independent columns write np.linalg.solve(a.T @ a, a.T)",
    "linalg.cholesky linalg.qr": "to solve with it, write np.linalg.solve or np.linalg.lstsq",
    "linalg.matrix_power": "write a @ a",
}
INSTEAD = {name: advice for names, advice in _BY_NAMES.items() for name in names.split()}


def for_function(name: str) -> str:
    """Another library's ufuncs arrive here too, by their bare names."""
    if hasattr(np, name.partition(".")[0]):
        what, others = f"np.{name}", "docs/numpy.md#every-supported-function lists those that are"
    else:
        what, others = name, f"of SciPy's functions there are {listed(SCIPYS)}"
    return f"{what} is not supported on secrets; {INSTEAD.get(name, others)}"


def for_attribute(name: str) -> str:
    others = "docs/numpy.md#what-is-supported lists what is"
    return f".{name} is not supported on secrets; {INSTEAD.get(name, others)}"
