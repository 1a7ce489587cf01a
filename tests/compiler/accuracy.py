"""Checks a program's exact outputs, which a float would round, against exact arithmetic."""

import decimal
import math
from fractions import Fraction
from unittest import mock

import numpy as np
from compiler.harness import array, build, givens, int_types, lowered, real_types
from hypothesis import strategies as st

from cotally.integers import pack
from cotally.lower.arrays import opening
from cotally.lower.numbers.missing import code
from cotally.lower.traced.compiled import Compiled

PRECISIONS = st.sampled_from([6, 0, 2, 6, 9, 14])
CONTEXT = decimal.Context(prec=150)


def precisely(name, *numbers):
    operands = (CONTEXT.divide(x.numerator, x.denominator) for x in numbers)
    return Fraction(getattr(CONTEXT, name)(*operands))


def ratio(a, b):
    return a / b if b else math.copysign(math.inf, a) if a else None


def types(bits, decimals=9):
    """From a few units to `bits` bits, and from whole numbers to tiny ones."""
    widths = st.sampled_from([3, bits // 4, bits // 2, bits])
    return widths.flatmap(lambda n: int_types(n) | real_types(n, decimals))


@st.composite
def spread(draw, types, count=8):
    """An input with its ends, and with numbers of every length between them."""
    x = draw(givens(types, (count,)))
    low, high = (
        int(Fraction(end) * 10 ** getattr(x.type, "decimals", 0)) for end in (x.type.lo, x.type.hi)
    )
    random = draw(st.randoms(use_true_random=True))
    for at in range(count // 2):
        length = random.randint(0, max(-low, high).bit_length())
        size = random.choice([random.getrandbits(length), 2**length, 2**length - 1])
        x.units[at] = min(max(random.choice([size, size, -size]), low), high)
    return x


def _fractions(compiled, integers, value):
    special = {} if value.missing is None else {code(value): None}
    if value.infinities:
        special |= {value.infinities.below: -math.inf, value.infinities.above: math.inf}
    if value.digits and value.digits.packing:
        floats = opening.floats(integers, value).tolist()
        return np.array(
            [Fraction(x) if math.isfinite(x) else x if x == x else None for x in floats]
        )
    exact = [special.get(n, Fraction(n, value.denominator)) for n in integers.tolist()]
    assert all(value.low <= x <= value.high for x in exact if isinstance(x, Fraction))
    return np.array(exact, object)


def exactly(expression, *given, **options):
    """The elements with all their digits: fractions, infinities, or None where missing."""
    names = [f"x{at}" for at in range(len(given))]
    inputs = {name: array(x.type, *x.units.shape) for name, x in zip(names, given, strict=True)}
    with mock.patch.object(opening, "_is_cut", return_value=False):
        compiled = build(
            lowered(lambda **x: {"y": expression(*x.values())}, expression), **inputs, **options
        )
    opened = compiled.code.simulate([pack(x.units) for x in given])
    with mock.patch.object(Compiled, "_numbers", _fractions):
        return np.ravel(compiled.decode(opened)["y"]).tolist()


def assert_accurate(expression, reference, *given, tolerance=None, relative=False, **options):
    """`reference` takes fractions, and gives None where the result must be missing."""
    tolerance = tolerance or Fraction(1, 10 ** options.get("precision", 6))
    rows = zip(*(map(Fraction, x.exact.flat) for x in given), strict=True)
    for got, row in zip(exactly(expression, *given, **options), rows, strict=True):
        want = reference(*row)
        if {want, got} & {None, math.inf, -math.inf}:
            assert got == want, row
        else:
            allowed = tolerance * (max(abs(want), 1) if relative else 1)
            is_float = got == float(got)  # What has an exponent is opened as a float64.
            assert abs(got - want) < max(allowed, is_float * abs(want) / 2**52), row


def range_of(expression, *types, **options):
    inputs = {f"x{at}": array(type, 3) for at, type in enumerate(types)}
    (reveal,) = build(
        lowered(lambda **x: {"y": expression(*x.values())}, expression), **inputs, **options
    ).reveals
    return reveal.low, reveal.high
