"""Runs programs in the clear, through the checks and the compilation of a party with a policy."""

import pandas as pd

import cotally as mpc
from cotally.options import Options
from cotally.party.job import Job
from cotally.party.policies import Enforcer

COLUMNS = {
    "person": mpc.Key(),
    "gender": mpc.Category(["F", "M", "X"]),
    "age": mpc.Int(20, 40),
    "pay": mpc.Int(0, 1000),
    "bonus": mpc.Int(0, 100, missing=True),
    "secret": mpc.Int(0, 9),
}
USES = 'person = "join"\ngender = "group"\nage = "group"\npay = "aggregate"\nbonus = "aggregate"'
THEIRS = mpc.Table({"person": mpc.Key(), "band": mpc.Category(["a", "b"]), "tax": mpc.Int(0, 999)})


def people(prefix, *rows):
    """From (gender, pay) or (gender, pay, bonus). Each has an age of its own."""
    return pd.DataFrame(
        [
            (f"{prefix}{at}", row[0], 20 + at, row[1], row[2] if row[2:] else 10, 0)
            for at, row in enumerate(rows)
        ],
        columns=list(COLUMNS),
    )


NORTH = people("n", *[("F", 100)] * 5, ("M", 900))
SOUTH = people("s", *[("F", 200), ("M", 200)] * 5)


def write_policy(folder, rule="", uses=USES):
    folder.mkdir(exist_ok=True)
    (folder / "policy.toml").write_text(f"[inputs.staff]\n{rule}\n[inputs.staff.columns]\n{uses}\n")


def pooled(function, max_rows=None, **settings):
    staff = mpc.Input(["north", "south"], mpc.Table(COLUMNS, max_rows))
    return mpc.program({"staff": staff}, **settings)(lambda staff: {"z": function(staff)})


def linked(function, **settings):
    inputs = {"staff": mpc.Input("north", mpc.Table(COLUMNS)), "tax": mpc.Input("south", THEIRS)}
    return mpc.program(inputs, **settings)(lambda staff, tax: {"z": function(staff, tax)})


def job_of(folder, program, values, announced=()):
    """North's."""
    options = Options.parse({})
    plain, arrays = program._prepare(values, options)
    enforcer = Enforcer(folder, "north", plain.declaration)
    declaration = enforcer.with_min_groups(plain.declaration, dict(announced))
    with enforcer.naming_owners():
        job = Job(declaration, plain.rows, options, arrays)
    enforcer.check(job)
    return job, arrays


def run(folder, program, values, announced=()):
    job, arrays = job_of(folder, program, values, announced)
    return job.simulate(arrays)["z"]


def cells(x):
    """With None for what is missing."""
    if isinstance(x, pd.DataFrame):
        return {name: cells(column) for name, column in x.items()}
    if isinstance(x, pd.Series | dict):
        return {key: cells(each) for key, each in x.items()}
    return None if pd.isna(x) else x
