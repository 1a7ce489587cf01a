import pytest

import cotally as mpc
from cotally import ProgramError
from cotally.options import Options


@pytest.mark.parametrize(
    ("text", "network"),
    [
        ("50Mbit,100ms", (50e6, 0.1)),
        ("50 Mbit/s, 100 ms", (50e6, 0.1)),
        ("100MS,50mbit", (50e6, 0.1)),
        ("1Gbps,0.5ms", (1e9, 0.0005)),
        ("2.5Gb/s,250us", (2.5e9, 0.00025)),
        ("10MB/s,1s", (80e6, 1)),
        ("512kbit,0ms", (512e3, 0)),
    ],
)
def test_network_spellings(text, network):
    assert Options.parse({"network": text}).network == pytest.approx(network)


def test_none_means_the_default():
    defaults = Options.parse(dict.fromkeys(["protocol", "security", "timeout", "state"]))
    assert defaults == Options("auto", "auto", 40, None, None, None, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocl": "mascot"}, "no option 'protocl'; the options are protocol, "),
        ({"protocol": "spdz"}, "protocol must be auto, mascot, lowgear or highgear, not 'spdz'"),
        ({"nonlinear": "yao"}, "auto, field, tinyot or garbled"),
        ({"state": 5}, "state must be the path of a folder"),
        ({"security": 80}, "security must be 40, 64 or 128"),
        ({"masking_bits": 0}, "masking_bits must be"),
        ({"masking_bits": "many"}, "masking_bits must be"),
        ({"masking_bits": 41}, "from 1 to the security level, 40, not 41"),
        ({"threads": 0}, "threads must be"),
        ({"threads": True}, "threads must be"),
        ({"timeout": 0}, "timeout must be"),
        ({"timeout": float("nan")}, "timeout must be"),
        ({"timeout": "soon"}, "timeout must be"),
        ({"network": "50,100"}, "such as 50Mbit,100ms"),
        ({"network": "50Mbit"}, "a rate and a round trip"),
        ({"network": "1,5Mbit,100ms"}, "a rate and a round trip"),
        ({"network": "0Mbit,1ms"}, "out of range"),
    ],
)
def test_a_faulty_option_is_refused(options, message):
    with pytest.raises(ProgramError, match=message):
        Options.parse(options)


def product_of(rows):
    column = {name: mpc.Input(name, mpc.Int(0, 9), shape=(rows,)) for name in "ab"}
    return mpc.program(inputs=column)(lambda a, b: {"products": a * b})


@pytest.mark.parametrize("spelling", ["lpn,lattices", "LPN, Lattices", ["lattices", "lpn"]])
def test_what_is_ruled_out_is_neither_chosen_nor_assumed(spelling):
    program = product_of(200_000)
    assert program.plan().to_dict()["protocol"] == "lowgear"
    plan = program.plan(rule_out=spelling).to_dict()
    assert (plan["protocol"], plan["alternatives"]) == ("mascot", [])
    assert not any("learning" in assumption for assumption in plan["assumptions"])


def test_a_protocol_that_is_ruled_out_is_refused():
    with pytest.raises(ProgramError, match="lowgear rests on lattices, which are ruled out"):
        product_of(2).plan(protocol="lowgear", rule_out="lattices")
    with pytest.raises(ProgramError, match="rule_out must be lpn or lattices, not 'rsa'"):
        product_of(2).plan(rule_out="rsa")
