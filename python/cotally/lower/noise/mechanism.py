"""`noisy`: the Laplace mechanism on an array, a Series or a DataFrame."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping
from fractions import Fraction
from numbers import Real
from typing import Any

from cotally.lower.arrays.variables import Variable
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.int_arithmetic import add
from cotally.lower.core.privacy import Loss, Release, Scale
from cotally.lower.noise import sampling
from cotally.lower.noise.sensitivity import Sensitivity
from cotally.lower.noise.stability import unbounded
from cotally.lower.numbers.values import Value
from cotally.lower.traced.lifting import Tabular, lift
from cotally.lower.traced.secret import Secret
from cotally.text import listed
from cotally.types import Key, Table

_LEAST_EPSILON, _MOST_EPSILON = Fraction(1, 10**6), 10**6
_NO_AMOUNTS = ("True", "False", "nan", "inf", "-inf")
_CERTAIN = 64  # From this epsilon on, delta is 1.


def noisy(x: Any, epsilon: object, per: object, /) -> Any:
    spent = checked_epsilon(epsilon)
    if per is not None and not isinstance(per, str):
        raise refuse('per of mpc.noisy must be the name of a Key column, as in per="person"')
    if current().loops:
        raise refuse("mpc.noisy cannot be used inside mpc.iterate; write a for loop")
    if isinstance(x, Tabular):
        return _of_table(x, spent, per)
    return Secret(Variable(_released({None: lift(x)}, spent, per)[None]))


def checked_epsilon(epsilon: object) -> Fraction:
    """A float stands for the decimal that it is written as, so ten times 0.1 is 1."""
    if isinstance(epsilon, Real) and str(epsilon) not in _NO_AMOUNTS:
        found = Fraction(str(epsilon))
        if _LEAST_EPSILON <= found <= _MOST_EPSILON:
            return found
    raise refuse("epsilon of mpc.noisy must be a public number from 0.000001 to 1000000")


def _of_table(table: Tabular, epsilon: Fraction, per: str | None) -> Any:
    from cotally.lower.relational.cells.columns import Column
    from cotally.lower.relational.tables import frames

    if not isinstance(table, frames.Table):
        raise unbounded("it is not a count or a sum of numbers")
    rows = table._rows
    if rows.sources:
        raise unbounded("it has a value for each row. Take a sum or a count first")
    if rows.present is not None or rows.labels is None or table._exists is not None:
        raise unbounded(
            "its labels are secret, and no noise would hide them. Group by a Category with "
            "observed=False, and sort only afterwards"
        )
    values = {
        name: column.numbers("mpc.noisy")
        for name, column in table._columns.items()
        if not column.value.is_public
    }
    released = _released(values, epsilon, per)
    return table._with(table._columns | {name: Column(x) for name, x in released.items()})


def _released(
    values: Mapping[Hashable, Value], epsilon: Fraction, per: str | None
) -> dict[Hashable, Value]:
    """Each column's noise is in proportion to its own sensitivity, and together they spend all."""
    graph, analysis = current(), Sensitivity(current())
    for x in values.values():
        if x.kind == "element" or x.infinities or not x.gaps.is_public:
            raise unbounded(
                "it may be missing or infinite, as a mean or a maximum may. Add noise to counts "
                "and sums, and divide afterwards"
            )
    alone = {name: analysis.of([(x.ints, 1)]) for name, x in values.items()}
    repeats = _repeats(sum(alone.values(), Counter()), per)
    own = {name: max(_per_key(each, repeats).values()) for name, each in alone.items() if each}
    unit = math.lcm(*own.values())
    joint = _per_key(analysis.of((values[name].ints, unit // own[name]) for name in own), repeats)
    most = max(joint.values())

    results, scales, distance = dict(values), [], 0.0
    for name, sensitivity in own.items():
        x, scale = values[name], Fraction(sensitivity * most, unit) / epsilon
        ints = add(x.ints, sampling.laplace(scale, x.size).reshape(x.shape))
        results[name] = Value(ints, "real" if x.kind == "real" else "int", x.denominator, x.missing)
        step = Fraction(1, x.denominator)
        scales.append(Scale(name, sensitivity * step, scale * step, step))
        distance += sampling.distance(scale, x.size)
    losses = {}
    for name, moved in joint.items():
        spent = epsilon * moved / most
        delta = (1 + math.exp(min(float(spent), _CERTAIN))) * distance
        losses[name] = Loss(spent, delta, per if name in repeats else None)
    release = Release(graph.here(), epsilon, scales, losses)
    graph.lineage.releases |= {results[name].ints.node(): release for name in own}
    return results


def _repeats(names: Mapping[str, int], per: str | None) -> dict[str, int]:
    """The most rows that one key has, for each of these inputs that has that column."""
    if not names:
        raise unbounded(
            "no row can move it. It is public, or noisy already. To hide a table's number of "
            "rows, give the table max_rows"
        )
    graph, found = current(), {}
    assert graph.program
    blocks = set(graph.lineage.cells.values())
    for name in names:
        declared = graph.program.inputs[name]
        assert isinstance(declared.type, Table)
        if per is None or (key := declared.type.columns.get(per)) is None:
            continue
        if not isinstance(key, Key) or not key.max_repeats:
            raise unbounded(f"declare {name}'s column {per!r} as mpc.Key(max_repeats=...)")
        found[name] = sum(min(key.max_repeats, x.length) for x in blocks if x.name == name)
    if per is not None and not found:
        raise unbounded(f"per={per!r} names no column of {listed(sorted(names), 'or')}")
    return found


def _per_key(of_a_row: Mapping[str, int], repeats: Mapping[str, int]) -> dict[str, int]:
    return {name: moved * repeats.get(name, 1) for name, moved in of_a_row.items()}
