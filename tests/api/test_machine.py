"""Memory and cores are those of the container."""

import numpy as np
import pytest

import cotally as mpc
from cotally import machine


@pytest.fixture
def container(tmp_path, monkeypatch):
    def container(memberships, files):
        for name, content in {"memberships": memberships, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")
        monkeypatch.setattr(machine, "_MEMBERSHIPS", tmp_path / "memberships")
        monkeypatch.setattr(machine, "_GROUPS", tmp_path)

    return container


@pytest.mark.parametrize(
    ("memberships", "files"),
    [
        ("0::/", {"memory.max": 5000}),
        ("0::/pod/job", {"pod/job/memory.max": "max", "pod/memory.max": 5000}),
        ("5:cpu:/\n4:memory:/docker/out-of-sight\n0::/", {"memory/memory.limit_in_bytes": 5000}),
    ],
)
def test_the_lowest_limit_counts(container, memberships, files):
    container(memberships, files)
    assert machine.memory() == 5000


def test_a_job_is_refused_only_under_a_limit(container):
    inputs = {"x": mpc.Input("a", mpc.Int(0, 9), shape=(None,))}
    job = mpc.program(inputs, parties=["a", "b"])(lambda x: {"sum": x.sum()})
    container("0::/", {"memory.max": "max"})
    assert job.simulate({"x": np.ones(1000, int)})["sum"] == 1000
    container("0::/", {"memory.max": 5000})
    with pytest.raises(mpc.ProgramError, match="container has 5 kB of memory"):
        job.simulate({"x": np.ones(1000, int)})
