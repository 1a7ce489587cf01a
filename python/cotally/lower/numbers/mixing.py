"""Makes one array of the elements of several, whatever each of those may be."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from cotally.lower.core import int_arithmetic
from cotally.lower.core.ints import Ints
from cotally.lower.floats import forms
from cotally.lower.numbers import digits, floating, infinite, ratios, scaling, zeros
from cotally.lower.numbers.values import Value, common_kind, promote


def mixed(
    values: Sequence[Value], mix: Callable[[list[Ints]], Ints], *, exact: bool = False
) -> Value:
    """`mix` takes each element of its result from one of its operands. Unless the result is to be
    `exact`, they are rounded if their common denominator would be too large."""
    return zeros.mixed(_of_parts(list(map(infinite.parts, values)), mix, exact), values, mix)


def chosen(condition: Ints, if_one: Value, if_zero: Value) -> Value:
    def mix(pair: list[Ints]) -> Ints:
        return int_arithmetic.select(condition, *pair)

    kind = common_kind(if_one, if_zero)
    sides = [infinite.parts(promote(x, kind)) for x in (if_one, if_zero)]
    for at, side in enumerate(sides):
        # Beneath a side with no finite element, the other's numbers will do, and widen no range.
        if 1 in (side.finite.gaps.constant, side.either.constant):
            return zeros.mixed(_beside_blank(condition, sides, at), [if_one, if_zero], mix)
    return zeros.mixed(_of_parts(sides, mix, False), [if_one, if_zero], mix)


def _beside_blank(condition: Ints, sides: list[infinite.Parts], blank: int) -> Value:
    gaps = int_arithmetic.select(condition, *(side.finite.gaps for side in sides))
    below = int_arithmetic.select(condition, *(side.below for side in sides))
    above = int_arithmetic.select(condition, *(side.above for side in sides))
    numbers = sides[1 - blank].finite.broadcast(gaps.shape)
    return infinite.joined(replace(numbers, missing=gaps), below, above)


def _of_parts(parts: list[infinite.Parts], mix: Callable[[list[Ints]], Ints], exact: bool) -> Value:
    finite = [part.finite for part in parts]

    def in_fixed(*each: Value) -> Value:
        aligned = scaling.rescale(each) if exact else scaling.align(each)
        result = Value(mix([x.ints for x in aligned]), aligned[0].kind, aligned[0].denominator)
        return ratios.followed(result, lambda *exact: ratios.mixed(exact, mix), *each)

    result = floating.computed(in_fixed, lambda *x: forms.mixed(x, mix), digits.choice, finite)
    gaps = mix([x.gaps for x in finite]) if any(x.missing is not None for x in finite) else None
    result = result if gaps is None else replace(result, missing=gaps)
    if all(part.below.constant == part.above.constant == 0 for part in parts):
        return result
    below, above = mix([part.below for part in parts]), mix([part.above for part in parts])
    return infinite.joined(result, below, above)
