"""Reads a program's plain numbers exactly.

A float means the simplest fraction that rounds to it.
"""

import math
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import numpy as np

from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import public
from cotally.lower.core.layout import Array
from cotally.lower.numbers import infinite
from cotally.lower.numbers.values import Kind, Value, ZeroSigns, number, promote

# No two decimals with this many digits or fewer are the same float64.
_FLOAT_DIGITS = 15
_SHORT_DIGITS = 7  # No simpler fraction rounds to the float of so short a decimal.
_SIMPLE = 10**11  # With a smaller product of its terms, a fraction is hardly a coincidence.
_SHORT_NUMERATOR = 2**24  # Such a float, like 2**-40, was never rounded.
_LARGEST_COMMON = 2**64
_FEW = 1024  # Among more floats that are all decimals, none is taken for a fraction.


def from_plain(x: object) -> Value:
    if isinstance(x, bool | int):
        return number(int(x), _kind_of(x))
    array = _as_array(x)
    value = _from_array(x, array)
    if value.kind == "real" and (zero := np.asarray(array == 0, bool)).any():
        signs = np.signbit(np.where(zero, array, 0).astype(float))
        if signs.any():
            return replace(
                value, zero_signs=ZeroSigns(lambda: public(np.asarray(signs)), [], value.ints)
            )
    return value


def _from_array(x: object, array: Array) -> Value:
    if array.dtype.kind in "biu":
        return Value(public(array), "bool" if array.dtype == bool else "int")
    if array.dtype.kind not in "fO":
        raise _not_a_number(x if array.ndim == 0 else array.dtype.type)
    gaps, below, above = (
        np.asarray(x, bool) for x in (array != array, array == -math.inf, array == math.inf)
    )
    if (special := gaps | below | above).any():
        # A number that is there already stands beneath these, so the range grows no wider.
        present = array[~special]
        numbers = from_plain(
            np.where(special, present[:1] if present.size else 0, array).reshape(array.shape)
        )
        finite = replace(promote(numbers, "real"), missing=public(gaps))
        return infinite.joined(finite, public(below), public(above))
    if array.dtype == np.float64 and (short := _short_decimals(array)):
        return short

    items = [item[()] if isinstance(item, np.ndarray) else item for item in array.flat]
    kinds = {_kind_of(item) for item in items} or {"real"}
    kind: Kind = "real" if "real" in kinds else "int" if "int" in kinds else "bool"
    fractions, denominator = _over_one_denominator(items)
    numerators = [f.numerator * (denominator // f.denominator) for f in fractions]
    return Value(public(np.array(numerators, object).reshape(array.shape)), kind, denominator)


def exact(x: object) -> Fraction:
    if isinstance(x, Fraction):
        return x
    if isinstance(x, int | np.integer | np.bool_):
        return Fraction(int(x))
    if isinstance(x, float | np.floating):
        if math.isfinite(x):
            return _meaning(float(x))
        x = Decimal(float(x))
    if not isinstance(x, Decimal):
        raise _not_a_number(x)
    if x.is_nan():
        raise refuse("expected a number here, not NaN")
    if x.is_infinite():
        raise refuse("expected a finite number here")
    return Fraction(x)


def _meaning(x: float) -> Fraction:
    """2/3 for 0.6666666666666666. A short decimal means itself, though from about nine digits on
    some fraction with a smaller denominator rounds to the same float by chance."""
    written, stored = Decimal(repr(x)), Fraction(x)
    digits = len(written.normalize().as_tuple().digits)
    if digits > _FLOAT_DIGITS and (x.is_integer() or abs(stored.numerator) < _SHORT_NUMERATOR):
        return stored
    if x.is_integer() or digits <= _SHORT_DIGITS:
        return Fraction(written)
    size = abs(x)
    ends = [(Fraction(size) + Fraction(math.nextafter(size, to))) / 2 for to in (0, math.inf)]
    simple = _simplest_between(*ends)
    if digits <= _FLOAT_DIGITS and simple.numerator * simple.denominator >= _SIMPLE:
        return Fraction(written)
    return simple if x > 0 else -simple


def _simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """By continued fractions, for 0 <= low < high. Neither end counts."""
    whole = math.floor(low)
    if whole + 1 < high:
        return Fraction(whole + 1)
    if whole == low:
        return whole + Fraction(1, math.floor(1 / (high - whole)) + 1)
    return whole + 1 / _simplest_between(1 / (high - whole), 1 / (low - whole))


def _over_one_denominator(items: list[object]) -> tuple[list[Fraction], int]:
    """Arbitrary floats have no small common denominator. They then mean what they print as."""
    fractions, common = [], 1
    for item in items:
        fractions.append(exact(item))
        common = math.lcm(common, fractions[-1].denominator)
        if common > _LARGEST_COMMON and len(items) > 1:
            fractions = [
                Fraction(repr(float(x))) if isinstance(x, float | np.floating) else exact(x)
                for x in items
            ]
            return fractions, math.lcm(*{fraction.denominator for fraction in fractions})
    return fractions, common


def _as_array(x: object) -> Array:
    if isinstance(x, np.ndarray) and type(x) not in (np.ndarray, np.memmap):
        raise refuse(f"a {type(x).__name__} does not mix with secrets; write np.asarray(x)")
    # Left to itself, NumPy would make floats of a list such as [-1, 2**63].
    return np.asarray(x, dtype=object if isinstance(x, list | tuple | range) else None)


def _short_decimals(array: Array) -> Value | None:
    """The usual case, without a loop over the elements."""
    largest = float(np.abs(array).max(initial=0))
    for decimals in range(_FLOAT_DIGITS + 1):
        scale = 10**decimals
        if not largest * scale < 10**_FLOAT_DIGITS:
            break
        units = np.asarray(np.rint(array * scale))
        if (units / scale == array).all():
            if largest * scale >= 10**_SHORT_DIGITS and array.size <= _FEW:
                return None
            whole = units.astype(np.int64)
            common = math.gcd(int(np.gcd.reduce(whole, axis=None, initial=0)), scale)
            return Value(public(np.asarray(whole // common)), "real", scale // common)
    return None


def _kind_of(x: object) -> Kind:
    if isinstance(x, bool | np.bool_):
        return "bool"
    return "int" if isinstance(x, int | np.integer) else "real"


def _not_a_number(x: object) -> Exception:
    name = x.__name__ if isinstance(x, type) else type(x).__name__
    return refuse(f"expected numbers, or arrays of them with rows of equal length, not {name}")
