"""Missing values, which behave as NumPy's NaN.

A handler that is not marked `aware` never meets one: `dispatch` refuses the call.
"""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ParamSpec, TypeVar

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers.values import Value

_P = ParamSpec("_P")
_Handler = TypeVar("_Handler", bound=Callable[..., Any])
_aware: set[Callable[..., Any]] = set()


def aware(handler: _Handler) -> _Handler:
    """Marks a handler that gives missing values and infinities NumPy's meaning."""
    _aware.add(handler)
    return handler


def is_aware(handler: Callable[..., Any]) -> bool:
    return handler in _aware


def propagates(function: Callable[_P, Value]) -> Callable[_P, Value]:
    """For element-wise work whose result is missing wherever an operand is."""
    return _element_wise(function, marked)


def falsifies(function: Callable[_P, Value]) -> Callable[_P, Value]:
    """For element-wise tests that are false wherever an operand is missing."""
    return _element_wise(
        function, lambda x, gaps: x.having(int_arithmetic.multiply(x.ints, compare.flip(gaps)))
    )


def masks_in(*arguments: object) -> list[Ints]:
    """The masks of the values among these arguments, and in lists of them."""
    masks = []
    for x in arguments:
        if isinstance(x, list | tuple):
            masks += masks_in(*x)
        elif isinstance(x, Value) and x.missing is not None:
            masks.append(x.missing)
    return masks


def either(*masks: Ints | None) -> Ints:
    """1 wherever any of the masks is."""
    union, *others = [mask for mask in masks if mask is not None] or [constant(0)]
    for mask in others:
        if not mask.is_same(union):
            union = compare.flip(int_arithmetic.multiply(compare.flip(union), compare.flip(mask)))
    return union


def marked(x: Value, *masks: Ints | None) -> Value:
    """`x`, now also missing wherever one of the masks is 1."""
    return replace(x, missing=either(x.missing, *masks))


def filled(x: Value, units: int) -> Value:
    """`x` with this numerator in place of each missing element. A quotient is left rounded."""
    return replace(x.beneath, ints=int_arithmetic.select(x.gaps, constant(units), x.ints))


def code(x: Value) -> int:
    """The number that stands for a missing element of `x` in an output."""
    return x.ints.interval.high + 1


def revealed(x: Value) -> Ints:
    """What to open, so that a missing element tells nothing of the number beneath it."""
    return x.ints if x.missing is None else filled(x, code(x)).ints


def _element_wise(
    function: Callable[_P, Value], finish: Callable[[Value, Ints], Value]
) -> Callable[_P, Value]:
    @functools.wraps(function)
    def handler(*args: _P.args, **kwargs: _P.kwargs) -> Value:
        masks = masks_in(*args, *kwargs.values())
        if not masks:
            return function(*args, **kwargs)
        plain: Callable[..., Value] = function
        result = plain(*map(_beneath, args), **{key: _beneath(x) for key, x in kwargs.items()})
        return finish(result, either(*masks))

    return aware(handler)


def _beneath(x: object) -> object:
    """The ratio stays, since the result is masked wherever that means nothing."""
    return replace(x, missing=None) if isinstance(x, Value) and x.missing is not None else x
