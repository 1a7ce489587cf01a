"""Programs of one expression, and their studies."""

import json

import numpy as np
import pandas as pd

import cotally as mpc

STAFF = mpc.Table(
    {
        "person": mpc.Key(),
        "number": mpc.Int(0, 10**6),
        "team": mpc.Category(["red", "blue", "green"]),
        "age": mpc.Int(18, 70),
        "pay": mpc.Int(0, 200),
        "hired": mpc.Date("2000-01-01", "2030-12-31"),
    }
)
INPUTS = {
    "t": mpc.Input("a", STAFF),
    "u": mpc.Input("b", mpc.Table({"person": mpc.Key(), "tax": mpc.Int(0, 99)})),
    "x": mpc.Input("a", mpc.Int(0, 99), (None,)),
    "m": mpc.Input("b", mpc.Int(0, 9), (None, 3)),
    "s": mpc.Input("b", mpc.Int(0, 9)),
    "who": mpc.Input("b", mpc.Key()),
}


def staff(rows):
    """Made up."""
    at = np.arange(rows)
    return pd.DataFrame(
        {
            "person": [f"P{n}" for n in at],
            "number": at + 1000,
            "team": np.array(["red", "blue", "green"])[at % 3],
            "age": 20 + at * 7 % 45,
            "pay": at * 37 % 201,
            "hired": pd.Timestamp("2010-01-01") + pd.to_timedelta(at * 400 % 5000, "D"),
        }
    )


def data(rows):
    at = np.arange(rows)
    taxes = pd.DataFrame({"person": [f"P{2 * n}" for n in at], "tax": at * 11 % 100})
    matrix = np.arange(3 * rows).reshape(rows, 3) * 7 % 10
    return {"t": staff(rows), "u": taxes, "x": at * 13 % 100, "m": matrix, "s": 3, "who": "P1"}


def program_of(source, **params):
    """Statements may come before the expression, with semicolons. It takes the inputs it names."""
    *statements, expression = source.split("; ")
    code = compile(source, "<source>", "exec")
    inputs = {name: x for name, x in INPUTS.items() if name in _names(code)} | params
    lines = [f"def job({', '.join(inputs)}):", *statements, f'return {{"z": {expression}}}']
    scope = {"np": np, "pd": pd, "mpc": mpc}
    exec("\n    ".join(lines), scope)
    return mpc.program(inputs, parties=["a", "b"])(scope["job"])


def _names(code):
    inner = (_names(each) for each in code.co_consts if hasattr(each, "co_names"))
    return set(code.co_names).union(*inner)


def sizes_of(program, rows):
    return {slot.name: rows for slot in program._declaration.sized_slots()}


def values_of(program, rows):
    return {name: x for name, x in data(rows).items() if name in program._declaration.inputs}


def saved(program, folder, sizes=None):
    program.save(folder / "job.study", sizes)
    return mpc.load(folder / "job.study")


def listing(program, sizes):
    return program.plan(sizes)._job.compiled.code.digest


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def text_of(lines):
    return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)


def same(got, want):
    if isinstance(want, list | tuple):
        return len(got) == len(want) and all(map(same, got, want))
    got, want = (np.asarray(x, float) for x in (got, want))
    return got.shape == want.shape and np.allclose(got, want, equal_nan=True)
