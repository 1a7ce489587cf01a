"""The sign of a float's zero, which decides whether 1 / -0.0 is -inf or inf.

It is worked out only for a divisor that may be 0, so that no other work pays for it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import BIT
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers import infinite, missing, ratios
from cotally.lower.numbers.values import Value, ZeroSigns

_Rule = Callable[..., Ints]


def _xor(a: Ints, b: Ints) -> Ints:
    both = int_arithmetic.multiply(int_arithmetic.multiply(a, b), 2)
    return (
        constant(0)
        if a.is_same(b)
        else int_arithmetic.subtract(int_arithmetic.add(a, b), both).narrow(BIT)
    )


# The sign bit of a result that is 0, from those of the operands (IEEE 754, section 6.3).
_RULES: dict[str, _Rule] = {
    **dict.fromkeys(("multiply", "divide", "floor_divide"), _xor),
    **dict.fromkeys(("ceil", "trunc", "rint", "round", "around", "reciprocal"), lambda a: a),
    "negative": compare.flip,
    "remainder": lambda _, b: b,
}
# These give -0.0 only where their first operand is that.
_KEEPERS = frozenset({"floor", "sqrt", "tanh", "expm1", "log1p", "clip"})
_REDUCTIONS = frozenset(
    {"min", "amin", "nanmin", "max", "amax", "nanmax", "sort", "prod", "cumprod", "cumsum"}
)
_DIVISORS = {"divide": 1, "floor_divide": 1, "reciprocal": 0}


def followed(name: str, arguments: Mapping[str, Any], result: Value) -> Value:
    """The result of the NumPy function of this name, as the signs of zeros make it."""
    if result.kind != "real" or result.size == 0:
        return result
    operands = [x for x in arguments.values() if isinstance(x, Value)]
    if name in ("power", "float_power"):
        return _of_power(operands[0], operands[1], result)
    if name in _REDUCTIONS:
        return _of_reduction(name, arguments, result)
    if name in _DIVISORS:
        result = _turned(result, operands[_DIVISORS[name]])
    if name in _RULES:
        may_be = name == "negative" or any(x.low < 0 or x.zero_signs for x in operands)
        return _signed(result, _RULES[name], operands) if may_be else result
    if not any(x.zero_signs for x in operands):
        return result
    if name in _KEEPERS:
        return _having(result, lambda: _negative_zeros(operands[0]), operands[:1])
    if name == "add" and all(x.zero_signs for x in operands):
        return _signed(result, int_arithmetic.multiply, operands)
    if name == "subtract" and operands[0].zero_signs:
        return _signed(result, lambda a, b: int_arithmetic.multiply(a, compare.flip(b)), operands)
    if name in ("minimum", "maximum", "fmin", "fmax"):
        return _having(result, lambda: missing.either(*map(_negative_zeros, operands)), operands)
    return result


def mixed(result: Value, values: Sequence[Value], mix: Callable[[list[Ints]], Ints]) -> Value:
    if not any(x.zero_signs for x in values):
        return result
    return _having(result, lambda: mix([_signs_of_zeros(x) for x in values]), values)


def _of_power(base: Value, exponent: Value, result: Value) -> Value:
    whole = exponent.ints.constant if exponent.denominator == 1 else None
    if whole is None or whole % 2 == 0 or not (base.zero_signs or base.infinities):
        return result
    return _signed(_turned(result, base) if whole < 0 else result, lambda a: a, [base])


def _of_reduction(name: str, arguments: Mapping[str, Any], result: Value) -> Value:
    """Among equal zeros NumPy picks either. Here a negative one wins."""
    x, is_product = arguments["a"], name.endswith("prod")
    if not (x.zero_signs or (is_product and x.low < 0)) or x.ndim == 0:
        return result
    axis = arguments.get("axis", -1 if name == "sort" else None)

    def counted(bits: Ints) -> Ints:
        if axis is None:
            bits = bits.reshape((bits.size,))
        for at in normalize_axis_tuple(0 if axis is None else axis, len(bits.shape)):
            shape = (*bits.shape[:at], 1, *bits.shape[at + 1 :])
            is_running = name.startswith("cum")
            bits = (
                int_arithmetic.running_total(bits, at)
                if is_running
                else int_arithmetic.total(bits, at).reshape(shape)
            )
        return bits if name == "sort" else bits.reshape(result.shape)

    def signs() -> Ints:
        if is_product:
            return compare.cut(counted(_sign_bits(x)), 1)[1]
        if name == "cumsum":
            return compare.is_zero(counted(compare.flip(_negative_zeros(x))))
        return compare.flip(compare.is_zero(counted(_negative_zeros(x))))

    return _having(result, signs, [x])


def _turned(quotient: Value, divisor: Value) -> Value:
    """Swaps the infinities where the divisor is -0.0."""
    if not (quotient.infinities and divisor.zero_signs):
        return quotient
    (finite, below, above), turns = infinite.parts(quotient), _negative_zeros(divisor)
    return infinite.joined(
        finite,
        int_arithmetic.select(turns, above, below),
        int_arithmetic.select(turns, below, above),
    )


def _signed(result: Value, rule: _Rule, operands: Sequence[Value]) -> Value:
    return _having(result, lambda: rule(*map(_sign_bits, operands)), operands)


def _having(result: Value, signs: Callable[[], Ints], operands: Sequence[Value]) -> Value:
    if not result.low <= 0 <= result.high:
        return replace(result, zero_signs=None)
    needs = [x.zero_signs for x in operands if x.zero_signs]
    return replace(result, zero_signs=ZeroSigns(signs, needs, result.ints))


def _signs_of_zeros(x: Value) -> Ints:
    return (x.zero_signs.bits() if x.zero_signs else constant(0)).broadcast(x.shape)


def _negative_zeros(x: Value) -> Ints:
    if not x.zero_signs:
        return constant(0, x.shape)
    finite = infinite.parts(x)
    zero = int_arithmetic.multiply(
        compare.is_zero(ratios.signed(finite.finite)), compare.flip(finite.either)
    )
    return int_arithmetic.multiply(zero, _signs_of_zeros(x))


def _sign_bits(x: Value) -> Ints:
    split = infinite.parts(x)
    negative = int_arithmetic.select(
        split.either, split.below, compare.is_negative(ratios.signed(x))
    )
    return int_arithmetic.add(negative, _negative_zeros(x)).narrow(BIT)
