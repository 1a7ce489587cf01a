"""Which NumPy functions work on secrets, and where the code for each is.

A module is imported when a program first needs it, which keeps the start of a small job short.
"""

import functools
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeAlias

from cotally.lower.numbers import missing

Handler: TypeAlias = Callable[..., Any]
# A function's path in `lower`, or the path of one that makes it, with its arguments.
Recipe: TypeAlias = str | tuple[str, *tuple["Recipe | int | None", ...]]

SCIPYS = ("erf", "erfc", "expit")


def _named(module: str, names: str) -> dict[str, Recipe]:
    return {name: f"{module}.{name}" for name in names.split()}


def _arrays(module: str, names: str) -> dict[str, Recipe]:
    return _named(f"arrays.{module}", names)


# Those whose result may share memory with their first argument.
VIEWS: dict[str, Recipe] = {
    **_arrays("shapes", "reshape ravel squeeze expand_dims atleast_1d atleast_2d atleast_3d"),
    **_arrays("shapes", "transpose swapaxes matrix_transpose moveaxis flip flipud fliplr"),
    **_arrays("shapes", "diagonal broadcast_to"),
    **_arrays("joining", "split array_split hsplit vsplit"),
    "diag": "arrays.rearranging.diag",
    "lib.stride_tricks.sliding_window_view": "arrays.shapes.sliding_window_view",
    "asarray": "arrays.creation.asarray",
    "asanyarray": "arrays.creation.asarray",
}
# By their names in NumPy, ufuncs included.
FUNCTIONS: dict[str, Recipe] = {
    **VIEWS,
    **_arrays("reductions", "ptp argmin argmax count_nonzero array_equal"),
    **_arrays("aggregates", "mean average cumsum cumprod"),
    **_arrays("rounding", "floor ceil trunc rint around sign fabs"),
    **_arrays("choices", "select isin digitize"),
    **_arrays("rearranging", "triu tril insert pad"),
    **_arrays("arithmetic", "add subtract multiply divide floor_divide remainder square"),
    **_arrays("arithmetic", "negative positive absolute"),
    **_arrays("logic", "less less_equal greater greater_equal equal not_equal"),
    **_arrays("logic", "logical_and logical_or logical_xor logical_not"),
    **_arrays("bitwise", "bitwise_and bitwise_or bitwise_xor invert left_shift right_shift"),
    **_arrays("logic", "where minimum maximum clip astype"),
    **_arrays("products", "matmul dot inner vdot vecdot outer tensordot"),
    **_arrays("shapes", "tile repeat"),
    **_arrays("sorting", "sort argsort lexsort partition argpartition take take_along_axis"),
    **_arrays("quantiles", "median quantile percentile nanmedian nanquantile nanpercentile"),
    **_arrays("joining", "concatenate stack hstack vstack dstack column_stack"),
    **_arrays("joining", "append roll delete diff trace"),
    **_arrays("creation", "array copy full full_like zeros_like ones_like shape ndim size"),
    **_arrays("nans", "isnan isfinite isinf isposinf isneginf nan_to_num fmin fmax"),
    **_arrays("nans", "nansum nanprod nancumsum nanmean nanmin nanmax"),
    **_arrays("powers", "power float_power"),
    **_arrays("functions", "exp exp2 expm1 log log2 log10 log1p logaddexp"),
    **_arrays("functions", "sqrt tanh hypot reciprocal"),
    **_arrays("histograms", "histogram bincount"),
    **_arrays("searching", "searchsorted interp"),
    **_arrays("special", " ".join(SCIPYS)),
    **_named("linalg.variance", "var std nanvar nanstd cov corrcoef"),
    **{f"linalg.{name}": f"linalg.solvers.{name}" for name in ("solve", "inv", "lstsq")},
    **{f"linalg.{name}": f"linalg.eigen.{name}" for name in ("eigh", "eigvalsh")},
    "linalg.norm": "linalg.norms.norm",
    "polyfit": "linalg.solvers.polyfit",
    "divmod": "arrays.arithmetic.divide_with_remainder",
    "empty_like": "arrays.creation.zeros_like",
    "round": "arrays.rounding.around",
}
# For each ufunc that reduces: the reduction's names, its code, and its identity.
_REDUCING = {
    "add": ("sum", "total", 0),
    "multiply": ("prod", "prod", 1),
    "minimum": ("min amin", "least", None),
    "maximum": ("max amax", "greatest", None),
    "logical_or": ("any", "any_true", 0),
    "logical_and": ("all", "all_true", 1),
}
for _ufunc, (_names, _code, _identity) in _REDUCING.items():
    _reduce = f"arrays.reductions.{_code}"
    _whole = "arrays.aggregates.reduction", _reduce, FUNCTIONS[_ufunc], _identity
    FUNCTIONS |= dict.fromkeys(_names.split(), _whole)
    FUNCTIONS[f"{_ufunc}.reduce"] = "arrays.aggregates.along_first_axis", _reduce
for _ufunc in ("minimum", "maximum"):
    FUNCTIONS[f"{_ufunc}.accumulate"] = "arrays.aggregates.accumulation", FUNCTIONS[_ufunc]
for _ufunc in ("add", "subtract", "multiply", "minimum", "maximum", "equal", "less", "greater"):
    FUNCTIONS[f"{_ufunc}.outer"] = "arrays.aggregates.all_pairs", FUNCTIONS[_ufunc]

# These carry missing values and infinities because all that they call does. Others are marked
# where they are defined, and a handler with no mark is refused them.
_CARRY_MISSING = {
    path
    for module, names in {
        "shapes": """reshape ravel squeeze expand_dims atleast_1d atleast_2d atleast_3d tile repeat
            transpose swapaxes matrix_transpose moveaxis flip flipud fliplr diagonal broadcast_to
            sliding_window_view""",
        "joining": """concatenate stack hstack vstack dstack column_stack append roll delete diff
            trace split array_split hsplit vsplit""",
        "rearranging": "diag triu tril insert pad",
        "creation": "array asarray copy full full_like zeros_like ones_like shape ndim size",
        "reductions": "ptp argmin argmax count_nonzero array_equal",
        "aggregates": "mean average cumsum cumprod",
        "products": "matmul dot inner vdot vecdot outer tensordot",
        "arithmetic": "multiply divide_with_remainder",
        "rounding": "rint fabs",
        "logic": """greater not_equal logical_and logical_or logical_xor logical_not where minimum
            maximum clip astype""",
        "choices": "select isin digitize",
    }.items()
    for path in _arrays(module, names).values()
}


def handler_of(name: str) -> Handler:
    return _made(FUNCTIONS[name])


@functools.cache
def _made(recipe: Recipe) -> Handler:
    if isinstance(recipe, tuple):
        arguments = (_made(x) if isinstance(x, str | tuple) else x for x in recipe[1:])
        made: Handler = _made(recipe[0])(*arguments)
        return made
    module, _, name = recipe.rpartition(".")
    found: Handler = getattr(import_module(f"cotally.lower.{module}"), name)
    return missing.aware(found) if recipe in _CARRY_MISSING else found
