"""Stock that was restored, and a ledger that is damaged, as the parties meet them."""

import json
import shutil
import warnings

import pytest
from cli.test_stock import INPUTS, keys, prepare, start_preparing

import cotally as mpc

FROM_STOCK = 10_000


def start(shell, *words):
    return [
        shell.start(*shell.party(name, "dot.py", *inputs, "--yes", "--json", *words))
        for name, inputs in INPUTS.items()
    ]


def run(shell):
    """Gives whether the stock covered the run, and what each party was told."""
    ends = [shell.finish(party) for party in start(shell, "--protocol=mascot")]
    answers = [json.loads(out) for out, _ in ends]
    assert [answer["outputs"] for answer in answers] == [{"dot": -4}] * 2
    return answers[0]["stats"]["bytes_sent"] < FROM_STOCK, [err for _, err in ends]


def test_stock_that_all_parties_restore_is_retired_even_without_a_home(shell, monkeypatch):
    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.setenv("HOME", str(shell.folder / "nowhere"))
    shell.init("alice", "bob")
    prepare(shell, "--protocol=mascot")
    for name in INPUTS:
        shutil.copytree(shell.folder / name, shell.folder / f"backup/{name}")
    assert [keys(shell, folder)[0]["copied"] for folder in ("bob", "backup/bob")] == [False, True]
    from_stock, told = run(shell)
    assert from_stock
    assert all("no home folder" in err and "XDG_STATE_HOME" in err for err in told)

    shutil.copytree(shell.folder / "backup", shell.folder, dirs_exist_ok=True)
    assert "Copied or restored" in shell.text("status", "--dir=bob")[0]
    from_stock, told = run(shell)
    assert not from_stock
    assert all("stock was copied or restored" in err for err in told)
    assert not (shell.folder / "nowhere").exists()


def test_restored_lattice_keys_are_made_anew(tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    inputs = {"x": mpc.Input("a", mpc.Int(0, 9)), "y": mpc.Input("b", mpc.Int(0, 9))}
    product = mpc.program(inputs, field=64)(lambda x, y: {"product": x * y})

    def sent(state):
        result = product.run({"x": 6, "y": 7}, protocol="lowgear", state=tmp_path / state)
        assert result["product"] == 42
        return result.stats["bytes_sent"]

    with_set_up = sent("kept")
    assert len([*tmp_path.glob(".local/state/cotally/marks/*.mark")]) == 2
    shutil.copytree(tmp_path / "kept", tmp_path / "copy")
    with pytest.warns(UserWarning, match="copied or restored"):
        assert sent("copy") > 0.8 * with_set_up
    with warnings.catch_warnings(action="error"):
        assert sent("kept") < 0.7 * with_set_up


def test_a_damaged_ledger_is_told_to_the_peers(shell):
    shell.init("alice", "bob")
    prepare(shell, "--protocol=mascot")
    (shell.folder / "bob/stock/ledger.sqlite").write_bytes(b"x" * 5000)
    alice, bob = start(shell)
    assert "ledger.sqlite is damaged" in shell.finish(bob, code=2)[1].splitlines()[-1]
    assert "bob stopped the run because of its own files" in shell.finish(alice, code=3)[1]
    assert not keys(shell, "alice")[0]["in_use"]

    alone = shell.party("bob", "dot.py", *INPUTS["bob"], "--yes", "--timeout=0.3")
    assert "ledger.sqlite is damaged" in shell.refusal(*alone).splitlines()[-1]


def test_a_job_that_would_outlast_its_keys_is_refused_and_costs_nothing(shell):
    shell.init("alice", "bob")
    prepare(shell, "--protocol=lowgear")
    before = keys(shell, "alice")
    words = "--size=x=100000", "--size=y=100000", f"--runs={10**6}", "--protocol=lowgear"
    for party in [start_preparing(shell, name, *words) for name in INPUTS]:
        assert "outlast" in shell.finish(party, code=2)[1]
    assert keys(shell, "alice") == before
