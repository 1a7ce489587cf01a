"""The noise is discrete Laplace, whatever one party does.

The engine takes no seed, so each bound here fails by chance less than once in a billion runs.
"""

import math
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import cotally as mpc
from cotally.lower.core.int_arithmetic import add
from cotally.lower.noise import sampling
from cotally.lower.owners import claims, holders

EMPTY = {"t": pd.DataFrame({"g": [0], "v": [0]})}


def program(cells, epsilon, parties="ab", calls=1):
    table = mpc.Table({"g": mpc.Category(list(range(cells))), "v": mpc.Int(0, 1)}, max_rows=2)

    @mpc.program(parties=list(parties), inputs={"t": mpc.Input("a", table)})
    def job(t):
        sums = t.groupby("g", observed=False)["v"].sum()
        return {f"z{at}": mpc.noisy(sums, epsilon) for at in range(calls)}

    return job


def gap_from_laplace(samples, scale):
    """The largest gap between the distribution functions, in units of its bound by DKW."""
    q, (values, counts) = math.exp(-1 / scale), np.unique(samples, return_counts=True)

    def at_most(k):
        return np.where(k < 0, q ** np.abs(k), 1 + q - q ** np.abs(k + 1)) / (1 + q)

    after = counts.cumsum() / len(samples)
    before = after - counts / len(samples)
    gap = max(np.abs(after - at_most(values)).max(), np.abs(before - at_most(values - 1)).max())
    return gap / math.sqrt(math.log(2e10) / (2 * len(samples)))


def fixing(monkeypatch, cheaters, number):
    honest = sampling.drawn

    def drawn(party, bits, count):
        own = honest(party, bits, count)
        if party not in cheaters:
            return own
        for _ in range(2):
            own = claims.in_clear("quotient", [own], own.shape, by=2**32)
        return add(own, number(bits))

    monkeypatch.setattr(sampling, "drawn", drawn)


@pytest.mark.parametrize("scale", [Fraction(1, 100), 1, Fraction(20, 3), 1000, 10**6])
def test_the_tables_are_within_the_stated_distance_of_a_geometric_number(scale):
    scale, place, distance = Fraction(scale), 1, 0
    with localcontext(prec=80):
        q = (-Decimal(scale.denominator) / scale.numerator).exp()
        for bits in sampling.digit_bits(scale):
            chances = [Decimal(0)] * 2**bits
            for row, (threshold, alias) in enumerate(sampling.alias_table(place / scale, bits)):
                chances[row] += Decimal(threshold) / 2 ** (64 + bits)
                chances[alias] += Decimal(2**64 - threshold) / 2 ** (64 + bits)
            ratio = q**place
            exact = [ratio**j * (1 - ratio) / (1 - ratio ** (2**bits)) for j in range(2**bits)]
            distance += sum(abs(a - b) for a, b in zip(chances, exact, strict=True)) / 2
            place <<= bits
        assert 2 * (distance + q**place) < 0.6 * sampling.distance(scale, 1)


@pytest.mark.parametrize("scale", [0.5, 4, 5000])
def test_the_noise_is_discrete_laplace(scale):
    got = program(6000, 1 / scale).simulate(EMPTY)["z0"].to_numpy()
    assert gap_from_laplace(got, scale) < 1
    assert gap_from_laplace(got, 2 * scale) > 1


@pytest.mark.parametrize(
    ("parties", "cheaters", "number"),
    [("ab", {0}, lambda _: 0), ("abc", {1, 2}, lambda bits: 2**bits - 1)],
)
def test_one_honest_party_is_enough(monkeypatch, parties, cheaters, number):
    fixing(monkeypatch, cheaters, number)
    assert gap_from_laplace(program(4000, 0.25, parties).simulate(EMPTY)["z0"].to_numpy(), 4) < 1


def test_without_an_honest_party_there_is_no_noise(monkeypatch):
    """So the test above does fix those parties' numbers."""
    fixing(monkeypatch, {0, 1}, lambda _: 0)
    assert not program(50, 0.25).simulate(EMPTY)["z0"].any()


def test_a_party_cannot_give_a_number_beyond_its_range(monkeypatch):
    fixing(monkeypatch, {1}, lambda bits: 2**bits)
    with pytest.raises(mpc.CheatingDetected):
        program(2, 1).run(EMPTY)


def test_a_real_run_gives_each_call_its_own_noise():
    got = program(30, 0.1, calls=2).run(EMPTY)
    assert got["z0"].nunique() > 5
    assert (got["z0"] == got["z1"]).sum() < 15
    assert 1 < got["z0"].abs().mean() < 40


def test_no_two_calls_or_runs_share_noise(tmp_path):
    job = program(3000, 0.05, calls=2)
    job.save(tmp_path / "job.study")
    first, second = job.simulate(EMPTY), mpc.load(tmp_path / "job.study").simulate(EMPTY)
    together = np.corrcoef([run[name] for run in (first, second) for name in ("z0", "z1")])
    assert np.abs(together - np.eye(4)).max() < 0.13


def test_no_party_can_work_the_noise_out(monkeypatch):
    found, honest = [], sampling.laplace

    def laplace(*args):
        noise = honest(*args)
        found.append(holders.holder_of(noise.node()))
        return noise

    monkeypatch.setattr(sampling, "laplace", laplace)
    program(3, 1).plan()
    assert set(found) == {None}


def test_reals_get_noise_in_their_last_decimal():
    table = mpc.Table({"g": mpc.Category(list(range(3000))), "v": mpc.Real(0, 2, decimals=2)}, 2)

    @mpc.program(parties=["a", "b"], inputs={"t": mpc.Input("a", table)})
    def job(t):
        return {"z": mpc.noisy(t.groupby("g", observed=False)["v"].sum(), 100)}

    got = job.simulate({"t": pd.DataFrame({"g": [0], "v": [1.5]})})["z"].to_numpy().copy()
    got[0] -= 1.5
    assert np.abs(got * 100 - np.round(got * 100)).max() < 1e-9
    assert gap_from_laplace(np.round(got * 100), 2) < 1


def test_plain_data_gets_the_noise_of_a_count():
    assert gap_from_laplace(mpc.noisy(np.full(5000, 7), 0.25) - 7, 4) < 1
    frame = mpc.noisy(pd.DataFrame({"g": ["x"] * 5000, "n": 0}), 0.25)
    assert set(frame["g"]) == {"x"}
    assert gap_from_laplace(frame["n"].to_numpy(), 4) < 1
    assert mpc.noisy(5, 1000) == 5
