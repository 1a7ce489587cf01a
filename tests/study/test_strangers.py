"""A study comes from a stranger. COTALLY_FUZZ=N tries N altered ones, with a fresh seed."""

import contextlib
import inspect
import json
import os
import random
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.special
from study.studies import lines_of, program_of, saved, sizes_of, text_of

import cotally as mpc
from cotally.lower.traced import functions
from cotally.study import file

SAMPLE = Path(__file__).parents[1] / "stored/2/payroll.study"
CASES = int(os.environ.get("COTALLY_FUZZ", 0))
T, X = {"value": "t"}, {"value": "x"}

_forbidden = None


def _audit(event, args):
    is_write = event == "open" and isinstance(args[1], str) and set(args[1]) & set("wax+")
    is_cache = is_write and "__pycache__" in str(args[0])
    acts = event.startswith(("os.system", "os.exec", "subprocess", "socket", "pickle", "os.remove"))
    if _forbidden is not None and (acts or (is_write and not is_cache)):
        _forbidden.append((event, args))


sys.addaudithook(_audit)


@contextlib.contextmanager
def doing_nothing_else():
    global _forbidden
    _forbidden = found = []
    try:
        yield
    finally:
        _forbidden = None
    assert found == []


@pytest.fixture(scope="module")
def header(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    saved(program_of("t.pay.sum() + x.sum() + p", p=mpc.Param(mpc.Int(0, 9), 2)), folder)
    return lines_of(folder / "job.study")[0]


@pytest.fixture
def plan(header, tmp_path):
    def plan(*steps, output=None):
        last = {"op": "return", "args": [output or {"dict": [["z", {"value": 1}]]}]}
        (tmp_path / "x.study").write_text(text_of([header, *steps, last]))
        with doing_nothing_else():
            return mpc.load(tmp_path / "x.study").plan({"t": 9, "x": 9})

    return plan


def step(op, *args, gives=1, **kwargs):
    return {"op": op, "args": list(args), "kwargs": kwargs, "gives": {"value": gives}}


def test_a_study_can_be_written_by_hand(plan):
    found = plan(step("getitem", X, 4)).to_dict()
    assert [(x["sources"], x["row_level"]) for x in found["reveals"]] == [(["x"], True)]


FRAME = {
    "pd.DataFrame": [[], {"pd.RangeIndex": [0, 1, 1, None]}, {"pd.RangeIndex": [0, 0, 1, None]}]
}


@pytest.mark.parametrize(
    "steps",
    [
        [step("._variable", X)],
        [step(".__class__", X)],
        [step("._become()", T, T)],
        [step(".to_csv()", FRAME, "written.csv")],
        [step("constant", FRAME, gives=1), step(".to_pickle()", {"value": 1}, "x", gives=2)],
        [step(".agg()", T, "_columns")],
        [step(".groupby()", T, "team"), step(".agg()", {"value": 1}, "__init__", gives=2)],
        [step(".query()", T, "pay.index.to_series().to_csv('written.csv')")],
        [step("np.save", "written.npy", X)],
        [step("np.load", "x.study", allow_pickle=True)],
        [step("pd.read_pickle", "x.study")],
        [step("pd.eval", "1 + 1")],
        [step("mpc.load", "x.study")],
        [step("exec", "1")],
        [step("round", X, -(10**9))],
        [step("add", X, {"tuple": {"range": [0, 2**24, 1]}})],
        [step("lt", X, {"pd.RangeIndex": [0, 10**9, 1, None]})],
        [step("constant", {"pd.dtype": ["datetime64[ns, dateutil//x.study]"]})],
        [step("constant", {"zone": "localtime"})],
        [step("constant", {"objects": [[1], [X]]})],
        [{"op": "add", "args": [X, {"decimal": "q"}], "fails": True}, step("neg", X)],
        [step("constant", {"type": "os.system"})],
        [step("constant", {"ufunc": "save"})],
        [step("constant", {"array": [[1], "|O", "AAAAAAAAAAA="]})],
        [step("mpc.seal", X), step(".assemble()", {"value": 1}, "z", gives=2)],
        [step("pow", 10, {"int": "0xffffffffff"})],
        [step("lshift", {"value": "p"}, 10**12)],
        [step("mul", "text", 10**12)],
        [step("mod", "%999999999999d", 1)],
        [step("add", X, {"range": [0, 10**9, 1]})],
        [step("add", X, {"decimal": "1e999999999"})],
        [step("add", X, {"value": 7})],
        [{**step("neg", X), "gives": {"value": "t"}}],
        [{**step("len", X), "gives": 5}],
        [{**step("neg", X), "fails": True}],
    ],
    ids=lambda steps: steps[-1]["op"],
)
def test_it_reaches_nothing_but_the_operations(plan, steps):
    with pytest.raises(mpc.ProgramError, match=r"x\.study"):
        plan(*steps)


@pytest.mark.parametrize(
    "source",
    [
        "w.astype('datetime64[ns, dateutil//tmp/any]')",
        "w.dt.tz_convert('dateutil//tmp/any')",
        "w.dt.tz_convert('tzlocal()')",
    ],
)
def test_a_zone_names_no_file(source):
    times = mpc.Table({"at": mpc.DateTime("2020-01-01", "2021-01-01", zone="UTC")})
    program = program_of(f"w = e['at']; {source}", e=mpc.Input("a", times))
    with pytest.raises(mpc.ProgramError, match="a zone must be named"):
        program.plan(sizes_of(program, 3))


def test_a_value_that_comes_back_from_a_name_keeps_its_mark():
    source = "t.pay.rename(t.iloc).groupby(t.team).sum().name[7, 4]"
    assert program_of(source).plan({"t": 9}).to_dict()["reveals"][0]["row_level"]


def test_an_output_cannot_hide_behind_another_of_its_name(plan):
    twice = {"dict": [["z", {"value": 1}], ["z", X]]}
    with pytest.raises(mpc.ProgramError, match="a name of its own"):
        plan(step(".sum()", X), output=twice)


def test_a_secret_cannot_hide_from_the_analysis_in_a_plain_table(plan):
    cells = {"objects": [[1], [{"value": 1}]]}
    series = {"pd.Series": [cells, {"pd.RangeIndex": [0, 1, 1, None]}, None]}
    steps = step("getitem", X, 4), step("pd.concat", [series], gives=2)
    assert plan(*steps, output={"dict": [["z", {"value": 2}]]}).to_dict()["reveals"][0]["row_level"]


def test_a_byte_that_poses_as_a_boolean_is_one(plan):
    mask = {"array": [[], "|b1", "/w=="]}
    assert plan(step("mul", X, mask)).to_dict()["reveals"][0]["high"] == 99


def test_no_operation_takes_a_keyword_of_our_own():
    """Such a one could be a claim about a range."""
    for name in functions.FUNCTIONS:
        original = scipy.special if name in functions.SCIPYS else np
        for part in name.split("."):
            original = getattr(original, part)
        ours = inspect.signature(functions.handler_of(name)).parameters.values()
        optional = {each.name for each in ours if each.default is not each.empty}
        assert all(keyword in original.__doc__ + np.sum.__doc__ for keyword in optional), name


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _: b"", "is not a study"),
        (lambda _: b"import os\n", "is not a study"),
        (lambda data: data.replace(b'"version":1', b'"version":3'), "needs a newer cotally"),
        (lambda data: data.replace(b'"version":1', b'"version":2'), "version does not fit"),
        (lambda data: data[:-9], r"line \d+: it is cut short"),
        (lambda data: data[: data.rindex(b'{"op":"return"')], "one step that returns"),
        (lambda data: data.replace(b'"precision":6', b'"precision":99'), "line 1: precision"),
        (lambda data: data.replace(b'"precision":6', b'"precision":6,"x":1'), "line 1: its decl"),
        (lambda data: data.replace(b'{"op":', b'{"op":"neg","op":', 1), "line 2: .* key twice"),
        (lambda data: data.replace(b'"args":[', b'"args":[NaN,', 1), "line 2: NaN"),
        (
            lambda data: data.replace(b'"args":[', b'"args":[%s%s,' % (b"[" * 70, b"]" * 70)),
            "64 deep",
        ),
        (lambda data: data.replace(b'"args":[', b'"args":' + b"[" * 10**6), "64 deep"),
        (lambda data: data + b" " * file.MOST_BYTES, "larger than a study can be, which is 64 MB"),
        (lambda data: data + b"1\n" * file.MOST_STEPS, "more steps than a study can have"),
    ],
)
def test_a_malformed_or_oversized_file(change, message, tmp_path):
    (tmp_path / "x.study").write_bytes(change(SAMPLE.read_bytes()))
    with pytest.raises(mpc.ProgramError, match=message):
        mpc.load(tmp_path / "x.study")


def places(x):
    keys = range(len(x)) if isinstance(x, list) else x if isinstance(x, dict) else ()
    for key in keys:
        yield x, key
        yield from places(x[key])


def test_altered_studies_are_refused_or_have_a_plan(tmp_path):
    rng, refused, lines = random.Random(None if CASES else 1), 0, lines_of(SAMPLE)
    parts = [json.dumps(holder[key]) for holder, key in places(lines[1:])]
    parts += map(json.dumps, [0, -1, 2**32, 2**70, 0.5, "", None, True, [], {"ellipsis": None}])
    for _ in range(CASES or 120):
        altered = json.loads(json.dumps(lines))
        holder, key = rng.choice([*places(rng.choice(altered))])
        holder[key] = json.loads(rng.choice(parts))
        (tmp_path / "x.study").write_text(text_of(altered))
        try:
            with doing_nothing_else():
                found = mpc.load(tmp_path / "x.study").plan({"staff": 3})
                assert found.to_dict()["reveals"] is not None
                assert all(line.isprintable() for line in f"{found}\n{found.explain()}".split("\n"))
        except mpc.Error:
            refused += 1
    assert refused > (CASES or 120) / 2
