"""Matrix products and broadcasts on matrix triples, and long sums in Boolean circuits."""

import numpy as np
import pytest

import cotally as mpc


def of_two(function, left, right):
    kind = mpc.Int(-1000, 1000)
    inputs = {"x": mpc.Input("a", kind, left, False), "y": mpc.Input("b", kind, right, False)}
    random = np.random.default_rng(1)
    values = {"x": random.integers(-1000, 1001, left), "y": random.integers(-1000, 1001, right)}
    return mpc.program(inputs)(lambda x, y: {"z": function(x, y)}), values


@pytest.mark.parametrize(
    ("left", "right"), [((61, 67), (67, 59)), ((2, 7, 901), (2, 901, 11)), ((301, 1), (1, 300))]
)
def test_a_large_product_costs_less_than_its_multiplications(left, right):
    program, values = of_two(np.matmul, left, right)
    result, plan = (
        program.run(values, protocol="lowgear"),
        program.plan(protocol="lowgear").to_dict(),
    )
    assert (result["z"] == values["x"] @ values["y"]).all()
    assert result.stats["online_rounds"] == plan["online_rounds"]
    assert result.stats["bytes_sent"] == pytest.approx(plan["bytes_sent"], rel=0.2)
    plain, _ = of_two(np.multiply, *[(result["z"].size * left[-1],)] * 2)
    assert plan["bytes_sent"] < 0.7 * plain.plan(protocol="lowgear").to_dict()["bytes_sent"]


def choice(x, y):
    return np.where(x > 0, y, 2 * y + 1)


def regrouped(x, y):
    """The repeats of the two factors lie along axes that do not divide each other."""
    return np.broadcast_to(x, (301, 300)).ravel() * np.broadcast_to(y, (300, 301)).ravel()


def spread(x, y):
    return np.broadcast_to(x, y.shape).copy() * y


def both_repeat(x, y):
    return np.tile(x, (3, 1, 1)) * np.broadcast_to(y, (3, *y.shape))


@pytest.mark.parametrize(
    ("function", "left", "right", "most_bytes"),
    [
        (np.multiply, (), (130_001,), 120),
        (np.multiply, (16_000, 9), (16_000, 1), 120),
        (np.multiply, (16_000,), (9, 16_000), 120),
        (np.multiply, (401, 1), (399,), 120),
        (np.multiply, (7, 1, 11, 1, 13), (7, 12, 1, 10, 13), 120),
        (spread, (), (130_001,), 120),
        (both_repeat, (300, 1), (300, 250), 120),
        (regrouped, (300,), (301,), 200),
    ],
)
def test_a_factor_that_repeats_makes_its_products_cheaper(function, left, right, most_bytes):
    """In this field a product on a plain triple takes about 160 bytes."""
    program, values = of_two(function, left, right)
    result = program.run(values, protocol="lowgear")
    plan = program.plan(protocol="lowgear").to_dict()
    assert (result["z"] == function(*values.values())).all()
    assert result.stats["online_rounds"] == plan["online_rounds"]
    assert result.stats["bytes_sent"] == pytest.approx(plan["bytes_sent"], rel=0.2)
    assert plan["lines"][-1]["bytes_sent"] < most_bytes * result["z"].size


def test_a_choice_between_many_columns_shares_its_condition():
    program, values = of_two(choice, (8_000, 1), (8_000, 16))
    result = program.run(values, protocol="lowgear")
    assert (result["z"] == choice(**values)).all()
    # The field has 128 bits, in which a plain triple takes over 250 bytes.
    line = program.plan(protocol="lowgear").to_dict()["lines"][-1]
    assert line["bytes_sent"] < 220 * result["z"].size


def test_a_slow_link_gets_silent_transfers():
    program, values = of_two(np.less, (10_000,), (10_000,))
    sent = []
    for network in ("1Gbit,0.1ms", "200Mbit,0.1ms"):
        options = {"nonlinear": "tinyot", "network": network}
        result = program.run(values, **options)
        assert (result["z"] == (values["x"] < values["y"])).all()
        sent.append(result.stats["bytes_sent"])
        assert sent[-1] == pytest.approx(program.plan(**options).to_dict()["bytes_sent"], rel=0.1)
    assert sent[1] < 0.8 * sent[0]


@pytest.mark.parametrize("world", ["tinyot", "garbled"])
@pytest.mark.parametrize("axis", [None, 0, 1, 2])
def test_long_sums_of_bits_and_of_signed_words(world, axis):
    def sums(x, y):
        return np.stack([(x < y).sum(axis), (x ^ y).sum(axis)])

    program, values = of_two(sums, (3, 47, 5), (3, 47, 5))
    way = program.run if axis == 1 else program.simulate
    assert (way(values, nonlinear=world)["z"] == sums(**values)).all()


def horner(x, y):
    return (((y * x + 1) * x + 2) * x + 3) * x


def filtered(x, y):
    return np.stack([np.where(x > 0, y + at, at) for at in range(5)])


def descent(x, y):
    """The matrix is on the left, transposed, and on the right."""
    x, y = x.reshape(-1, 8), y[:8]
    for _ in range(4):
        y = np.sign(x.T @ (x @ y) + (x @ (y + 1)) @ x)
    return y


@pytest.mark.parametrize(
    ("function", "most_bytes"), [(horner, 130), (filtered, 340), (descent, 130)]
)
def test_a_factor_of_several_products_is_opened_once(function, most_bytes):
    """Apart, each product takes 160 bytes, and in the 128-bit field of `filtered` 370."""
    program, values = of_two(function, (16_000,), (16_000,))
    options = {"protocol": "lowgear", "network": "9Gbit,0ms"}
    result, plan = program.run(values, **options), program.plan(**options).to_dict()
    assert (result["z"] == function(**values)).all()
    assert result.stats["online_rounds"] == plan["online_rounds"]
    assert result.stats["bytes_sent"] == pytest.approx(plan["bytes_sent"], rel=0.2)
    assert plan["lines"][-1]["bytes_sent"] < most_bytes * plan["lines"][-1]["triples"]


def test_threads_make_both_worlds_material_ahead():
    program, values = of_two(lambda x, y: x * y < x, (16_000,), (16_000,))
    options = {"threads": 2, "nonlinear": "tinyot"}
    result, plan = program.run(values, **options), program.plan(**options).to_dict()
    assert (result["z"] == (values["x"] * values["y"] < values["x"])).all()
    assert result.stats["online_rounds"] == plan["online_rounds"]
    assert result.stats["bytes_sent"] == pytest.approx(plan["bytes_sent"], rel=0.2)
