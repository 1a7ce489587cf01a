"""Contributors who submit and leave: honest, careless and cheating ones, and cheating parties."""

from dataclasses import replace
from unittest import mock

import pandas as pd
import pytest
from crypto.keys import mac_keys
from hypothesis import given, settings
from hypothesis import strategies as st

import cotally as mpc
from cotally import _engine
from cotally.lower.core.intervals import Interval
from cotally.lower.submissions import circuits, files, limbs, shares
from cotally.lower.submissions.circuits import BadSubmissions, Submissions

PARTIES, PAY = ["a", "b"], mpc.Int(-5, 1000)


def echo(kind, shape=(), parties=PARTIES, **settings):
    inputs = {"x": mpc.Input(mpc.CLIENTS, kind, shape)}
    return mpc.program(inputs, parties=parties, **settings)(lambda x: {"x": x})


@pytest.fixture
def inbox(tmp_path):
    """Three submissions, beside the parties' folders."""
    for name in PARTIES:
        _engine.Identity.create(tmp_path / name, name, "127.0.0.1:1")
    (folder := tmp_path / "inbox").mkdir()
    for at, pay in enumerate([1000, -5, 7]):
        (folder / f"firm{at}.sub").write_bytes(echo(PAY).submit({"x": pay}, cards(tmp_path)))
    return folder


def cards(root):
    return [root / name / f"{name}.card" for name in PARTIES]


def tally(inbox, program=None, **options):
    return (program or echo(PAY)).run({"x": inbox}, state=inbox.parent, **options)["x"].tolist()


@pytest.mark.parametrize(
    ("kind", "shape", "values", "want"),
    [
        (PAY, (), [1000, -5], [1000, -5]),
        (PAY, (2,), [[1, 2], [3, 4]], [1, 2, 3, 4]),
        (PAY, (None,), [[1, 2], [], [3], [4, 5]], [1, 2, 3, 4, 5]),
        (mpc.Int(4, 4), (), [4, 4], [4, 4]),
        (mpc.Int(0, 2**140), (), [2**140, 1], [2**140, 1]),
        (mpc.Real(0, 1, 2), (), [0.25], [0.25]),
        (mpc.Element(), (), [2**127], [2**127]),
        (mpc.Bytes(2), (), [b"\xff\0", b"ab"], [b"\xff\0", b"ab"]),
    ],
)
def test_each_type_arrives(kind, shape, values, want):
    assert list(echo(kind, shape).simulate({"x": values})["x"]) == want


def test_many_contributors_are_checked_in_groups_and_keep_their_order(monkeypatch):
    monkeypatch.setattr("cotally.lower.submissions.circuits._GROUP_ELEMENTS", 50)
    assert echo(PAY).simulate({"x": range(7)})["x"].tolist() == [*range(7)]
    rows = [[0], [1, 2], [3], [4], [5, 6], [7], [8]]
    assert echo(PAY, (None,)).simulate({"x": rows})["x"].tolist() == [*range(9)]


@pytest.mark.parametrize("most", [None, 3])
def test_tables_among_three_parties(most):
    columns = {"level": mpc.Category(["a", "b", "c"]), "pay": mpc.Int(0, 99, missing=True)}

    @mpc.program({"t": mpc.Input(mpc.CLIENTS, mpc.Table(columns, most))}, parties=list("xyz"))
    def study(t):
        return {"pay": t.groupby("level")["pay"].sum(), "rows": t["level"].count()}

    frames = [
        pd.DataFrame({"level": ["a", "c"], "pay": [5, None]}),
        pd.DataFrame({"Pay": [7], "Level": ["A"]}),
    ]
    got = study.run({"t": frames})
    assert (got["pay"].to_dict(), got["rows"]) == ({"a": 12, "c": 0}, 3)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 2**70), st.integers(1, 300), st.data())
def test_limbs_cover_exactly_the_range(width, count, data):
    layout = limbs.layout_for((Interval(-3, width - 3),), count)
    assert sum(limb.weight * limb.largest for limb in layout.rows) == width
    value = data.draw(st.sampled_from([0, width]) | st.integers(0, width))
    digits = layout.split([pd.Series([value - 3] * count, dtype=object).to_numpy()])[::count]
    pairs = list(zip(digits, layout.rows, strict=False))
    assert all(0 <= digit <= limb.largest for digit, limb in pairs)
    assert sum(digit * limb.weight for digit, limb in pairs) == value


def test_the_memory_of_a_run_counts_the_parts_that_a_party_holds():
    declared = echo(PAY)._declaration.inputs["x"]
    part = shares.split([0] * files.layout_of(declared, None).size, 2)[-1]
    # The narrow field's shares are a third of a part.
    assert Submissions.stand_in("x", declared, 3).bytes_held(128) == 5 * len(part)


def test_files_serve_either_field(inbox):
    assert tally(inbox) == tally(inbox, echo(PAY, field=256)) == [1000, -5, 7]


def test_an_honest_contributor_is_refused_locally(inbox):
    with pytest.raises(mpc.InputError, match="1001"):
        echo(PAY).submit({"x": 1001}, cards(inbox.parent))


@pytest.mark.parametrize("limb", [-1, 2**20, (_engine.modulus(128) + 1) // 2])
def test_a_bad_limb_is_named_and_retires_no_key(inbox, monkeypatch, limb):
    tally(inbox, protocol="lowgear")
    keys, split = mac_keys(inbox.parent / "a"), shares.split
    monkeypatch.setattr(shares, "split", lambda x, parties: split([limb, *x[1:]], parties))
    (inbox / "firm1.sub").write_bytes(echo(PAY).submit({"x": 0}, cards(inbox.parent)))
    with pytest.raises(mpc.CheatingDetected, match=r"firm1\.sub is outside the declared range"):
        tally(inbox, protocol="lowgear")
    assert keys == mac_keys(inbox.parent / "a") != []


def test_a_party_that_shifts_its_part_is_caught_again_in_a_rerun(inbox, monkeypatch):
    read = files.Form.read

    def shifted(form, name, *rest):
        """Still within the range, so only the tag can tell."""
        made = read(form, name, *rest)
        if name != "firm1.sub":
            return made
        first = int.from_bytes(made.parts["b"][:16], "little", signed=True) + 1
        part = first.to_bytes(16, "little", signed=True) + made.parts["b"][16:]
        return replace(made, parts={**made.parts, "b": part})

    with monkeypatch.context() as patch:
        patch.setattr(files.Form, "read", shifted)
        for _ in range(2):
            with pytest.raises(mpc.CheatingDetected, match=r"firm1\.sub was altered by a party"):
                tally(inbox)
    assert tally(inbox) == [1000, -5, 7]


def spoil(monkeypatch, *names):
    """Party b shifts the first limb of those files far out of its range."""
    read = files.Form.read

    def shifted(form, name, *rest):
        made = read(form, name, *rest)
        part = made.parts["b"]
        shift = bytes([*part[:8], part[8] ^ (name in names), *part[9:]])
        return replace(made, parts={**made.parts, "b": shift})

    monkeypatch.setattr(files.Form, "read", shifted)


@mpc.program(
    {"x": mpc.Input(mpc.CLIENTS, PAY), "y": mpc.Input(mpc.CLIENTS, PAY, (None,))}, parties=PARTIES
)
def both(x, y):
    return {"sum": mpc.check_range(x.sum(), 0, 1) + y.sum()}


def test_all_bad_files_are_named_before_anything_else_is_opened(inbox, monkeypatch):
    root, split = inbox.parent, shares.split
    values = {"x": [7, 8, 9], "y": [[1], [2, 3], [4], [5, 6, 7]]}
    for name, given_values in values.items():
        (root / name).mkdir()
        for at, value in enumerate(given_values):
            with monkeypatch.context() as patch:
                if (name, at) in [("y", 0), ("y", 3)]:
                    patch.setattr(shares, "split", lambda x, n: split([-1, *x[1:]], n))
                (root / name / f"{name}{at}\n").write_bytes(both.submit({name: value}, cards(root)))
    spoil(monkeypatch, "y1\n", "y2\n")
    monkeypatch.setattr(circuits, "_verdict", verdict := mock.Mock(wraps=circuits._verdict))
    with pytest.raises(BadSubmissions) as caught:
        both.run({name: root / name for name in values}, state=root)
    # The range of a spoilt file is not tested: that would tell the party what it shifted.
    _, failed_tests = verdict.call_args.args
    assert len(failed_tests) == 4
    assert sorted(str(caught.value).splitlines()[1:]) == [
        r"the input y: y0\n is outside the declared range",
        r"the input y: y1\n was altered by a party, or is not what `submit` makes",
        r"the input y: y2\n was altered by a party, or is not what `submit` makes",
        r"the input y: y3\n is outside the declared range",
    ]


def test_every_use_of_any_input_waits_for_the_verdict_on_all(monkeypatch):
    """Else a party could read a check on x, and then have y stop the run and be forgotten."""
    graphs = []
    monkeypatch.setattr(
        "cotally.lower.compiler._resolve_orders", lambda graph, _: graphs.append(graph)
    )
    both.plan({"x": 3, "y": 3})
    verdict, check = graphs[0].failures
    before = graphs[0].needed_for([verdict])
    assert set(graphs[0].inputs) <= set(before)
    later = [node for node in graphs[0].needed_for([check]) if node not in before]
    assert {x for node in later for x in node.operands if x in before and x.operands} == {verdict}


def test_what_one_party_holds_is_fresh_each_time(inbox):
    parts = [shares.split([0, 0, 0], 3) for _ in range(2)]
    assert all(ours != theirs for ours, theirs in zip(*parts, strict=True))


def test_a_damaged_or_repeated_file_is_named(inbox):
    whole = (inbox / "firm1.sub").read_bytes()
    for at in range(0, len(whole), 41):
        (inbox / "firm1.sub").write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        with pytest.raises(mpc.InputError, match=r"firm1\.sub"):
            tally(inbox)
    (inbox / "firm1.sub").write_bytes(whole)
    (inbox / "firm9.sub").write_bytes(whole)
    with pytest.raises(mpc.InputError, match=r"firm9\.sub repeats firm1\.sub"):
        tally(inbox)


def test_a_copy_with_a_new_identifier_does_not_open(inbox):
    data = (inbox / "firm1.sub").read_bytes()[:-32]
    at = data.index(b'"id": "') + 7
    data = data[:at] + b"x" + data[at + 1 :]
    (inbox / "copy.sub").write_bytes(data + files.hashlib.sha256(data).digest())
    with pytest.raises(mpc.InputError, match=r"copy\.sub was altered: a cannot open"):
        tally(inbox)


def test_a_false_signature_is_named(inbox):
    _engine.Identity.create(signer := inbox.parent / "firm", "firm", "")
    data = bytearray(echo(PAY).submit({"x": 1}, cards(inbox.parent), signer)[:-32])
    data[-1] ^= 1
    (inbox / "signed.sub").write_bytes(data + files.hashlib.sha256(data).digest())
    with pytest.raises(mpc.InputError, match=r"signed\.sub has a false signature"):
        tally(inbox)


def test_it_is_bound_to_its_program_input_and_parties(inbox):
    @mpc.program({"x": mpc.Input(mpc.CLIENTS, PAY)}, parties=PARTIES)
    def other(x):
        return {"x": x}

    for program, misfit in [
        (other, "another program"),
        (echo(mpc.Int(-5, 1001)), "another declaration"),
        (echo(PAY, parties=["b", "a"]), "other parties"),
    ]:
        with pytest.raises(mpc.InputError, match=misfit):
            tally(inbox, program)
