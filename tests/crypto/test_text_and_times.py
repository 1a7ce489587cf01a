"""`Text` and `DateTime` in sealed files and submissions."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from crypto.test_sealing import opened, sealed
from crypto.test_submissions import echo
from tables.visits import COLUMNS, ZONE, assert_same, visits

import cotally as mpc

KINDS = {name: COLUMNS[name] for name in ("home", "code", "left", "rang", "sent")}
ROWS = visits()[[*KINDS]][:6]
YEARS = "2020-01-01", "2030-01-01"


def test_a_sealed_table_opens_as_wider_types(tmp_path):
    box = sealed(tmp_path, mpc.Table(KINDS, 8), ROWS)
    assert_same(opened(tmp_path, box, mpc.Table(KINDS)), ROWS)
    wider = {"code": mpc.Text(12, True), "rang": mpc.DateTime(*YEARS, "us", ZONE, True)}
    assert_same(opened(tmp_path, box, mpc.Table(wider)), ROWS[[*wider]])


def test_worked_out_times_are_sealed(tmp_path):
    def change(table):
        return table.assign(rang=table.rang.dt.normalize(), sent=table.sent.dt.date)

    box = sealed(tmp_path, mpc.Table(KINDS), ROWS, change=change)
    kinds = {"rang": mpc.DateTime(*YEARS, zone=ZONE, missing=True), "sent": mpc.Date(*YEARS)}
    want = change(ROWS).assign(sent=lambda table: pd.to_datetime(table.sent))
    assert_same(opened(tmp_path, box, mpc.Table(kinds)), want[[*kinds]])


@pytest.mark.parametrize(
    "column",
    [
        {"code": mpc.Text(2)},
        {"home": mpc.Text(33)},
        {"left": mpc.DateTime(*YEARS, "s", missing=True)},
        {"rang": mpc.DateTime(*YEARS, zone="UTC", missing=True)},
        {"sent": mpc.DateTime("2024-02-01", "2030-01-01")},
    ],
)
def test_a_declaration_must_cover_the_file(tmp_path, column):
    box = sealed(tmp_path, mpc.Table(KINDS), ROWS)
    with pytest.raises(mpc.InputError, match="does not cover"):
        opened(tmp_path, box, mpc.Table(column))


@pytest.mark.parametrize("most", [None, 5])
def test_submitted_tables_arrive(most):
    parts = [ROWS[:2], ROWS[:0], ROWS[2:]]
    assert_same(echo(mpc.Table(KINDS, most)).simulate({"x": parts})["x"], ROWS)


def test_submitted_values_arrive():
    assert echo(mpc.Text(7)).run({"x": ["Zürich", ""]})["x"].tolist() == ["Zürich", ""]


def test_contributors_must_agree_on_offsets():
    with pytest.raises(mpc.InputError, match="zone="):
        echo(KINDS["sent"]).simulate({"x": ["2024-03-05 10:00", "2024-03-05 10:00Z"]})


def test_a_stored_file_opens(tmp_path):
    """Its made-up rows pin how limbs, ticks and offsets are laid out."""
    stored = Path(__file__).parent.parent / "stored"
    for party in "ab":
        shutil.copytree(stored / "1" / party, tmp_path / party)
    got = opened(tmp_path, stored / "2/text-and-times.sealed", mpc.Table(KINDS))
    assert got.to_csv(index=False).splitlines()[1:] == [
        "Zürich upon Tyne,é,2024-03-05 07:05:00.250,,2024-03-06 04:30:00+00:00",
        ",abc,,2024-07-01 12:00:00+01:00,2024-01-01 00:00:00+00:00",
    ]
