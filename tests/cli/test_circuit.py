"""`cotally circuit`."""

import re
import shlex

import pytest

BITS = 12


def adder():
    """Two inputs of BITS bits. The outputs are their sum, and the carry."""
    gates, results, carry = [f"1 1 0 {2 * BITS} EQ"], [], 2 * BITS
    for x in range(BITS):
        y = BITS + x
        left, right, total, product, following = range(carry + 1, carry + 6)
        gates += [
            f"2 1 {x} {carry} {left} XOR",
            f"2 1 {y} {carry} {right} XOR",
            f"2 1 {left} {y} {total} XOR",
            f"2 1 {left} {right} {product} AND",
            f"2 1 {product} {carry} {following} XOR",
        ]
        results.append(total)
        carry = following
    gates += [f"1 1 {wire} {copy} EQW" for copy, wire in enumerate([*results, carry], carry + 1)]
    header = [f"{len(gates)} {carry + BITS + 2}", f"2 {BITS} {BITS}", f"2 {BITS} 1", ""]
    return "\n".join(header + gates)


@pytest.fixture
def add(shell):
    return ["circuit", shell.write("add.txt", adder())]


@pytest.mark.parametrize(
    ("flags", "engine", "rounds"),
    [
        ([], "tinytable", BITS + 3),
        (["--engine", "tinytable-linear", "--copies", 3], "tinytable-linear", BITS + 3),
        (["--engine", "tinytable-minimac", "--security", 64], "tinytable-minimac", BITS + 4),
        (["--parties", 3], "tinyot", BITS + 4),
        (["--parties", 3, "--engine", "Garbled", "--security", 64], "garbled", 4),
    ],
)
def test_each_engine_adds(shell, add, flags, engine, rounds):
    got = shell.json(*add, "--input", "0xF3a", "--input", "01 c7", *flags)
    assert got["outputs"] == {"out0": "0101", "out1": "01"}
    assert (got["stats"]["protocol"], got["stats"]["online_rounds"]) == (engine, rounds)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--input=1"], "takes 2 inputs, of 12 and 12 bits, but got 1"),
        (["--input=1", "--input=secret"], "input 2 is not hexadecimal"),
        (["--input=1000", "--input=1"], "input 1 does not fit in 12 bits"),
        (["--input=-1", "--input=1"], "input 1 is negative"),
        (["--input=1", "--input=1", "--engine=tinytable", "--parties=3"], "two parties"),
        (["--input=1", "--input=1", "--engine=tinytable-minimac", "--parties=3"], "two parties"),
        (["--input=1", "--input=1", "--copies=1000000"], "fewer input bits, AND gates, copies"),
        (["--input=1", "--input=1", "--security=128"], "40"),
    ],
)
def test_bad_flags_are_refused(shell, add, flags, cause):
    message = shell.refusal(*add, *flags)
    assert cause in message
    assert "secret" not in message


def test_copies_share_the_rounds_and_the_stored_bits_are_for_one_gate(shell, add):
    words = *add, "--input=1", "--input=2", "--copies=100", "--engine"
    stats = [
        shell.json(*words, f"tinytable{kind}")["stats"] for kind in ("", "-linear", "-minimac")
    ]
    assert [round(each["stored_bits_each_gate"]) for each in stats] == [772, 1028, 37]
    assert stats[0]["online_rounds"] == BITS + 3


def test_bad_files_are_refused(shell):
    shell.write("nand.txt", adder().replace("AND", "NAND"))
    (shell.folder / "wide.txt").write_text(adder(), encoding="utf-16")
    assert "nand.txt, line 9: " in shell.refusal("circuit", "nand.txt")
    assert "UTF-8" in shell.refusal("circuit", "wide.txt")
    assert "cannot read none.txt" in shell.refusal("circuit", "none.txt")


def test_the_documented_example(shell, project):
    page = (project / "docs/circuits.md").read_text()
    source, session = re.findall(r"```\n(.*?)```", page, re.DOTALL)[:2]
    command, shown = session.split("\n", 1)
    words = shlex.split(command)[2:]
    shell.write(words[1], source)
    assert shell.text(*words)[0] == shown


def test_a_circuit_too_large_for_memory_is_refused(shell):
    wide = shell.write("wide.txt", "0 4194304\n1 4194304\n1 1\n")
    assert "GB" in shell.refusal("circuit", wide, "--input", "0", "--parties", 16)
