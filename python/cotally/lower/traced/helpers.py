"""`to`, `lookup` and `check_range`, for secrets and for plain values."""

import math
from dataclasses import replace
from decimal import Decimal
from typing import Any, TypeVar, cast

import numpy as np

from cotally.errors import InputError
from cotally.lower.arrays import logic
from cotally.lower.arrays.variables import Variable
from cotally.lower.core import compare
from cotally.lower.core.graph import current, is_tracing, refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, result_of
from cotally.lower.core.layout import Array
from cotally.lower.core.reasons import CHECK
from cotally.lower.floats import forms
from cotally.lower.numbers import checks, constants, floating, infinite, ratios
from cotally.lower.numbers.values import Value, require_ordered
from cotally.lower.numeric import quotients
from cotally.lower.traced.lifting import Private, Symbol, Tabular, holds_secret, lift
from cotally.lower.traced.secret import Secret, apply

_T = TypeVar("_T")
_NONE = constant(0)


def to(party: str, x: _T) -> _T:
    """Marks an output that only `party` learns. Outside a traced program it returns `x`."""
    if not is_tracing():
        return x
    parties = current().settings.parties
    if not isinstance(party, str) or party not in parties:
        raise refuse(f"mpc.to needs the name of one party ({', '.join(parties)}), not {party!r}")
    return cast(_T, Private(party, x))


def lookup(table: Any, index: Any) -> Any:
    """Returns `table[index]`: the entry or row of a table at each index, which may be secret.

    The whole range of a secret index must lie within the table.
    """
    if holds_secret((table, index)):
        return apply("take", (table, index, 0), {})
    return np.take(table, index, axis=0)


def check_range(x: _T, lo: Any, hi: Any) -> _T:
    """Returns `x`, now known to lie from `lo` to `hi`.

    Every party learns whether it does. If any element does not, the run stops with `InputError`.
    """
    if holds_secret((lo, hi)):
        raise refuse("the bounds of mpc.check_range must be public; for secret ones use np.clip")
    low, high = _comparable(lo), _comparable(hi)
    if not np.all(low <= high):
        raise refuse(f"mpc.check_range needs lo <= hi, not {lo} and {hi}")
    failure = f"mpc.check_range did not hold: a value is not within {lo} to {hi}"
    if not holds_secret(x):
        plain = np.asarray(x, object if isinstance(x, list | tuple) else None)
        if object in (plain.dtype, np.asarray(lo).dtype, np.asarray(hi).dtype):
            holds = (low <= _comparable(plain)) & (_comparable(plain) <= high)
        else:
            holds = (lo <= plain) & (plain <= hi)
        if not np.all(holds):
            raise refuse(failure, InputError)
        return x

    if isinstance(x, Tabular):
        return cast(_T, x._checked(lambda cells: check_range(cells, lo, hi), low, high))
    value = lift(x)
    require_ordered(value)
    checked = _checked(value, lift(lo), lift(hi), failure)
    return cast(_T, Secret(Variable(checked, x._variable if isinstance(x, Symbol) else None)))


def _comparable(x: object) -> Array:
    """As fractions, so that the float 0.1 equals Decimal("0.1")."""
    array = np.asarray(x, object if isinstance(x, list | tuple) else None)
    items = [float(item) if _is_special(item) else constants.exact(item) for item in array.flat]
    return np.array(items, object).reshape(array.shape)


def _is_special(x: object) -> bool:
    return isinstance(x, float | np.floating | Decimal) and not math.isfinite(x)


def _checked(x: Value, lo: Value, hi: Value, failure: str) -> Value:
    graph = current()
    # A missing value is within no range.
    inside = logic.logical_and(logic.greater_equal(x, lo), logic.less_equal(x, hi))
    if x.size == 0:
        return x.beneath
    flag = compare.none_set(compare.flip(inside.ints.broadcast(x.shape)).reshape((x.size,)), 0)
    if flag.constant == 0:
        raise refuse(f"{failure}, whatever the inputs are", InputError)
    if flag.constant == 1:
        return x

    def passed(ints: Ints, interval: Interval) -> Ints:
        """Only what comes out of the check may have the narrower range."""
        interval &= ints.interval
        if interval.low > interval.high:
            raise refuse(f"{failure}, whatever the inputs are", InputError)
        node = graph.require(flag.node(), ints.secret_node(), interval, CHECK)
        graph.fail_with(node, InputError(f"{graph.here()}: {failure}"))
        return result_of(node, ints.shape)

    (finite, below, above), floor, ceiling = map(infinite.parts, (x, lo, hi))
    has_floor, has_ceiling = floor.either.constant == 0, ceiling.either.constant == 0
    below, above = (_NONE if has_floor else below), (_NONE if has_ceiling else above)
    if floating.is_float(x):
        ends = (lo, has_floor), (hi, has_ceiling)
        checks.stop_if_any(compare.flip(flag), failure)
        clipped = logic.clip(finite.beneath, *(end if has else None for end, has in ends))
        return infinite.joined(clipped, below, above)
    low, high = ratios.of(finite).low, ratios.of(finite).high
    if below.constant == above.constant == 0:  # Beneath an infinity there may be any number.
        low = max(low, floor.finite.low) if has_floor else low
        high = min(high, ceiling.finite.high) if has_ceiling else high
    if (exact := finite.ratio) and low <= high:
        # Its rounded form may be just outside the range, so it is divided out afresh.
        top = passed(exact.top, exact.top.interval)
        exact = replace(exact, top=top, low=low, high=high)
        return infinite.joined(quotients.divided_out(exact), below, above)
    units = Interval(math.ceil(low * x.denominator), math.floor(high * x.denominator))
    if floating.is_faint(x):  # Its rounded form may be just outside the range.
        ints = forms.at_most(
            forms.at_least(passed(finite.ints, finite.ints.interval), units.low), units.high
        )
    else:
        ints = passed(finite.ints, units)
    return infinite.joined(Value(ints, x.kind, x.denominator).known(x.digits), below, above)
