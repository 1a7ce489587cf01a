"""An owner's budget is spent before the run, once, and for good."""

import json
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import cotally as mpc
from cotally.io import storing
from cotally.party import budgets
from cotally.party.job import Job
from cotally.party.policies import Enforcer
from cotally.policy.file import load

POLICY = '[inputs.staff]\nepsilon = {}\n[inputs.staff.columns]\npay = "aggregate"\n'
PROGRAM = """\
import cotally as mpc

STAFF = mpc.Input(["a", "b"], mpc.Table({"pay": mpc.Int(0, 9)}, max_rows=3))


@mpc.program(inputs={"staff": STAFF})
def pay(staff):
    return {"total": mpc.noisy(staff["pay"].sum(), 1)}
"""


def job(epsilon, exact=False):
    staff = mpc.Input("a", mpc.Table({"pay": mpc.Int(0, 9)}, max_rows=3))

    @mpc.program(parties=["a", "b"], inputs={"staff": staff})
    def pay(staff):
        total = mpc.noisy(staff["pay"].sum(), epsilon)
        return {"total": total, "exact": staff["pay"].sum() if exact else 0}

    return pay.plan()._job


def policy(folder, epsilon):
    (folder / "policy.toml").write_text(POLICY.format(epsilon))
    return load(folder)


def test_tenths_add_up_exactly_and_checking_is_free(tmp_path):
    own, tenth = policy(tmp_path, 0.3), job(0.1)
    for _ in range(3):
        budgets.check(own, "a", tenth)
        budgets.spend(own, "a", tenth)
    assert budgets.left(tmp_path) == {"staff": 0}
    for step in (budgets.check, budgets.spend):
        with pytest.raises(mpc.ProgramError, match=r"policy.toml.*inputs.staff.epsilon.*0 is left"):
            step(own, "a", tenth)
    policy(tmp_path, 1)
    assert budgets.left(tmp_path) == {"staff": 0.7}


def test_only_the_owner_spends(tmp_path):
    budgets.spend(policy(tmp_path, 1), "b", job(5))
    assert budgets.left(tmp_path) == {"staff": 1}


def test_what_escapes_the_noise_is_refused(tmp_path):
    with pytest.raises(mpc.ProgramError, match="'exact' depends on it without noise"):
        budgets.check(policy(tmp_path, 1), "a", job(0.1, exact=True))


def test_runs_at_once_cannot_spend_the_same_epsilon(tmp_path):
    own, tenth = policy(tmp_path, 1), job(0.1)
    with ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(budgets.spend, own, "a", tenth) for _ in range(24)]
    refusals = [str(x.exception()) for x in tries if x.exception()]
    assert len(refusals) == 14
    assert all("0 is left" in each for each in refusals)


@pytest.mark.parametrize(("call", "left"), [("link", 0.75), ("unlink", 0.5)])
def test_a_kill_leaves_the_entry_whole_or_absent(tmp_path, call, left):
    """Just before and just after the file gets its name. The lock goes with the process."""
    own = policy(tmp_path, 1)
    budgets.spend(own, "a", job(0.25))
    script = f"""
import os, pathlib, types
from fractions import Fraction
from cotally.party import budgets
budgets._costs = lambda *_: {{"staff": Fraction(1, 4)}}
os.{call} = lambda *_, **__: os.kill(os.getpid(), 9)
job = types.SimpleNamespace(declaration=types.SimpleNamespace(name="pay"))
budgets.spend(budgets.load(pathlib.Path({str(tmp_path)!r})), "a", job)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert budgets.left(tmp_path) == {"staff": left}
    budgets.spend(own, "a", job(0.25))
    assert budgets.left(tmp_path) == {"staff": left - 0.25}


def test_the_stored_sample_opens_and_is_never_replaced(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "stored/3/budget", tmp_path / "budget")
    budgets.spend(policy(tmp_path, 1), "a", job(0.5))
    latest = tmp_path / "budget/00000002.json"
    assert json.loads(latest.read_text())["spent"] == {"staff": "3/4", "visits": "1/3"}
    assert "a privacy budget" in storing.why_unwritable(latest)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "damaged"),
        ("[]", "damaged"),
        ('{"format": "cotally budget", "version": 1, "spent": {"staff": "-1"}}', "damaged"),
        ('{"format": "cotally budget", "version": 2}', "newer cotally"),
    ],
)
def test_an_unreadable_entry_never_counts_as_unspent(tmp_path, text, message):
    own, tenth = policy(tmp_path, 1), job(0.1)
    budgets.spend(own, "a", tenth)
    (tmp_path / "budget/00000002.json").write_text(text)
    with pytest.raises(mpc.ProgramError, match=message):
        budgets.spend(own, "a", tenth)


def test_a_party_spends_on_a_run_and_refuses_before_any_peer_spends(shell):
    shell.init("a", "b")
    shell.write("pay.py", PROGRAM), shell.write("staff.csv", "pay\n3\n")
    policy(shell.folder / "a", 2.5)

    def both():
        words = "pay.py", "--input=staff=staff.csv", "--json", "--yes"
        return [shell.start(*shell.party(x, *words)) for x in "ab"]

    first, second = map(shell.answer, both())
    assert first["outputs"] == second["outputs"]
    assert shell.json("status", "--dir=a")["budgets"] == {"staff": 1.5}
    policy(shell.folder / "b", 0.5)
    a, b = both()
    assert "0.5 is left" in shell.finish(b, 2)[1]
    shell.finish(a, 3)
    assert budgets.left(shell.folder / "a") == {"staff": 1.5}
    assert budgets.left(shell.folder / "b") == {"staff": 0.5}


def test_a_smallest_group_lets_no_exact_cell_past_a_budget(tmp_path):
    text = POLICY.format("1\nmin_group = 2")
    (tmp_path / "policy.toml").write_text(text)

    def compiled(exact):
        declared = job(0.5, exact).declaration
        own = Enforcer(tmp_path, "a", declared)
        found = Job(own.with_min_groups(declared, {}), {}, job(0.5).options)
        own.check(found)
        return found

    assert mpc.Plan(compiled(False)).to_dict()["privacy"] == {"staff": 0.5}
    with pytest.raises(mpc.ProgramError, match="'exact' depends on it without noise"):
        compiled(True)
