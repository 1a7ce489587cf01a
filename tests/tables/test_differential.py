"""Random programs give what plain pandas gives, or an error. `SEEDS=0:5000` tries more of them."""

import os
import random
import warnings
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from tables import random_programs
from tables.staff import function_of, program_of

import cotally as mpc

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:200").split(":")))
# Stopping is right only where the message gives the program a way to go on.
ADVICE = ("observed=False", "must be unique", "to be unique")


def flat(x):
    """Labels and cells in order."""
    if isinstance(x, dict):
        return flat(list(x.items()))
    if isinstance(x, pd.Series | pd.DataFrame):
        labels = [list(x.index.names), list(x.index)]
        columns = list(x.columns) if x.ndim == 2 else [x.name]
        return [len(x), *flat([labels, columns, x.astype(object).to_numpy()])]
    if isinstance(x, list | tuple | np.ndarray):
        return [len(x), *(cell for item in x for cell in flat(item))]
    if pd.isna(x):
        return [None]
    if isinstance(x, np.datetime64):
        x = pd.Timestamp(x)
    if isinstance(x, np.timedelta64):
        x = pd.Timedelta(x)
    return [float(x) if isinstance(x, int | float | np.number | np.bool_) else str(x)]


def is_renumbered(got, want):
    """Returned rows are numbered from 0, since their old numbers would tell which were hidden."""
    if not isinstance(got, pd.Series | pd.DataFrame) or type(got) is not type(want):
        return False
    is_numbered = want.index.names == [None] and want.index.dtype.kind == "i"
    return is_numbered and isinstance(got.index, pd.RangeIndex)


def outcome(seed):
    rng = random.Random(seed)
    source, table = random_programs.source(rng), random_programs.table(rng)
    program = program_of(source, rng.choice([None, None, 12]), random_programs.COLUMNS)
    try:
        with warnings.catch_warnings(action="ignore"):
            want = function_of(source)(table.copy())["result"]
    except Exception as error:
        want = error
    steps = source.partition("x = df; ")[2]
    try:
        got = program.simulate({"df": {"north": table[:2], "south": table[2:]}})["result"]
    except mpc.ProgramError as error:
        is_crash = error.__cause__ is not None and not isinstance(want, Exception)
        return f"crashed: {steps}\n{error}" if is_crash else "refused"
    except mpc.InputError as error:
        is_right = isinstance(want, Exception) or any(words in str(error) for words in ADVICE)
        return "stopped" if is_right else f"stopped needlessly: {steps}\n{error}"
    if isinstance(want, Exception):
        return f"no error: {steps}\n{want!r}\n{got}"
    if is_renumbered(got, want):
        want = want.reset_index(drop=True)
    if flat(got) != [pytest.approx(x, 2e-6, 2e-6) if type(x) is float else x for x in flat(want)]:
        return f"differs: {steps}\n{got}\n{want}"
    return "same"


def test_random_programs():
    outcomes = {seed: outcome(seed) for seed in SEEDS}
    faults = {k: x for k, x in outcomes.items() if x not in ("same", "stopped", "refused")}
    counts = Counter(x for seed, x in outcomes.items() if seed not in faults)
    print(dict(counts), len(faults), "faults")
    assert not faults, "\n\n".join(f"seed {seed} {fault}" for seed, fault in faults.items())
    assert counts["same"] > 0.75 * len(SEEDS)
