"""Stored samples of sealed data, submissions and their history open whole. The rows are made up."""

import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import cotally as mpc
from cotally.lower.built_in import BuiltIn
from cotally.lower.sealing import files
from cotally.lower.sealing.circuits import reseal
from cotally.lower.sealing.origins import Origin, in_words
from cotally.party import sources
from cotally.party.history import History, Use
from cotally.party.invitations import Invitations

STORED = Path(__file__).parent.parent / "stored"
PAYROLL = runpy.run_path(str(STORED / "1/payroll.txt"))
# A key cannot be an output, so a merge with these shows that it came back.
KNOWN = pd.DataFrame({"id": ["x3", "x1", "x2"], "row": [3, 1, 2]})
ROWS = """\
level,since,pay,row
senior,2001-02-03,10.25,1
,2020-01-01,99999.99,2
junior,1990-01-01,,3
"""


@pytest.fixture
def state(tmp_path):
    for party in "ab":
        shutil.copytree(STORED / "1" / party, tmp_path / party)
    return tmp_path


@mpc.program(
    parties=["a", "b"],
    inputs={
        "box": mpc.Sealed(mpc.Table(PAYROLL["STAFF"])),
        "known": mpc.Input("a", mpc.Table({"id": mpc.Key(), "row": mpc.Int(1, 3)})),
    },
)
def unseal(box, known):
    return {"staff": box.merge(known, on="id").drop(columns="id")}


@pytest.mark.parametrize("prf", ["mimc", "legendre"])
@pytest.mark.parametrize("mode", ["ctr-htmac", "ctr-ppmac", "otr"])
def test_sealed_tables_of_version_1(state, mode, prf):
    box = STORED / f"1/{mode}-{prf}.sealed"
    got = unseal.simulate({"box": box, "known": KNOWN}, state=state)
    # These three files hold another level in their last row.
    is_other = box.stem in ("ctr-htmac-mimc", "ctr-ppmac-legendre", "otr-mimc")
    want = ROWS.replace("junior", "senior") if is_other else ROWS
    assert got["staff"].to_csv(index=False) == want


def test_a_sealed_table_of_version_2(state):
    box = STORED / "2/pay.sealed"
    got = unseal.simulate({"box": box, "known": KNOWN}, state=state)
    assert got["staff"].to_csv(index=False) == ROWS
    text = "08403ea6a9886c939a86f66386ea10209ebcae29f731d18794f035627aa502ba"
    assert files.read(box, "it").header.origin == Origin("archive", text, "box", False)


def test_sealing_again_does_not_hide_an_unknown_origin(state):
    def shown(box):
        return " ".join(in_words(files.read(box, "it").header.origin))

    old = STORED / "1/otr-mimc.sealed"
    program = mpc.program({"box": mpc.Sealed(mpc.Table(PAYROLL["STAFF"]))}, parties=["a", "b"])
    body = BuiltIn(lambda box: {"box": reseal(box, files.read(old, "it").header)})
    rekey = mpc.Program(replace(program(lambda box: {})._declaration, body=body))
    new = rekey.simulate({"box": old}, state=state)["box"]
    assert "It is of unknown origin" in shown(old) == shown(new)
    copy = program(lambda box: {"box": mpc.seal(box)})
    for _ in range(2):
        new = copy.simulate({"box": new}, state=state)["box"]
        assert "read data of unknown origin" in shown(new)


def test_a_history_of_version_1(state):
    declaration, history = PAYROLL["payroll"]._declaration, History(STORED / "1/history")
    inboxes = {
        name: sources.local(declaration, name, STORED / "1" / name, state).contributions[::-1]
        for name in ("staff", "padded")
    }
    same = Use.of("payroll", history.in_earlier_order(inboxes), "a later compiler", b"")
    assert str(history.examine(same).repeats).startswith("the run of payroll at 20")
    fewer = Use.of("payroll", {"staff": inboxes["staff"]}, "a later compiler", b"")
    assert "shares 2" in history.examine(fewer).objection


def test_submitted_tables_of_version_1(state):
    inboxes = {name: STORED / "1" / name for name in ("staff", "padded")}
    got = PAYROLL["payroll"].simulate({**inboxes, "known": KNOWN}, state=state)
    assert [got[name].to_csv(index=False) for name in inboxes] == [ROWS, ROWS]
    assert got.contributors == {"staff": ["bank.sub", "port.sub"], "padded": ["bank.sub"]}


def test_invitations_their_submissions_and_a_history_of_version_2(state):
    shutil.copytree(STORED / "3/invited", state, dirs_exist_ok=True)
    tally, inbox = runpy.run_path(str(STORED / "1/tally.txt"))["tally"], state / "inbox"
    got = tally.simulate({"pay": inbox}, state=state)
    assert (got["high"].tolist(), got.contributors) == ([False, True], {"pay": ["mill", "shop"]})
    assert [*Invitations(state / "b", tally._declaration).secrets] == ["mill", "shop"]
    mill, shop = sources.local(tally._declaration, "pay", inbox, state).contributions
    history = History(state / "a")
    assert history.examine(Use.of("tally", {"pay": [mill, shop]}, "later", b"")).repeats
    alone = Use.of("tally", {"pay": [replace(mill, id="new", digest=b"")]}, "later", b"")
    assert "1 invited contributor" in history.examine(alone).objection
    assert history.failures("pay")(bytes(32))
