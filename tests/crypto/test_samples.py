"""Sealed and submitted tables that earlier versions wrote open whole. Their rows are made up."""

import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest

import cotally as mpc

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


def test_submitted_tables_of_version_1(state):
    inboxes = {name: STORED / "1" / name for name in ("staff", "padded")}
    got = PAYROLL["payroll"].simulate({**inboxes, "known": KNOWN}, state=state)
    assert [got[name].to_csv(index=False) for name in inboxes] == [ROWS, ROWS]
    assert got.contributors == {"staff": ["bank.sub", "port.sub"], "padded": ["bank.sub"]}
