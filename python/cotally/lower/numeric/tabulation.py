"""Looks a function up in a table where its operand has few values, which is cheaper."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Concatenate, ParamSpec

import numpy as np

from cotally.lower.core import int_arithmetic
from cotally.lower.core.intervals import BIT
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.core.lookups import lookup
from cotally.lower.floats import forms
from cotally.lower.floats.forms import Floats
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Value

_P = ParamSpec("_P")
_MOST_ENTRIES = 2048  # About 130 triples, and a fraction of the rounds that computing takes.


def tabulated(
    function: Callable[Concatenate[Value, _P], Value],
) -> Callable[Concatenate[Value, _P], Value]:
    """For an element-wise function that carries missing values. It fills its own table."""

    @functools.wraps(function)
    def handler(x: Value, /, *args: _P.args, **kwargs: _P.kwargs) -> Value:
        interval = x.ints.interval
        if x.ints.is_public or interval.width >= _MOST_ENTRIES:
            return function(x, *args, **kwargs)
        every = int_arithmetic.add(public(np.arange(interval.width + 1)), interval.low)
        table = function(x.beneath.having(every), *args, **kwargs)
        index = int_arithmetic.subtract(x.ints, interval.low)
        if table.missing is None:
            return replace(table, ints=lookup(table.ints, index), missing=x.missing)
        both = lookup(public(np.stack([table.ints.values(), table.missing.values()], 1)), index)
        numbers = both.along(x.ndim, 0).narrow(table.ints.interval)
        gaps = missing.either(both.along(x.ndim, 1).narrow(BIT), x.missing)
        return replace(table, ints=numbers, missing=gaps)

    return handler


def floats_of(x: Ints, function: Callable[[Ints], Floats], bits: int | None = None) -> Floats:
    """The same for a function that gives floats, which a table holds in their normal form."""
    if x.is_public or x.interval.width >= _MOST_ENTRIES:
        return function(x)
    every = int_arithmetic.add(public(np.arange(x.interval.width + 1)), x.interval.low)
    table = forms.normal(function(every), bits)
    columns = table.mantissa, table.exponent, table.sign
    varying = [each for each in columns if each.constant is None] or [table.sign]
    index = int_arithmetic.subtract(x, x.interval.low)
    rows = lookup(public(np.stack([each.values() for each in varying], 1)), index)
    found = iter(rows.along(len(x.shape), at).narrow(y.interval) for at, y in enumerate(varying))
    mantissa, exponent, sign = (
        next(found) if each.constant is None else constant(each.constant, x.shape)
        for each in columns
    )
    return Floats(mantissa, exponent, sign, table.least)
