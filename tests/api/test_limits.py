"""Beyond a limit, the refusal names it, and comes before the work or the allocation."""

import numpy as np
import pandas as pd
import pytest

import cotally as mpc
from cotally.options import Options
from cotally.party.job import Job

DIGIT, OWNERS = mpc.Int(0, 9), ["a", "b"]


def program(function, kind=DIGIT, shape=(None,), owners=OWNERS, **more):
    return mpc.program({"x": mpc.Input(owners, kind, shape)}, **more)(lambda x: {"y": function(x)})


def test_parties():
    with pytest.raises(mpc.ProgramError, match="2 to 1000 parties, not 1001"):
        program(np.sum, owners=[f"p{at}" for at in range(1001)])


def test_rows():
    with pytest.raises(mpc.InputError, match="0 to 4,294,967,296"):
        program(np.sum).plan({"x": 2**32 + 1})


def test_elements():
    with pytest.raises(mpc.ProgramError, match=r"the limit is 2\*\*35"):
        program(np.sum, shape=(2**35,)).plan()


@pytest.mark.parametrize("shape", [(2**70,), (None, 2**70), (0, 2**70), (2**20, 2**20)])
def test_a_declared_shape(shape):
    with pytest.raises(mpc.ProgramError, match=r"the limit is 2\*\*35"):
        mpc.Input("a", DIGIT, shape)


def test_the_plan_of_a_sealed_file_beyond_the_memory():
    sealed = mpc.Sealed(mpc.Element(), (None,))
    total = mpc.program({"x": sealed}, parties=OWNERS)(lambda x: {"y": x.sum()})
    with pytest.raises(mpc.ProgramError, match=r"sealed input x takes .* of memory"):
        total.plan({"x": 2**32})


def test_contributors():
    with pytest.raises(mpc.InputError, match="at most 1,000,000 contributors"):
        program(np.sum, shape=(), owners=mpc.CLIENTS, parties=OWNERS).plan({"x": 10**6 + 1})


def test_a_type_too_long_to_be_read_back_is_not_sealed():
    kind = mpc.Category(["x" * 2**21, "y"])
    with pytest.raises(mpc.ProgramError, match="at most 2 MiB of names and labels"):
        program(mpc.seal, kind).plan({"x": 1})


def test_sizes_that_peers_announce_are_refused_before_tracing():
    declaration = program(lambda x: pytest.fail("it was traced"), shape=(None, 1000))._declaration
    rows = dict.fromkeys(declaration.sized_slots(), 2**32)
    with pytest.raises(mpc.ProgramError, match=r"inputs take at least .* of memory"):
        Job(declaration, rows, Options.parse({}), {})


def test_padding_beyond_the_memory():
    owners = [f"p{at}" for at in range(100)]
    padded = program(lambda x: x.n.sum(), mpc.Table({"n": DIGIT}, 2**32), (), owners)
    with pytest.raises(mpc.ProgramError, match=r"inputs take at least .* of memory"):
        padded.run({"x": dict.fromkeys(owners, pd.DataFrame({"n": [1]}))})


def test_a_local_run_whose_parties_exceed_the_memory_together(monkeypatch):
    differences = program(lambda x: x[:, None] - x[None, :])
    pages = {"SC_PHYS_PAGES": 100, "SC_PAGE_SIZE": 2**20}
    monkeypatch.setattr("os.sysconf", pages.__getitem__)
    with pytest.raises(mpc.ProgramError, match=r"2 parties together need .* 105 MB .* of its own"):
        differences.run({"x": dict.fromkeys(OWNERS, np.ones(800, int))})


def test_a_local_run_whose_largest_array_exceeds_the_memory():
    differences = program(lambda x: x[:, None] - x[None, :])
    with pytest.raises(mpc.ProgramError, match=r"largest array takes .* of memory"):
        differences.run({"x": dict.fromkeys(OWNERS, np.ones(90_000, int))})
