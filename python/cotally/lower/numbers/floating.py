"""Chooses between fixed and floating point.

A real is worked out in fixed point if that fits the field. If it may then have lost its digits, it
also carries a recipe for its floats, which only a step that needs those digits follows. Whichever
form nothing reads is dropped. A real that fits no field has floats alone.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias

from cotally.lower.core import compare, fitting, int_arithmetic
from cotally.lower.core.fields import FLOAT
from cotally.lower.core.graph import current
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, emit
from cotally.lower.floats import forms
from cotally.lower.floats.forms import Floats
from cotally.lower.floats.lazy import Lazy
from cotally.lower.numbers import digits, infinite, ratios, scaling
from cotally.lower.numbers.values import Digits, Value, common_kind

Span: TypeAlias = tuple[Fraction, Fraction]
Rule: TypeAlias = Callable[..., Digits]

ENDLESS = Fraction(2**1100)  # An end of a range that is this far out is no bound.
_ZERO = Fraction(0)
_LARGE_BITS = 40  # Work on larger numbers is cheaper in floats, once they are floats.
_WIDEST_BITS = 120
_KEPT_BITS = 56
_MOST_PLACES = 1100
_ANY_DENOMINATOR = 1 << 20  # So that nothing takes a float for a whole or an exact number.


def is_float(*values: Value) -> bool:
    """Whether any is to be worked on in floating point alone."""
    return any(x.digits and x.digits.is_float for x in values)


def is_lost(x: Value) -> bool:
    """Whether its fixed form may lack digits, and no exact ratio has them."""
    return bool(x.digits and x.digits.is_lost and not x.ratio)


def is_faint(x: Value) -> bool:
    """The same for a divisor or a logarithm, which magnify even an anchored error."""
    return bool(x.digits and x.digits.error and not x.ratio)


def needs_floats(*values: Value) -> bool:
    """For work that would see every digit of them, or round them."""
    widest = current().settings.widest_masked
    return any(
        is_float(x) or is_faint(x) or (x.digits and not x.ratio and x.ints.interval.bits > widest)
        for x in values
    )


def floats(x: Value) -> Floats:
    """Of a value with no infinities. Beneath a missing element is any number."""
    return lazy(x).get()


def lazy(x: Value) -> Lazy:
    if x.ratio and (digits.of(x).error or not fitting.fits(x.ints)):
        exact = x.ratio
        return Lazy(lambda: current().handlers.divide_out(exact))
    if x.digits and x.digits.floats:
        return x.digits.floats
    return Lazy(lambda: forms.exact(x.ints, Fraction(1, x.denominator)))


def computed(
    in_fixed: Callable[..., Value],
    in_floats: Callable[..., Floats],
    rule: Rule,
    operands: Sequence[Value],
    *,
    span: Span | None = None,
    roundings: int = 1,
    is_exact: bool = True,
) -> Value:
    """An operation on numbers with no infinities. The caller answers for the missing ones.

    `span` is a range that the result is known to have, if the floats do not show it. The
    operation `is_exact` if it rounds nothing but its operands.
    """
    if all(x.kind != "real" for x in operands):
        return in_fixed(*operands)
    common_kind(*operands)
    if all(x.size == 0 for x in operands):
        return in_fixed(*operands)
    if is_float(*operands):
        return value_of(in_floats(*map(floats, operands)), span, stays=span is None)
    result, seen = _attempt(in_fixed, operands, roundings)
    if result.kind != "real" or result.size == 0:
        return result
    if any(map(is_faint, operands)):
        result = result.exactly(None)
    if not (result.ratio or fitting.fits(result.ints)):
        return value_of(in_floats(*map(floats, operands)), span)
    if is_exact and seen is None and not _is_wide(result):
        return result
    found = rule(result, *(seen or map(operand, operands)))
    return tracked(result, found, Lazy(in_floats, [*map(lazy, operands)]))


def tracked(result: Value, found: Digits, recipe: Lazy) -> Value:
    """A fixed-point result, with what is known of its digits."""
    if result.size == 0:
        return result
    found = digits.settled(result, found)
    if found.error and result.ints.is_public and not result.ratio:
        # It is public only as it is rounded, or else its floats are public too.
        return replace(value_of(recipe.get()), missing=result.missing)
    is_needed = found.error or _is_wide(result)
    return result.known(replace(found, floats=recipe if is_needed else None))


def operand(x: Value) -> digits.Operand:
    return digits.Operand(x, digits.of(x), not (x.digits or x.ratio))


def compared(in_fixed: Callable[[Value, Value], Ints], a: Value, b: Value) -> Ints | None:
    """What a test gives in fixed point, or None if that would not tell the numbers apart."""
    if "real" not in (a.kind, b.kind) or a.size == 0 or b.size == 0:
        return in_fixed(a, b)
    if is_float(a, b):
        return None
    result, seen = _attempt(lambda *both: Value(in_fixed(*both), "bool"), [a, b], 1)
    if seen:
        error = sum(x.digits.error for x in seen)
        sizes = [digits.distance(x.value) for x in seen]
        sizes += [x.digits.floor for x in seen if x.digits.is_absolute and not x.digits.error]
        if error > scaling.tolerance() * max(sizes):
            return None
    return result.ints if fitting.fits(result.ints) else None


def value_of(x: Floats, span: Span | None = None, *, stays: bool = False) -> Value:
    """With a fixed form too, if there is room for one. If it `stays`, later work is in floats."""
    whole_bits = x.whole_bits
    limit = Fraction(2) ** min(max(whole_bits - 1, -2 * _MOST_PLACES), _WIDEST_BITS)
    if span and (size := max(-span[0], span[1])) < limit:
        whole_bits = forms.floor_log2(size or Fraction(1)) + 1
        if x.exponent.constant is None:
            x = forms.normal(x)
            x = replace(x, exponent=forms.at_most(x.exponent, whole_bits - forms.width() + 1))
    recipe, is_large = Lazy(lambda: x), stays or whole_bits > _LARGE_BITS
    exponent, least = x.exponent.interval.low, x.scale * x.least
    floor = least * Fraction(2) ** min(max(exponent, -_MOST_PLACES), _MOST_PLACES)
    if x.mantissa.constant == 0:
        return Value(x.mantissa, "real")
    if whole_bits > _WIDEST_BITS or whole_bits < _KEPT_BITS - _MOST_PLACES:
        return unbounded(x.mantissa, recipe, span)
    if x.exponent.constant is not None and x.whole_bits <= _WIDEST_BITS and not span:
        unit = x.scale * Fraction(2) ** exponent
        result = Value(
            int_arithmetic.multiply(x.mantissa, unit.numerator), "real", unit.denominator
        )
        if result.ints.interval.bits <= forms.exact_room():
            return result.known(Digits(floor, is_float=is_large, floats=recipe))
    places = max(scaling.grid_bits() + 8, _KEPT_BITS - whole_bits)
    ints = forms.fixed(x, places, whole_bits)
    if span:  # Rounding may have left it just outside, and only a comparison rules that out.
        ints = forms.at_least(ints, math.floor(span[0] * 2**places))
        ints = forms.at_most(ints, math.ceil(span[1] * 2**places))
    result = Value(ints, "real", 1 << places)
    if ints.is_public and not (x.mantissa.is_public and x.exponent.is_public):
        return unbounded(x.mantissa, recipe, span)
    found = digits.rounded(Digits(floor, is_relative=True), Fraction(1, 1 << places))
    return result.known(replace(digits.settled(result, found), is_float=is_large, floats=recipe))


def unbounded(signs: Ints, recipe: Lazy, span: Span | None = None) -> Value:
    """Floats with no fixed form, and with the shape and possible signs of these integers.

    Work that knows nothing of floats is refused, if its result is needed.
    """
    low = -ENDLESS if signs.interval.low < 0 else 0
    high = ENDLESS if signs.interval.high > 0 else 0
    if span:
        low, high = max(low, span[0]), min(high, span[1])
    low, high = math.floor(low * _ANY_DENOMINATOR), math.ceil(high * _ANY_DENOMINATOR)
    bounds = Interval(low, max(high, low + 1))
    ints = emit(FLOAT, [], signs.shape, bounds, number=len(current().nodes))
    return in_floats_alone(Value(ints, "real", _ANY_DENOMINATOR), recipe)


def in_floats_alone(x: Value, recipe: Lazy) -> Value:
    return x.known(Digits(1 / ENDLESS, ENDLESS, is_float=True, floats=recipe))


def as_float(x: Value) -> Value:
    """The same numbers, for work that is known beforehand to be too wide for fixed point."""

    def marked(finite: Value) -> Value:
        found = replace(digits.of(finite), is_float=True, floats=lazy(finite))
        return finite.exactly(None).known(found)

    return infinite.mapped(x, marked) if x.size and not x.is_public else x


def would_overflow(x: Value, factors: int) -> bool:
    """Whether a product of so many of its elements is too large for fixed point."""
    size = digits.largest(infinite.parts(x).finite)
    return size > 1 and factors * (forms.floor_log2(size**64)) >= 64 * current().settings.field_bits


def whole(x: Value, in_fixed: Callable[[Value], Value], decimals: int = 0, side: int = 0) -> Value:
    """Rounds to so many decimals, by a function that does it in fixed point. It takes the
    tiniest number of the sign `side` away from 0."""
    if not needs_floats(x):
        result = in_fixed(fixed_form(x))
        if x.kind != "real" or fitting.fits(result.ints):
            return result
        x = as_float(x)
    found, fine = digits.of(x), math.ceil(decimals * math.log2(10))
    # From `coarse` up, a float has no digit that is fine enough to be rounded.
    places, coarse = max(forms.width() + 2 + fine, 0), forms.width() - fine
    share = found.error * Fraction(2) ** fine
    is_fine = not (found.is_float or _is_wide(x)) and share <= (
        scaling.tolerance() if found.is_relative else 1 / 4
    )
    # With room for all its digits, the result is an exact decimal.
    has_room = not is_float(x) and x.whole_bits <= min(_LARGE_BITS, _WIDEST_BITS - fine)
    coarse = max(coarse, x.whole_bits + 1) if has_room else coarse
    ints, denominator = x.ints, x.denominator
    if not is_fine:
        exact = forms.normal(floats(x))
        ints = forms.fixed(exact, places, min(coarse, max(exact.whole_bits, -fine)))
        denominator = 1 << places
    if side and side in (floats(x).sign.interval.low, floats(x).sign.interval.high):
        tiny = int_arithmetic.multiply(compare.is_zero(ints), floats(x).sign)
        ints = int_arithmetic.add(ints, tiny)
    result = replace(in_fixed(Value(ints, "real", denominator)), missing=x.missing)
    if is_fine or has_room or exact.whole_bits <= coarse:
        return result
    is_large = compare.less(constant(coarse - forms.width()), exact.exponent)
    both = [exact, floats(result)]
    large = forms.mixed(both, lambda pair: int_arithmetic.select(is_large, *pair))
    return replace(value_of(large, stays=is_float(x)), missing=x.missing)


def fixed_form(x: Value) -> Value:
    return x.known(None)


def to_decimals(x: Value, whole_bits: int) -> Value:
    """For a step that needs decimals, not significant digits, and to which all sizes beyond
    2**whole_bits are alike."""
    is_coarse = x.digits and x.digits.error > scaling.tolerance() / 4 and not x.ratio
    if not (is_coarse or is_float(x) or (x.digits and _is_wide(x))):
        return fixed_form(x)
    exact, places = floats(x), scaling.grid_bits() + 1
    ints = forms.fixed(exact, places, max(min(whole_bits, exact.whole_bits), 0))
    return Value(ints, "real", 1 << places, x.missing)


def span_of(x: Value) -> Span:
    """The range of a value with no infinities, with room for what its fixed form has lost."""
    error = x.digits.error if x.digits and x.digits.error < ENDLESS else 0
    low, high = (
        end if error <= scaling.tolerance() * abs(end) else end + side * error
        for end, side in ((x.low, -1), (x.high, 1))
    )
    signs = ratios.signed(x).interval  # Rounding can have wiped out one of them.
    return max(low, _ZERO) if signs.low >= 0 else low, min(high, _ZERO) if signs.high <= 0 else high


def _attempt(
    in_fixed: Callable[..., Value], operands: Sequence[Value], roundings: int
) -> tuple[Value, list[digits.Operand] | None]:
    """The result, and the operands as it rounded them, unless they are all exact."""
    record = current().roundings
    known = len(record)
    forms_of = {x: fixed_form(x) for x in operands}  # An operand that is given twice stays one.
    result = in_fixed(*(forms_of[x] for x in operands))
    steps = record[known:]
    if not steps and not any(x.digits or x.ratio for x in operands):
        return result, None
    seen = []
    for x in operands:
        found = operand(x)
        own = steps_of(x, steps)
        if own:
            after = digits.rounded(found.digits, max(own), 2 * roundings)
            found = found._replace(digits=after)
        seen.append(found)
    return result, seen


def steps_of(x: Value, roundings: Sequence[tuple[Value, Fraction]]) -> list[Fraction]:
    """By how much these moved `x`. A public factor may first have been cancelled against the other
    one's denominator, which changes the units of both."""
    return [
        step * digits.largest(x) / digits.largest(rounded)
        for rounded, step in roundings
        if rounded.ints.constant != 0
        and (rounded.ints is x.ints or (rounded.is_public and x.is_public))
    ]


def _is_wide(x: Value) -> bool:
    """Whether it is too wide to be made into floats later."""
    return x.ints.interval.bits > ratios.room()
