"""Sorting and lookups at the level of integer arrays."""

import numpy as np
import pytest
from compiler.harness import Given, array, instructions, lowered, value_of

import cotally as mpc
from cotally.lower.arrays.variables import Variable
from cotally.lower.core import lookups
from cotally.lower.core.ints import public
from cotally.lower.numbers.values import Value
from cotally.lower.permutation import ordering
from cotally.lower.traced.lifting import lift
from cotally.lower.traced.secret import Secret


def secret(ints):
    return Secret(Variable(Value(ints, "int")))


def on_lowered(expression, *given):
    return value_of(lowered(expression), *given)


def sorted_by(keys, columns):
    arrays = ([lift(x).ints for x in group] for group in (keys, columns))
    return np.stack([secret(x) for x in ordering.sort_by(*arrays)])


def drawn(low, high, *shape):
    rng = np.random.default_rng([high % 1000, *shape])
    choices = np.array([low, high, *(low + (high - low) * k // 17 for k in range(17))], object)
    return Given(mpc.Int(low, high), rng.choice(choices, shape))


@pytest.mark.parametrize("rows", [0, 1, 2, 3, 7, 16, 33, 70])
@pytest.mark.parametrize("high", [0, 1, 3, 1000, 2**70])
def test_rows_come_out_in_stable_order(rows, high):
    key, second, cells = (
        drawn(-1, high, 2, rows),
        drawn(5, high + 6, rows),
        drawn(-9, 99, 3, 1, rows),
    )
    numbers = np.arange(rows)
    got = on_lowered(
        lambda k, s, c: sorted_by([k, 4, s], [c, k, numbers, c, 8]), key, second, cells
    )
    k, s, c, n = np.broadcast_arrays(key.units, second.units, cells.units, numbers)
    for at in np.ndindex(3, 2):
        order = sorted(numbers, key=lambda row: (k[at][row], s[at][row]))
        want = [x[at][order].tolist() for x in (c, k, n, c)] + [[8] * rows]
        assert got[:, *at].tolist() == want
    alone = on_lowered(lambda k: sorted_by([k], [k])[0], key)
    assert alone.tolist() == np.sort(key.units).tolist()


def test_a_public_key_costs_nothing():
    x, key = drawn(0, 99, 5), np.array([3, 1, 2, 1, 0])
    got = on_lowered(lambda x: sorted_by([key], [x])[0], x)
    assert got.tolist() == x.units[[4, 1, 3, 2, 0]].tolist()


@pytest.mark.parametrize(
    ("high", "rows", "ops"),
    [(1000, 4, []), (1, 100, ["permute"]), (1000, 100, ["sort"]), (2**50, 100, ["sort", "sort"])],
)
def test_the_cheapest_way_is_taken(high, rows, ops):
    @lowered
    def job(x, y):
        return {"z": sorted_by([x, y], [x, y])}

    key = array(mpc.Int(0, high), rows)
    assert [i["op"] for i in instructions(job, "sort", "permute", x=key, y=key)] == ops


@pytest.mark.parametrize(("low", "high"), [(0, 0), (3, 4), (0, 2), (5, 39)])
def test_a_table_is_read_at_secret_positions(low, high):
    table, index = np.random.default_rng(1).integers(-99, 99, (40, 2, 3)), drawn(low, high, 4, 5)
    got = on_lowered(lambda i: secret(lookups.lookup(public(table), lift(i).ints)), index)
    assert got.tolist() == table[index.plain].tolist()
