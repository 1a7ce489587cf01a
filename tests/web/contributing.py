"""The two clients side by side: the browser's readers, run by Deno, and Python's."""

import atexit
import functools
import json
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np

import cotally as mpc
from cotally.io.inputs import Reading, Rows, from_value
from cotally.lower import flat
from cotally.web.description import described_input

RUN = Path(__file__).parents[2] / "web/run.py"


@functools.cache
def _driver():
    command = [sys.executable, RUN, "run", "--quiet", "--frozen", "test/driver.ts"]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(process.communicate)
    return process


def drive(request):
    """See web/test/driver.ts."""
    print(json.dumps(request), file=_driver().stdin, flush=True)
    answer = json.loads(_driver().stdout.readline())
    assert "error" not in answer, answer["error"]
    return answer


def declare(kind, shape=()):
    return mpc.Input(mpc.CLIENTS, mpc.Table(kind) if isinstance(kind, dict) else kind, shape)


@functools.cache
def _description(declared, _order):
    return {"inputs": [described_input("x", declared)]}


def in_browser(declared, source, *replies, **request):
    """Reads a file, pasted text, or a list of rows as they are typed."""
    if isinstance(source, Path):
        request["file"] = {"name": source.name, "hex": source.read_bytes().hex()}
    else:
        request["paste" if isinstance(source, str) else "rows"] = source
    # Tables that differ only in the order of their columns are equal.
    known = _description(declared, repr(declared))
    answer = drive({"description": known, "replies": replies, **request})
    for key in {"codes", "fields"} & answer.keys():
        answer[key] = [[x and int(x) for x in row] for row in answer[key]]
    return answer


def said(answer):
    """All that stands between the contributor and sending."""
    texts = [each["message"] for each in answer.get("problems", [])]
    texts += [each["text"] for each in answer.get("questions", [])]
    return " ".join(filter(None, [answer.get("refusal"), *texts]))


def in_python(declared, path, **reading):
    """As `cotally submit` reads it. None if it refuses."""
    with warnings.catch_warnings(action="ignore"):
        try:
            how = Reading(**reading, meets_stored_keys=True)
            return from_value("x", "the contributor", declared, path, how)
        except mpc.InputError:
            return None


def fields_of(declared, values):
    if values is None:
        return None
    return [[*map(int, field)] for field in flat.plain_fields(declared.type, values)]


def codes_of(values):
    """By column, with None where a value is missing."""
    assert isinstance(values, Rows)
    gaps = values.missing
    return [np.ma.array(x, mask=gaps.get(name, False)).tolist() for name, x in values.codes.items()]


def compare(declared, path):
    """Fails if the browser differs from Python, unless it asks. Says what they did."""
    want, got = fields_of(declared, in_python(declared, path)), in_browser(declared, path)
    if want is not None and got.get("questions") and not got.get("problems"):
        return "asked"
    assert got.get("fields") == want, (declared, path.read_bytes()[:2000], said(got))
    assert want is not None or said(got)
    return "refused" if want is None else "read"
