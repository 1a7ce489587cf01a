"""A plan's memory counts the Python side, and a job that does not fit is refused."""

from unittest import mock

import pytest

import cotally as mpc
from cotally import machine
from cotally.cli.auction_bench import job_of
from cotally.options import Options
from cotally.party import footprint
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


def test_a_frugal_plan_for_a_measured_link_does_not_pass_for_stock():
    inputs = {name: mpc.Input(name, mpc.Int(0, 2**32 - 1), shape=(20_000,)) for name in "xy"}
    program = mpc.program(inputs)(lambda x, y: {"less": x < y})
    job = Job(program._declaration, {}, Options.parse({}))
    near, slow = (
        job.compiled.code.estimate(Options.parse({"network": link}).for_engine(1))
        for link in (None, "1Mbit,100ms")
    )
    # It is under half of what a near link would take, but not of what this one does.
    negotiated = {**slow, "bytes_sent": slow["bytes_sent"] * 6 // 10}
    assert 2 * negotiated["bytes_sent"] < near["bytes_sent"]
    assert not footprint._is_from_stock(job, negotiated)


@pytest.mark.parametrize(("parties", "measured_mb"), [(10, 95), (20, 182)])
def test_each_peer_counts(parties, measured_mb):
    """The figures are those of `bench auction`, which loads no pandas."""
    job = job_of(parties, 1, 128, Options.parse({}))
    estimate = job.compiled.code.estimate(job.options.for_engine(parties))
    with mock.patch.dict(footprint._LIBRARY_BYTES, clear=True):
        assert footprint.peak_bytes(job, estimate) == pytest.approx(measured_mb * 1e6, rel=0.15)
