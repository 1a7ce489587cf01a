"""A job reaches its security level, or is refused, or its plan states what it does reach."""

import numpy as np
import pytest

import cotally as mpc
from cotally.lower.core.margins import Margins

pytestmark = pytest.mark.usefixtures("joint")


def counting(rows, high=2**19, field=64):
    x = mpc.Input("a", mpc.Int(0, high), shape=(rows,))

    @mpc.program(parties=["a", "b"], inputs={"x": x}, field=field)
    def count(x):
        return {"large": (x > 7).sum()}

    return count


def levels(plan):
    stated = plan.to_dict()
    return stated["security"], stated["masking_bits"]


@pytest.mark.parametrize("method", ["run", "simulate", "plan"])
def test_narrow_masks_are_refused_with_the_line_and_the_remedies(method):
    given = [] if method == "plan" else [{"x": np.zeros(100_000, int)}]
    message = r"test_levels.py:\d+: .* with 24 bits .* not 40.* field=128.* masking_bits=24"
    with pytest.raises(mpc.ProgramError, match=message):
        getattr(counting(100_000), method)(*given, nonlinear="field")


def test_masking_bits_accepts_so_many_and_no_fewer():
    plan = counting(100_000).plan(nonlinear="field", masking_bits=24)
    assert levels(plan) == (24, 24)
    assert "with 24 bits of statistical security, not 40" in str(plan)
    assert "security 24." in str(plan)
    with pytest.raises(mpc.ProgramError, match=r"with 24 bits .* not 25"):
        counting(100_000).plan(nonlinear="field", masking_bits=25)
    result = counting(20).run({"x": range(20)}, nonlinear="field", masking_bits=30)
    assert result["large"] == 12


def test_masks_that_suffice_are_used_where_there_are_any():
    assert levels(counting(100_000).plan()) == (40, 40)
    plan = counting(100_000, field=None).plan(nonlinear="field", masking_bits=1)
    assert (levels(plan), plan.to_dict()["field_bits"]) == ((40, 40), 128)


def test_the_largest_field_is_held_to_the_level_too():
    with pytest.raises(mpc.ProgramError, match=r"256-bit field has no room.* np\.clip"):
        counting(1000, 2**210, None).plan(nonlinear="field")


def test_a_division_takes_narrower_steps_to_leave_room_for_masks():
    kind = mpc.Real(10**7, 10**8, decimals=2)
    inputs = {name: mpc.Input(name, kind, shape=(5000,)) for name in "xy"}
    quotients = mpc.program(inputs=inputs, field=128)(lambda x, y: {"z": x / y})
    job = quotients.plan(security=64)._job
    assert job._compile(Margins()).code.masking_bits(job.options.for_engine(1)) < 64
    assert job.levels.masks == 64
    x, y = np.random.default_rng(1).uniform(10**7, 10**8, (2, 5000)).round(2)
    found = quotients.simulate({"x": x, "y": y}, security=64)["z"]
    assert found == pytest.approx(x / y, abs=1e-6)


def test_the_sums_that_test_edabits_count_as_masks():
    def product(rows):
        inputs = {name: mpc.Input(name, mpc.Int(0, 2**20), shape=(rows,)) for name in "xy"}
        return mpc.program(inputs=inputs, field=64)(lambda x, y: {"z": (x * y > 5).sum()})

    # These masks wrap, and so hide perfectly.
    assert levels(product(10_000).plan(nonlinear="tinyot")) == (40, 40)
    with pytest.raises(mpc.ProgramError, match=r"with 3\d bits"):
        product(4_000_000).plan(nonlinear="tinyot")


def test_a_mask_that_just_meets_the_level_keeps_its_field_beside_its_dabits():
    inputs = {name: mpc.Input(name, mpc.Int(0, 999)) for name in "xy"}
    plan = mpc.program(inputs)(lambda x, y: {"z": x * y > 40}).plan(nonlinear="tinyot")
    assert (levels(plan), plan.to_dict()["field_bits"]) == ((40, 40), 64)


def test_a_field_that_the_edabits_outgrow_is_not_chosen():
    x = mpc.Input("a", mpc.Int(0, 2**32 - 1), shape=(None,))
    ordered = mpc.program({"x": x}, parties=["a", "b"])(lambda x: {"z": np.sort(x)})
    plans = [ordered.plan({"x": rows}) for rows in (20_000, 500_000)]
    assert [plan.to_dict()["field_bits"] for plan in plans] == [64, 128]
    assert levels(plans[1]) == (40, 40)


def test_only_stored_tags_keep_a_cipher_below_security_64():
    def encrypting(method):
        inputs = {name: mpc.Input(name, mpc.Bytes(16)) for name in ("key", "block")}
        return mpc.program(inputs)(
            lambda key, block: {"z": mpc.crypto.aes(key, block, method=method)}
        )

    assert levels(encrypting("lookup").plan(security=64)) == (64, 64)
    assert levels(encrypting("tinytable").plan()) == (40, 40)
    plan = encrypting("tinytable").plan(security=64)
    assert levels(plan) == (59, 64)
    assert "give 59 bits" in str(plan)
