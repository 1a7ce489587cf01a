"""Which NumPy functions work on secrets, and how their arguments reach the code for them."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from cotally.lower.arrays import (
    aggregates,
    arithmetic,
    bitwise,
    choices,
    creation,
    functions,
    histograms,
    joining,
    logic,
    nans,
    powers,
    products,
    quantiles,
    rearranging,
    reductions,
    rounding,
    searching,
    shapes,
    sorting,
    special,
)
from cotally.lower.core.graph import Node, current, refuse
from cotally.lower.linalg import eigen, norms, solvers, variance
from cotally.lower.numbers import deviations, missing, zeros
from cotally.lower.numbers.values import MAKE_FINITE, Value
from cotally.lower.traced import advice
from cotally.lower.traced.lifting import holds_secret, lift

Handler: TypeAlias = Callable[..., Any]


def _named(module: object, names: str) -> dict[str, Handler]:
    return {name: getattr(module, name) for name in names.split()}


# Those whose result may share memory with their first argument.
VIEWS: dict[str, Handler] = {
    **_named(shapes, "reshape ravel squeeze expand_dims atleast_1d atleast_2d atleast_3d"),
    **_named(shapes, "transpose swapaxes matrix_transpose moveaxis flip flipud fliplr diagonal"),
    **_named(joining, "split array_split hsplit vsplit"),
    "broadcast_to": shapes.broadcast_to,
    "diag": rearranging.diag,
    "lib.stride_tricks.sliding_window_view": shapes.sliding_window_view,
    "asarray": creation.asarray,
    "asanyarray": creation.asarray,
}
# For each ufunc that reduces: the reduction's names, its code, the ufunc's, and its identity.
_REDUCING: dict[str, tuple[str, Handler, Handler, int | None]] = {
    "add": ("sum", reductions.total, arithmetic.add, 0),
    "multiply": ("prod", reductions.prod, arithmetic.multiply, 1),
    "minimum": ("min amin", reductions.least, logic.minimum, None),
    "maximum": ("max amax", reductions.greatest, logic.maximum, None),
    "logical_or": ("any", reductions.any_true, logic.logical_or, 0),
    "logical_and": ("all", reductions.all_true, logic.logical_and, 1),
}
# By their names in NumPy, ufuncs included.
FUNCTIONS: dict[str, Handler] = {
    **VIEWS,
    **{
        name: aggregates.reduction(reduce, combine, identity)
        for names, reduce, combine, identity in _REDUCING.values()
        for name in names.split()
    },
    **{f"{name}.reduce": aggregates.along_first_axis(row[1]) for name, row in _REDUCING.items()},
    **_named(reductions, "ptp argmin argmax count_nonzero"),
    **_named(aggregates, "mean average cumsum cumprod"),
    **_named(rounding, "floor ceil trunc rint around sign fabs"),
    **_named(choices, "select isin digitize"),
    **_named(rearranging, "triu tril insert pad"),
    **_named(arithmetic, "add subtract multiply divide floor_divide remainder square"),
    **_named(arithmetic, "negative positive absolute"),
    **_named(logic, "less less_equal greater greater_equal equal not_equal"),
    **_named(logic, "logical_and logical_or logical_xor logical_not"),
    **_named(bitwise, "bitwise_and bitwise_or bitwise_xor invert left_shift right_shift"),
    **_named(logic, "where minimum maximum clip astype"),
    **_named(products, "matmul dot inner vdot vecdot outer tensordot"),
    **_named(shapes, "tile repeat"),
    **_named(sorting, "sort argsort lexsort partition argpartition take take_along_axis"),
    **_named(quantiles, "median quantile percentile nanmedian nanquantile nanpercentile"),
    **_named(joining, "concatenate stack hstack vstack dstack column_stack"),
    **_named(joining, "append roll delete diff trace"),
    **_named(creation, "array copy full full_like zeros_like ones_like shape ndim size"),
    "array_equal": reductions.array_equal,
    "divmod": arithmetic.divide_with_remainder,
    "empty_like": creation.zeros_like,
    "round": rounding.around,
    "minimum.accumulate": aggregates.accumulation(logic.minimum),
    "maximum.accumulate": aggregates.accumulation(logic.maximum),
}
FUNCTIONS |= {
    f"{name}.outer": aggregates.all_pairs(FUNCTIONS[name])
    for name in ("add", "subtract", "multiply", "minimum", "maximum", "equal", "less", "greater")
}
FUNCTIONS |= _named(nans, "isnan isfinite isinf isposinf isneginf nan_to_num fmin fmax")
FUNCTIONS |= _named(nans, "nansum nanprod nancumsum nanmean nanmin nanmax")
FUNCTIONS |= _named(powers, "power float_power")
FUNCTIONS |= _named(functions, "exp exp2 expm1 log log2 log10 log1p logaddexp")
FUNCTIONS |= _named(functions, "sqrt tanh hypot reciprocal")
FUNCTIONS |= _named(variance, "var std nanvar nanstd cov corrcoef")
FUNCTIONS |= _named(histograms, "histogram bincount") | {"linalg.norm": norms.norm}
FUNCTIONS |= {f"linalg.{name}": f for name, f in _named(solvers, "solve inv lstsq").items()}
FUNCTIONS |= {f"linalg.{name}": f for name, f in _named(eigen, "eigh eigvalsh").items()}
FUNCTIONS |= _named(solvers, "polyfit") | _named(searching, "searchsorted interp")
FUNCTIONS |= _named(special, " ".join(special.NAMES))

# These carry missing values and infinities because all that they call does. Others are marked
# where they are defined, and a handler with no mark is refused them.
_CARRY_MISSING = {
    shapes: """reshape ravel squeeze expand_dims atleast_1d atleast_2d atleast_3d broadcast_to tile
        transpose swapaxes matrix_transpose moveaxis flip flipud fliplr diagonal repeat
        sliding_window_view""",
    joining: """concatenate stack hstack vstack dstack column_stack append roll delete diff trace
        split array_split hsplit vsplit""",
    rearranging: "diag triu tril insert pad",
    creation: "array asarray copy full full_like zeros_like ones_like shape ndim size",
    reductions: "ptp argmin argmax count_nonzero array_equal",
    aggregates: "mean average cumsum cumprod",
    products: "matmul dot inner vdot vecdot outer tensordot",
    arithmetic: "multiply divide_with_remainder",
    rounding: "rint fabs",
    logic: """greater not_equal logical_and logical_or logical_xor logical_not where minimum maximum
        clip astype""",
    choices: "select isin digitize",
}
for _module, _names in _CARRY_MISSING.items():
    for _handler in _named(_module, _names).values():
        missing.aware(_handler)

_INSTEAD_OF_KEYWORD = {
    "out": "assign the result, and write a = a + x for a += x where a is a public array",
    "dtype": "secrets never overflow; to change their kind write x.astype(int)",
    "where": "write np.where(condition, x, other) first",
}
_NUMPY_DEFAULTS = {"out": None, "dtype": None, "order": "C"}
_PLAIN_REDUCTION = {"a", "axis", "keepdims", "ddof"}

# A handler's annotations say which of its arguments may be secret.
_LIFTERS: dict[object, Callable[[Any], object]] = {
    Value: lift,
    Value | None: lambda x: None if x is None else lift(x),
    Sequence[Value]: lambda arrays: [lift(array) for array in arrays],
}


def call(name: str, args: Sequence[object], kwargs: Mapping[str, object]) -> Any:
    handler = FUNCTIONS.get(name)
    if handler is None:
        raise refuse(advice.for_function(name))
    parameters = _parameters(handler)
    positional = [key for key, p in parameters.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
    if len(args) > len(positional):
        raise refuse(f"on secrets, {name} takes only ({', '.join(positional)}) by position")

    def prepared(key: str, argument: object) -> Any:
        if key not in parameters:
            instead = _INSTEAD_OF_KEYWORD.get(key, f"it takes only ({', '.join(parameters)})")
            raise refuse(f"{key}= is not supported in {name} on secrets; {instead}")
        if lifter := _LIFTERS.get(parameters[key].annotation):
            lifted = lifter(argument)
            if not missing.is_aware(handler) and missing.masks_in(lifted):
                raise refuse(
                    f"np.{name} is not supported on values that may be missing; "
                    "replace them first, with np.nan_to_num(x) or np.where(np.isnan(x), 0, x)"
                )
            if not missing.is_aware(handler) and isinstance(lifted, Value) and lifted.infinities:
                raise refuse(
                    f"np.{name} is not supported on values that may be infinite; {MAKE_FINITE}"
                )
            return lifted
        if holds_secret(argument):
            raise refuse(f"the argument {key!r} of {name} must be public, not secret")
        return argument

    given = {key: prepared(key, x) for key, x in zip(positional, args, strict=False)}
    keywords = {key: prepared(key, x) for key, x in kwargs.items() if not changes_nothing(key, x)}
    result = handler(*given.values(), **keywords)
    given |= keywords
    if isinstance(result, Value):
        result = zeros.followed(name, given, result)
    if name in deviations.CENTRES | deviations.SPREADS and given.keys() <= _PLAIN_REDUCTION:
        deviations.record_statistic(name, given["a"], given.get("axis"), result)
    if isinstance(result, Value) and isinstance(result.ints.source, Node):
        current().results.setdefault(result.ints.source, (f"np.{name}", result.denominator))
    return result


def changes_nothing(key: str, x: object) -> bool:
    if key == "copy":  # It decides only what shares memory, which the caller follows.
        return True
    return key in _NUMPY_DEFAULTS and isinstance(x, str | None) and x == _NUMPY_DEFAULTS[key]


@functools.cache
def _parameters(handler: Handler) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(handler).parameters
