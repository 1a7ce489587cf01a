"""Extends element-wise work on finite numbers to infinities, with NumPy's own answers.

An operand's elements fall into a few cases, such as negative, zero and +inf. NumPy is asked about
one sample of each, and only the cases that its answers tell apart are ever tested for.
"""

import functools
import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ParamSpec, TypeAlias

import numpy as np

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import BIT
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers import infinite, missing, mixing, ratios
from cotally.lower.numbers.values import Value, number, require_ordered

_P = ParamSpec("_P")
Cases: TypeAlias = dict[float, Ints]  # By a sample of each, where it holds. Exactly one does.
_Split: TypeAlias = Callable[[Value], Cases]
_Outcome: TypeAlias = str  # A float's text, so that NaN equals itself, or the following.
_ITSELF = "the finite operand"


def by_sign(x: Value) -> Cases:
    ints = ratios.signed(x)
    negative, zero = compare.is_negative(ints), compare.is_zero(ints)
    positive = compare.flip(int_arithmetic.add(negative, zero)).narrow(BIT)
    return {-2.5: negative, 0.0: zero, 2.5: positive if ints.interval.high > 0 else constant(0)}


def arithmetic(ufunc: np.ufunc) -> Callable[[Callable[_P, Value]], Callable[_P, Value]]:
    """For a function that is also missing wherever an operand is."""
    return lambda function: missing.propagates(extends(ufunc)(function))


def comparison(ufunc: np.ufunc) -> Callable[[Callable[_P, Value]], Callable[_P, Value]]:
    """For a test that is also false wherever an operand is missing."""
    return lambda function: missing.falsifies(extends(ufunc)(function))


def extends(
    ufunc: np.ufunc, splits: Sequence[_Split] = (by_sign, by_sign)
) -> Callable[[Callable[_P, Value]], Callable[_P, Value]]:
    """For a function whose first arguments are the ufunc's, none of them missing."""

    def decorate(function: Callable[_P, Value]) -> Callable[_P, Value]:
        signature, plain = inspect.signature(function), _untyped(function)

        @functools.wraps(function)
        def handler(*args: _P.args, **kwargs: _P.kwargs) -> Value:
            if not any(isinstance(x, Value) and x.infinities for x in (*args, *kwargs.values())):
                return function(*args, **kwargs)
            bound = signature.bind(*args, **kwargs)
            require_ordered(*bound.args[: ufunc.nin])
            operands = [infinite.parts(x) for x in bound.args[: ufunc.nin]]
            result = plain(*(x.finite for x in operands), *bound.args[ufunc.nin :], **bound.kwargs)
            for outcome, where, other in _outcomes(ufunc, operands, splits):
                value = other if outcome == _ITSELF else _constant(float(outcome), result)
                result = mixing.chosen(where, value, result)
            return result

        return handler

    return decorate


def _untyped(function: Callable[..., Value]) -> Callable[..., Value]:
    return function


def _outcomes(
    ufunc: np.ufunc, operands: list[infinite.Parts], splits: Sequence[_Split]
) -> Iterator[tuple[_Outcome, Ints, Value]]:
    """What results from an infinity, where, and the other operand. The later of two counts."""
    for at, operand in enumerate(operands):
        other = operands[-1 - at]
        for sample, here in _infinities(operand).items():
            if len(operands) == 1:
                yield _answer(ufunc, [sample]), here, other.finite
                continue
            found: dict[_Outcome, Ints] = {}
            for beside, there in splits[1 - at](other.finite).items():
                if there.constant != 0:
                    outcome = _answer(ufunc, [sample, beside][:: 1 - 2 * at])
                    found[outcome] = int_arithmetic.add(found.get(outcome, 0), there).narrow(BIT)
            for outcome, there in found.items():
                yield (
                    outcome,
                    int_arithmetic.multiply(here, there) if len(found) > 1 else here,
                    other.finite,
                )
    if len(operands) == 2:
        for a, here in _infinities(operands[0]).items():
            for b, there in _infinities(operands[1]).items():
                yield (
                    _answer(ufunc, [a, b]),
                    int_arithmetic.multiply(here, there),
                    operands[0].finite,
                )


def _infinities(x: infinite.Parts) -> Cases:
    both = {-math.inf: x.below, math.inf: x.above}
    return {sample: bits for sample, bits in both.items() if bits.constant != 0}


def _answer(ufunc: Any, samples: list[float]) -> _Outcome:
    with np.errstate(all="ignore"):
        answer = float(ufunc(*samples))
    is_operand = answer in samples and math.isfinite(answer) and not answer.is_integer()
    return _ITSELF if is_operand else str(answer + 0.0)


def _constant(x: float, like: Value) -> Value:
    if math.isnan(x):
        return missing.marked(number(0, "real"), constant(1))
    if math.isinf(x):
        return infinite.infinity(int(math.copysign(1, x)))
    return number(int(x), like.kind)
