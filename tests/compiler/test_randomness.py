"""Randomness without a seed is refused, and with one it gives what the plain function gives."""

import os
import random
import subprocess
import sys
import threading

import numpy as np
import pytest

import cotally as mpc

SOURCE = """
import copy, os, random, secrets, statistics, tempfile, uuid
import numpy as np, pandas as pd, scipy.stats
import cotally as mpc
{before}

@mpc.program(parties=["a", "b"], inputs={{"x": mpc.Input("a", mpc.Int(0, 9))}})
def job(x):
    {inside}
    return {{"y": x + int(1000 * {noise})}}
"""
HOLDER = """
class Noise:
    def __init__(self): self.rng = %s
    def draw(self): return self.rng.random()
"""
LONG = 0x8C3C010CB4754C905776BDAC5EE7501


@pytest.fixture
def load(tmp_path):
    def load(before, inside, noise):
        random.seed()
        np.random.seed()
        source = SOURCE.format(before=before, inside=inside, noise=noise)
        (path := tmp_path / "job.py").write_text(source)
        exec(compile(source, path, "exec"), names := {"__name__": "job"})
        return names["job"]

    return load


@pytest.mark.parametrize(
    ("before", "inside", "noise"),
    [
        ("", "", "np.random.laplace(0, 10)"),
        ("", "", "np.random.ranf()"),
        ("", "", "np.random.default_rng().normal()"),
        ("", "", "np.random.Generator(np.random.SFC64()).normal()"),
        ("", "", "np.random.RandomState().normal()"),
        ("", "", "random.gauss(0, 1)"),
        ("", "", "random.Random().random()"),
        ("", "", "random.SystemRandom().random()"),
        ("", "", "statistics.NormalDist().samples(1)[0]"),
        ("", "", "secrets.randbelow(10)"),
        ("", "", "os.urandom(1)[0]"),
        ("", "", "uuid.uuid4().bytes[0]"),
        ("", "", "scipy.stats.laplace.rvs()"),
        ("", "", "pd.Series(range(9)).sample(1).iloc[0]"),
        ("", "z = np.random.rand(); np.random.seed(1)", "z"),
        ("", "z = scipy.stats.norm.rvs(); np.random.seed(1)", "z"),
        ("np.random.seed(1)", "np.random.seed()", "np.random.rand()"),
        ("random.seed(1)", "random.seed()", "random.random()"),
        ("np.random.seed(1)", "", "random.random()"),
        ("from numpy.random import laplace", "", "laplace()"),
        ("from random import gauss", "", "gauss(0, 1)"),
        ("from random import random as uniform", "", "uniform()"),
        ("from os import urandom", "", "urandom(1)[0]"),
        ("from secrets import randbits", "", "randbits(3)"),
        ("RNG = np.random.default_rng()", "", "RNG.normal()"),
        ("RNG = np.random.default_rng()", "", "RNG.spawn(1)[0].normal()"),
        ("RNG = np.random.default_rng()", "", "scipy.stats.norm.rvs(random_state=RNG)"),
        ("RNG = np.random.RandomState()", "", "RNG.normal()"),
        ("RNG = {'a': [random.Random()]}", "", "RNG['a'][0].random()"),
        ("def draw(rng=np.random.default_rng()): return rng.random()", "", "draw()"),
        ("draw = (lambda rng: lambda: rng.random())(random.Random())", "", "draw()"),
        (HOLDER % "np.random.default_rng()" + "NOISE = Noise()", "", "NOISE.draw()"),
        ("", "try: z = random.random()\n    except Exception: z = 0", "z"),
    ],
)
def test_without_a_seed(load, before, inside, noise):
    with pytest.raises(mpc.ProgramError, match=r"job\.py:\d+: .*no seed.*hides nothing"):
        load(before, inside, noise).simulate({"x": 3})


@pytest.mark.parametrize(
    ("before", "inside", "noise"),
    [
        ("", "", "np.random.default_rng(1).normal()"),
        ("", "", "np.random.RandomState(1).normal()"),
        ("", "", "random.Random('text').random()"),
        ("", "", "scipy.stats.laplace.rvs(random_state=1)"),
        ("", "", "pd.Series(range(9)).sample(1, random_state=1).iloc[0]"),
        ("", "", "copy.deepcopy(np.random.default_rng(1)).normal()"),
        ("", "", "copy.deepcopy(random.Random(1)).random()"),
        ("", "np.random.seed(1)", "scipy.stats.laplace.rvs()"),
        ("", "random.seed(1)", "random.random()"),
        ("", "np.random.seed(1)", "scipy.stats.norm.rvs(size=10**6)[-1]"),
        ("", "", "np.random.RandomState(1).rand(10**6)[-1]"),
        ("np.random.seed([1, 2]); np.random.rand(999)", "", "scipy.stats.norm.rvs(size=10**6)[0]"),
        ("", "tempfile.TemporaryDirectory().cleanup()", "1"),
        ("np.random.seed(1)", "", "np.random.laplace()"),
        ("random.seed(1); random.sample(range(9999), 5000)", "", "random.random()"),
        ("RNG = np.random.default_rng(1)", "", "RNG.normal()"),
        (f"RNG = np.random.default_rng({LONG:#x})", "", "RNG.normal()"),
        ("RNG = random.Random()", "RNG.seed(1)", "RNG.random()"),
        ("RNG = np.random.default_rng()", "", "(RNG is not None)"),
        (HOLDER % "random.Random(2**70)" + "NOISE = Noise()", "", "NOISE.draw()"),
    ],
)
def test_with_a_seed(load, before, inside, noise):
    want = load(before, inside, noise)(3)
    assert dict(load(before, inside, noise).simulate({"x": 3})) == want


def test_other_threads_and_later_code_see_no_change():
    drawn, before = [], (os.urandom, random.random, np.random.rand, [*sys.meta_path])

    @mpc.program(parties=["a", "b"], inputs={"x": mpc.Input("a", mpc.Int(0, 9))})
    def job(x):
        other = threading.Thread(target=lambda: drawn.extend([os.urandom(1), random.random()]))
        other.start()
        other.join()
        return {"x": x}

    random.seed()
    assert (job.simulate({"x": 3})["x"], len(drawn)) == (3, 2)
    assert before == (os.urandom, random.random, np.random.rand, sys.meta_path)


@pytest.mark.parametrize(("seed", "code"), [("None", 2), ("1", 0)])
def test_libraries_may_be_first_imported_while_tracing(tmp_path, seed, code):
    noise = f"scipy.stats.laplace.rvs(random_state={seed})"
    source = SOURCE.format(before="", inside="import scipy.stats", noise=noise)
    (path := tmp_path / "job.py").write_text(source.split("\n", 3)[3])
    words = [sys.executable, "-m", "cotally", "plan", path]
    done = subprocess.run(words, capture_output=True, text=True)
    assert (done.returncode, "no seed" in done.stderr) == (code, bool(code)), done.stderr
