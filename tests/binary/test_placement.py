"""Where comparisons and bit work go, as the plan shows it."""

import numpy as np
import pytest

import cotally as mpc

WORD = mpc.Int(0, 2**32 - 1)


def plan(function, rows, **options):
    inputs = {name: mpc.Input(name, WORD, shape=(rows,)) for name in "xy"}
    return mpc.program(inputs)(lambda x, y: {"out": function(x, y)}).plan(**options).to_dict()


def total(plan, cost):
    return sum(line[cost] for line in plan["lines"])


def test_an_input_that_is_only_compared_enters_as_bits():
    compared = plan(lambda x, y: x < y, 10_000)
    assert compared["nonlinear"] == "tinyot"
    assert [total(compared, cost) for cost in ("masks", "triples", "bits")] == [0, 0, 0]
    assert total(compared, "gates") == 32 * 10_000


def test_neighbouring_bit_operations_convert_once():
    def mix(x, y):
        z = x * y
        return (((z ^ z >> 7) & (z >> 3 | 9)) & 0xFF).sum()

    # The product's 64 bits go one way. Of the result's 8, at most all come back.
    assert 64_000 < total(plan(mix, 1000, nonlinear="tinyot"), "bits") <= (64 + 8) * 1000


def test_the_field_uses_no_gates():
    assert total(plan(lambda x, y: (x ^ y) < y, 1000, nonlinear="field"), "gates") == 0


def test_a_slow_link_gets_garbling():
    def winner(x, y):
        return np.argmax(x * y)

    slow = plan(winner, 100, network="50Mbit,100ms")
    assert slow["nonlinear"] == "garbled"
    assert slow["online_rounds"] < plan(winner, 100, nonlinear="field")["online_rounds"] / 2
    assert plan(winner, 100_000)["nonlinear"] == "tinyot"


def test_a_slow_link_gets_a_sort_of_fewer_rounds():
    def ordered(x, y):
        return np.sort(x + y)

    slow = plan(ordered, 1000, network="50Mbit,100ms")
    assert slow["online_rounds"] < plan(ordered, 1000, nonlinear="tinyot")["online_rounds"] / 2


def test_a_program_without_comparisons_stays_in_the_field():
    assert plan(lambda x, y: x @ y, 1000)["nonlinear"] == "field"


@pytest.mark.parametrize("world", ["tinyot", "garbled"])
def test_among_five_parties_bits_go_through_leaders_in_the_rounds_planned(world):
    inputs = {"x": mpc.Input([*"abcd"], mpc.Int(0, 99)), "key": mpc.Input("e", mpc.Bytes(16))}

    def mix(x, key):
        return {"at": np.argmax(x * x[::-1] + x), "block": mpc.crypto.aes(key, key)}

    program, key = mpc.program(inputs)(mix), bytes(range(16))
    values = {"x": dict(zip("abcd", [3, 9, 8, 4], strict=True)), "key": key}
    result = program.run(values, nonlinear=world)
    assert (result["at"], result["block"]) == (1, mpc.crypto.aes(key, key))
    assert result.stats["online_rounds"] == program.plan(nonlinear=world).to_dict()["online_rounds"]


@pytest.mark.parametrize(("parties", "security"), [(2, 64), (3, 40)])
def test_a_job_of_many_conversions_is_right_on_edabits(parties, security):
    inputs = {name: mpc.Input(name, WORD, shape=(1200,), enforce=False) for name in "xy"}
    program = mpc.program(inputs, parties=[*"xyz"[:parties]])(lambda x, y: {"z": x * y >> 61})
    values = dict(zip("xy", np.random.default_rng(1).integers(0, 2**32, (2, 1200)), strict=True))
    options = {"nonlinear": "tinyot", "security": security}
    result, planned = program.run(values, **options), program.plan(**options).to_dict()
    assert result["z"].tolist() == (values["x"].astype(object) * values["y"] >> 61).tolist()
    assert result.stats["bytes_sent"] == pytest.approx(planned["bytes_sent"], rel=0.15)


def test_equality_of_words_in_bits_takes_no_subtraction():
    assert total(plan(lambda x, y: x == y, 10_000), "gates") == 32 * 10_000


USES_OF_A_DIFFERENCE = {
    "sign": lambda d: [d < 0],
    "zero": lambda d: [d == 0],
    "both": lambda d: [d < 0, d == 0],
    "sign and value": lambda d: [d < 0, d],
    "zero and value": lambda d: [d == 0, d],
    "zero and bits": lambda d: [d == 0, d & 5],
    "sign of a sum": lambda d: [d + d[::-1] < 0],
    "zero and product": lambda d: [d == 0, d * d],
}


@pytest.mark.parametrize("world", ["auto", "tinyot", "garbled"])
@pytest.mark.parametrize("use", USES_OF_A_DIFFERENCE)
def test_a_difference_keeps_the_bits_that_its_uses_need(world, use):
    def outputs(x, y):
        return {f"out{at}": out for at, out in enumerate(USES_OF_A_DIFFERENCE[use](x - y))}

    # Every pair, among them those whose low bits agree.
    x, y = (grid.ravel() for grid in np.meshgrid(np.arange(-8, 8), np.arange(16)))
    kinds = {"x": mpc.Int(-8, 7), "y": mpc.Int(0, 15)}
    inputs = {name: mpc.Input(name, kind, shape=x.shape) for name, kind in kinds.items()}
    result = mpc.program(inputs)(outputs).run({"x": x, "y": y}, nonlinear=world)
    for name, want in outputs(x, y).items():
        assert result[name].tolist() == want.tolist()


def test_helpers_make_the_conversions_and_triples_that_were_planned():
    inputs = {name: mpc.Input(name, WORD, shape=(26_000,), enforce=False) for name in "xy"}
    program = mpc.program(inputs)(lambda x, y: {"z": x * y < 2**62})
    x, y = np.random.default_rng(1).integers(0, 2**32, (2, 26_000))
    options = {"nonlinear": "tinyot", "threads": 3}
    result, planned = program.run({"x": x, "y": y}, **options), program.plan(**options).to_dict()
    assert result["z"].tolist() == (x.astype(object) * y < 2**62).tolist()
    assert result.stats["bytes_sent"] == pytest.approx(planned["bytes_sent"], rel=0.05)
