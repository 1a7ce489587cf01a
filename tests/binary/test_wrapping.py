"""Comparisons under masks that wrap round the prime, which need no larger field."""

import numpy as np
import pytest

import cotally as mpc


def program(function, bits, rows=8, parties=2, **settings):
    kind = mpc.Int(-(2**bits), 2**bits - 1)
    inputs = {name: mpc.Input(name, kind, (rows,)) for name in "xy"}
    names = [*"xyzuvw"[:parties]]
    return mpc.program(inputs, parties=names, **settings)(lambda x, y: {"out": function(x, y)})


def field(job, **options):
    plan = job.plan(**options).to_dict()
    assert plan["masking_bits"] == plan["security"]
    return plan["field_bits"]


def sign(x, y):
    return x * y < 0


@pytest.mark.parametrize(("bits", "smaller", "larger"), [(29, 64, 128), (60, 128, 256)])
def test_a_wide_comparison_takes_the_smaller_field_if_bits_are_allowed(bits, smaller, larger):
    assert field(program(sign, bits)) == field(program(sign, bits), nonlinear="garbled") == smaller
    assert field(program(sign, bits), nonlinear="field") == larger
    assert field(program(sign, bits), security=128) == 256


def test_many_values_many_parties_or_a_shift_take_the_larger_field():
    assert field(program(sign, 29, rows=10_000)) == field(program(sign, 29, parties=4)) == 128
    assert field(program(lambda x, y: x * y >> 3, 29)) == 128
    assert field(program(sign, 29, rows=10_000, parties=4, field=64)) == 64


def test_a_given_field_refuses_what_no_allowed_mask_hides():
    with pytest.raises(mpc.ProgramError, match="at most 20 bits in the 64-bit field"):
        program(sign, 29, field=64).plan(nonlinear="field")
    with pytest.raises(mpc.ProgramError, match="at most 61 bits in the 64-bit field"):
        program(sign, 31, field=64).plan()


@pytest.mark.parametrize(("bits", "size"), [(29, 64), (60, 128), (124, 256)])
@pytest.mark.parametrize(("parties", "world"), [(2, "garbled"), (3, "auto")])
def test_the_ends_of_the_range(bits, size, parties, world):
    def some(x, y):
        z = x * y
        return np.stack([z < 0, z == x, z ^ y, np.sort(x + y), np.maximum(z, y)])

    low, high = -(2**bits), 2**bits - 1
    x, y = [low, low, high, high, 0, 1, -1, 5], [low, high, low, high, low, -1, -1, 1]
    values = {"x": np.array(x, object), "y": np.array(y, object)}
    job = program(some, bits, parties=parties, field=size)
    for result in job.simulate(values, nonlinear=world), job.run(values, nonlinear=world):
        assert result["out"].tolist() == some(**values).tolist()
        assert result.stats["nonlinear"] != "field"
