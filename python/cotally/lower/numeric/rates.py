"""`/` by a secret in fixed point, which keeps its exact ratio for as long as that fits."""

from dataclasses import replace
from fractions import Fraction

from cotally.lower.core import compare, counts, int_arithmetic, relations
from cotally.lower.core.ints import common_shape
from cotally.lower.numbers import (
    cases,
    deviations,
    digits,
    floating,
    infinite,
    missing,
    ratios,
    scaling,
)
from cotally.lower.numbers.values import (
    Ratio,
    Value,
    require_ordered,
)
from cotally.lower.numeric import quotients


def rate(a: Value, b: Value) -> Value:
    quotient = _divide_by_secret(a, b)
    return quotient.exactly(quotient.ratio and replace(quotient.ratio, is_rate=True))


def _divide_by_secret(a: Value, b: Value) -> Value:
    """Any number where `b` is 0."""
    exact = exact_quotient(a, b)
    if is_share(a, b):
        result = quotients.divide(a, b, within=(0, Fraction(b.denominator, a.denominator)))
    elif exact and (
        ratios.is_narrow(exact) or (b.ratio and exact.is_exact and _magnifies(b.ratio))
    ):
        return quotients.divided_out(exact)
    elif a.size == 1 and a.is_public and a.ndim <= b.ndim:
        result = quotients.divide_into(b, a.low)
    else:
        result = quotients.divide(_fit_to_scale(a, 1 / ratios.smallest(ratios.of(b))), b)
    if exact and result.ratio:
        widest = max(exact.widest_division, result.ratio.widest_division)
        exact = replace(exact, error=result.ratio.error, widest_division=widest)
    return replace(result, missing=None).exactly(exact or result.ratio)


def lacks_digits(a: Value, b: Value) -> bool:
    """Whether dividing in fixed point would take a divisor that has lost its digits."""
    if not digits.of(b).error:
        return False
    exact = None if floating.is_faint(a) else exact_quotient(a, b)
    if not (b.ratio and exact):
        return True
    return _magnifies(b.ratio) and not (ratios.is_narrow(exact) or exact.is_exact)


def is_share(a: Value, b: Value) -> bool:
    return a.low >= 0 and relations.is_at_most(a.ints, b.ints)


def _magnifies(divisor: Ratio) -> bool:
    return divisor.error > scaling.tolerance() * ratios.smallest(divisor) ** 2


def exact_quotient(a: Value, b: Value) -> Ratio | None:
    """`a / b`, if either is a quotient already and the result is not too wide."""
    if not (a.ratio or b.ratio) or 0 in common_shape(a.ints, b.ints) or b.ints.constant == 0:
        return None
    require_ordered(a, b)
    exact = ratios.divide(ratios.of(a), ratios.of(b))
    exact = replace(exact, of_count=exact.of_count or counts.is_count(b.ints))
    return exact if ratios.fits(exact) else None


def with_poles(quotient: Value, a: Value, b: Value) -> Value:
    """Where `b` is 0: an infinity with the sign of `a`, or NaN if that is 0 too."""
    zero = compare.is_zero(ratios.signed(b))
    if zero.constant == 0 or is_share(a, b) or deviations.vanishes_with(a.ints, b.ints):
        return missing.marked(quotient, zero)
    below, gaps, above = (int_arithmetic.multiply(zero, bits) for bits in cases.by_sign(a).values())
    return infinite.joined(missing.marked(quotient, gaps), below, above)


def fit_to_multiply(a: Value, b: Value) -> tuple[Value, Value]:
    """A quotient gets the digits that the other factor would otherwise bring into view."""
    if floating.is_float(a, b):
        return a, b
    x = _fit_to_scale(a, max(-b.low, b.high))
    return x, x if a is b else _fit_to_scale(b, max(-a.low, a.high))


def _fit_to_scale(x: Value, factor: Fraction) -> Value:
    fitted = quotients.refined(x, scaling.tolerance() / factor) if factor > 1 else x
    if fitted is x or not (fitted.ratio and x.digits):
        return fitted
    error = min(x.digits.error, fitted.ratio.error)
    return fitted.known(digits.rounded(replace(x.digits, error=Fraction(0)), error))
