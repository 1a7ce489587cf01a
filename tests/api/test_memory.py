"""A plan's memory counts the Python side, and a job that does not fit is refused."""

import pytest

import cotally as mpc
from cotally import machine
from cotally.options import Options
from cotally.party.footprint import check_party
from cotally.party.job import Job
from cotally.study.declaration import Slot

MILLION = 10**6


def total(**unused):
    table = mpc.Table({"n": mpc.Int(0, 9), **unused})
    return mpc.program({"t": mpc.Input("a", table)}, parties=["a", "b"])(
        lambda t: {"sum": t["n"].sum()}
    )


def test_a_column_that_is_only_read_counts():
    plain, keyed = (x.plan({"t": MILLION}).to_dict() for x in (total(), total(k=mpc.Key())))
    assert 50 < keyed["peak_mb"] - plain["peak_mb"] < 100


def test_a_party_is_refused_by_its_own_need(monkeypatch):
    program = total(k=mpc.Key())
    job = Job(program._declaration, {Slot("t", "a"): MILLION}, Options.parse({}))
    estimate = job.compiled.code.estimate(job.options.for_engine(2))
    planned = program.plan({"t": MILLION}).to_dict()["peak_mb"] * 1e6
    monkeypatch.setattr(machine, "memory", lambda: planned + MILLION)
    check_party(job, estimate, "a")
    monkeypatch.setattr(machine, "memory", lambda: planned - MILLION)
    with pytest.raises(mpc.ProgramError, match=r"needs about \d+ MB, .* has \d+ MB .* fewer rows"):
        check_party(job, estimate, "a")
    check_party(job, estimate, "b")  # It reads nothing.
    check_party(job, {**estimate, "bytes_sent": estimate["bytes_sent"] // 10}, "a")  # From stock.
