"""What a release stored opens. The keys in `stored` guard only made-up data."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import unstamp

STORED = Path(__file__).parent / "stored/1"


def install(shell, *samples):
    """Gives a and b their stored identities at free ports, and the samples' other files."""
    shell.addresses = dict(zip("ab", shell.free_addresses(2), strict=True))
    for sample in samples:
        shutil.copytree(sample, shell.folder, dirs_exist_ok=True)
    for name, address in shell.addresses.items():
        shutil.copy(STORED / name / "private.key", shell.folder / name)
        card = (STORED / name / f"{name}.card").read_text()
        shell.write(f"{name}/{name}.card", card.replace("127.0.0.1:1", address))


def program(shell, name):
    return shell.write(f"{name}.py", (shell.folder / f"{name}.txt").read_text())


def test_identities_cards_stock_and_submissions(shell):
    install(shell, STORED)
    tally = program(shell, "tally")
    flags = "--input=pay=inbox", "--roster=mill.card", "--least=1", "--nonlinear=tinyot"
    for party in [shell.start(*shell.party(x, tally, *flags, "--yes", "--json")) for x in "ab"]:
        got = shell.answer(party)
        assert (got["outputs"], got["contributors"]) == ({"high": [True]}, {"pay": ["mill"]})
        # The range proof takes a few more masks than were stored. Fresh triples would send 500 kB.
        assert got["stats"]["bytes_sent"] < 100_000, "the stock was not used"


@pytest.mark.parametrize(
    ("name", "nonlinear", "x", "y", "outputs"),
    [
        ("order", "garbled", 2**41 + 3, 2**40, {"wide": 2**41 + 3, "narrow": 3}),
        ("order", "field", 2**41 + 3, 2**38, {"wide": 0, "narrow": 3}),
        ("above", "tinyot", 6, 7, {"above": True}),
    ],
)
def test_kits_and_random_bits(shell, name, nonlinear, x, y, outputs):
    install(shell, STORED / "prepared")
    flags = program(shell, name), f"--nonlinear={nonlinear}", "--yes", "--json"
    inputs = {"a": f"--input=x={x}", "b": f"--input=y={y}"}
    for party in [shell.start(*shell.party(who, *flags, own)) for who, own in inputs.items()]:
        got = shell.answer(party)
        assert got["outputs"] == outputs
        assert got["stats"]["bytes_sent"] < 300_000, "the stock was not used"


def copied(shell, folder):
    return {
        key["field_bits"]: key["copied"] for key in shell.json("status", f"--dir={folder}")["keys"]
    }


def test_a_ledger_of_version_2(shell):
    install(shell, STORED / "prepared", STORED.with_name("2") / "prepared")
    # A checkout is a copy, so the stamps do not match.
    assert copied(shell, "a") == {64: True, 128: True, 256: True}
    for name in "ab":
        unstamp(shell.folder / name)
    flags = program(shell, "order"), "--nonlinear=garbled", "--yes", "--json"
    inputs = {"a": f"--input=x={2**41 + 3}", "b": f"--input=y={2**40}"}
    for party in [shell.start(*shell.party(who, *flags, own)) for who, own in inputs.items()]:
        got = shell.answer(party)
        assert got["outputs"] == {"wide": 2**41 + 3, "narrow": 3}
        assert got["stats"]["bytes_sent"] < 150_000, "the stock was not used"


def test_matrix_triples_in_a_ledger_of_version_3(shell):
    def tiles():
        (key,) = shell.json("status", "--dir=a")["keys"]
        return key["material"]["matrix triples of 1 by 3 by 1"]

    shutil.copytree(STORED.with_name("5") / "tiles", shell.folder, dirs_exist_ok=True)
    for name in "ab":
        unstamp(shell.folder / name)
    assert tiles() == 20
    x = np.arange(3 * 16383) % 100
    np.save(shell.folder / "x.npy", x)
    words = program(shell, "dot"), "--input=x=x.npy", "--input=y=x.npy", "--protocol=lowgear"
    assert shell.json("run", *words, "--state=.", "--threads=1")["outputs"] == {"dot": x @ x}
    assert tiles() == 0


def test_marks_retire_only_the_stock_that_is_older(shell, state_home):
    shutil.copytree(STORED.with_name("2") / "marks", state_home / "cotally/marks")
    install(shell, STORED / "prepared")
    assert copied(shell, "a") == {64: True, 128: False, 256: False}
    install(shell, STORED.with_name("2") / "prepared")
    unstamp(shell.folder / "a")
    assert not any(copied(shell, "a").values())


def test_lowgear_keys_make_material_and_the_record_of_runs_goes_on(shell):
    shutil.copytree(STORED / "lowgear", shell.folder, dirs_exist_ok=True)
    words = program(shell, "product"), "--input=x=6", "--input=y=7", "--protocol=lowgear"
    got = shell.json("run", *words, "--state=.", "--threads=1")
    assert got["outputs"] == {"product": 42}
    # With new keys it is over 4.5 MB.
    assert got["stats"]["bytes_sent"] < 4_000_000, "the keys were not used"

    stored, now = ((at / "a/runs.jsonl").read_text() for at in (STORED / "lowgear", shell.folder))
    assert now.startswith(stored)
    lines = [json.loads(line) for line in now.splitlines()]
    assert [line["event"] for line in lines] == ["started", "approved", "ended"] * 2
    # Whatever reads the old lines can read the new ones.
    for key in lines[2].keys() - {"id", "time"}:
        assert lines[5][key] == lines[2][key], key
