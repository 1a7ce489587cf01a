from collections.abc import Mapping

import numpy as np
import pytest

import cotally as mpc

STATS = {
    "protocol",
    "nonlinear",
    "field_bits",
    "seconds",
    "online_seconds",
    "preprocessing_rounds",
    "online_rounds",
    "bytes_sent",
    "peak_mb",
}
VALUES = {"pay": {"south": [30, 5], "north": [10, 20, 90]}, "limit": 25}


@mpc.program(
    parties=["auditor", "north", "south", "union"],
    inputs={
        "pay": mpc.Input(["north", "south"], mpc.Int(0, 100), shape=(None,)),
        "limit": mpc.Input("union", mpc.Int(0, 100)),
    },
)
def survey(pay, limit):
    return {
        "total": pay.sum(),
        "rows": len(pay),
        "low": mpc.to("auditor", pay < limit),
        "mean": mpc.to("union", pay.mean()),
        "count": mpc.to("union", len(pay)),
    }


@mpc.program(inputs={"x": mpc.Input(["alice", "bob"], mpc.Int(0, 100))})
def difference(x):
    return {"z": mpc.check_range(x[0] - x[1], 0, 10)}


@pytest.mark.parametrize(("way", "protocol"), [("simulate", "clear"), ("run", "mascot")])
def test_outputs_go_to_those_who_learn_them(way, protocol):
    result = getattr(survey, way)(VALUES)
    assert isinstance(result, Mapping)
    assert result == {"total": 155, "rows": 5}
    assert result.private.keys() == {"auditor", "union"}
    assert result.private["auditor"]["low"].tolist() == [True, True, False, False, True]
    assert result.private["union"] == {"mean": pytest.approx(31, abs=1e-6), "count": 5}
    assert result.stats.keys() == STATS
    assert result.stats["protocol"] == protocol
    assert (result.stats["bytes_sent"] > 0) == (way == "run")


def test_asking_for_a_private_output_says_where_it_is():
    result = survey.simulate(VALUES)
    assert "low" not in result
    with pytest.raises(KeyError, match=r"private\[.?'auditor"):
        result["low"]


def test_an_owner_may_have_no_rows():
    assert survey.run({"pay": {"north": [], "south": [4, 5]}, "limit": 0})["total"] == 9


@pytest.mark.parametrize("way", ["simulate", "run"])
def test_a_failed_check_is_named_by_line(way):
    assert getattr(difference, way)({"x": {"alice": 50, "bob": 40}})["z"] == 10
    with pytest.raises(mpc.InputError, match=r"test_run\.py"):
        getattr(difference, way)({"x": {"alice": 50, "bob": 39}})


def test_higher_security_costs_more():
    values = {"x": {"alice": 5, "bob": 2}}
    usual, high = (difference.run(values, security=bits, threads=1) for bits in (40, 128))
    assert usual == high == {"z": 3}
    assert high.stats["bytes_sent"] > usual.stats["bytes_sent"]


def test_network_delays_every_round():
    stats = difference.run({"x": {"alice": 5, "bob": 2}}, network="1Gbit,10ms").stats
    assert stats["seconds"] >= stats["online_rounds"] * 0.005


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, 2], "values must be a dict by input name"),
        ({"pay": VALUES["pay"]}, "nothing is given for limit"),
        ({**VALUES, "pay": {"north": [1]}}, "nothing is given for pay@south"),
        ({**VALUES, "bonus": 1}, "no input 'bonus'; its inputs are pay and limit"),
        ({**VALUES, "pay": {"west": [1]}}, "belongs to north and south, not to 'west'"),
        ({**VALUES, "pay": np.arange(4)}, "must be a dict by owner"),
        ({**VALUES, "limit": 101}, "limit"),
    ],
)
def test_faulty_values_are_refused(values, message):
    with pytest.raises(mpc.InputError, match=message):
        survey.run(values)
