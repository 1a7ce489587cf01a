"""Products and quotients that outgrow a float's exponent become infinite, as NumPy's do."""

from dataclasses import replace

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.ints import constant
from cotally.lower.floats import forms
from cotally.lower.numbers import floating, infinite, missing
from cotally.lower.numbers.values import Value


def followed(x: Value) -> Value:
    """It costs nothing unless the exponent's range reaches that far, as after many squarings."""
    if not floating.is_float(x):
        return x
    finite, below, above = infinite.parts(x)
    exact = floating.floats(finite)
    if exact.exponent.interval.high <= forms.FARTHEST:
        return x
    beyond = compare.less(constant(forms.FARTHEST), exact.exponent)
    beyond = int_arithmetic.multiply(beyond, compare.flip(missing.either(below, above)))
    below, above = (
        missing.either(known, int_arithmetic.multiply(beyond, compare.equal(exact.sign, side)))
        for known, side in ((below, constant(-1)), (above, constant(1)))
    )
    exact = replace(exact, exponent=forms.at_most(exact.exponent, forms.FARTHEST))
    kept = missing.marked(floating.value_of(exact, stays=True), x.missing)
    return infinite.joined(kept, below, above)
