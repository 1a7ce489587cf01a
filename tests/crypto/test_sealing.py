"""Sealed files: what comes back, what is refused, and what cheating costs."""

import datetime
import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from crypto.keys import mac_keys

import cotally as mpc
from cotally.lower.sealing import files
from cotally.lower.sealing.keys import Keyring
from cotally.lower.sealing.origins import Origin, in_words

PARTIES, PAY = ["a", "b"], mpc.Int(-500, 10**6)
STAFF = {
    "id": mpc.Key(),
    "level": mpc.Category(["junior", "senior"], missing=True),
    "since": mpc.Date("1990-01-01", "2030-12-31"),
    "pay": mpc.Real(0, 10**5, 2, missing=True),
}
ROWS = pd.DataFrame(
    {
        "id": ["x1", "x2", "x3"],
        "level": ["senior", None, "junior"],
        "since": [datetime.date(2001, 2, 3), datetime.date(2020, 1, 1), datetime.date(1990, 1, 1)],
        "pay": [10.25, 99999.99, None],
    }
)


def sealed(state, kind, value, shape=(), change=lambda x: x, parties=PARTIES, **how):
    put = mpc.program({"x": mpc.Input("a", kind, shape)}, parties=parties)
    return put(lambda x: {"box": mpc.seal(change(x), **how)}).simulate({"x": value}, state=state)[
        "box"
    ]


def opener(kind, shape=(), query=lambda x: x, parties=PARTIES):
    return mpc.program({"box": mpc.Sealed(kind, shape)}, parties=parties)(
        lambda box: {"x": query(box)}
    )


def opened(state, box, *declared, **more):
    return opener(*declared, **more).simulate({"box": box}, state=state)["x"]


@pytest.mark.parametrize(
    ("kind", "value", "shape"),
    [
        (PAY, -500, ()),
        (PAY, [[10**6, -500, 0, 7]] * 3, (None, 4)),
        (PAY, [], (None,)),
        (mpc.Int(3, 3), [3, 3], (2,)),
        (mpc.Int(0, 1), [1, 0, 1] * 7, (None,)),
        (mpc.Int(-(2**150), 2**150), [-(2**150), 2**150 - 1], (2,)),
        (mpc.Real(-1, 1, 3), [-1.0, 0.125], (2,)),
        (mpc.Element(), [2**255, 0], (2,)),
        (mpc.Bytes(3), [b"\xff\0a", b"abc"], (None,)),
    ],
)
def test_each_type_comes_back(tmp_path, kind, value, shape):
    got = opened(tmp_path, sealed(tmp_path, kind, value, shape), kind, shape)
    assert (got.tolist() if isinstance(got, np.ndarray) else got) == value


@pytest.mark.parametrize("prf", ["mimc", "legendre"])
@pytest.mark.parametrize("mode", ["ctr-htmac", "ctr-ppmac", "otr"])
def test_each_mode_comes_back(tmp_path, mode, prf):
    values = list(range(13))
    box = sealed(tmp_path, PAY, values, (None,), mode=mode, prf=prf)
    assert opened(tmp_path, box, PAY, (None,)).tolist() == values


def test_a_table_keeps_its_types_and_gaps(tmp_path):
    box = sealed(tmp_path, mpc.Table(STAFF), ROWS)
    got = opened(tmp_path, box, mpc.Table(STAFF), query=lambda t: t.drop(columns="id"))
    assert got["level"].isna().tolist() == [False, True, False]
    assert got["level"][0] == "senior"
    assert got["since"].dt.year.tolist() == [2001, 2020, 1990]
    np.testing.assert_equal(got["pay"].tolist(), [10.25, 99999.99, np.nan])
    ids = mpc.Table({"id": mpc.Key()})
    assert opened(tmp_path, box, ids, query=lambda t: t["id"].nunique()) == 3


def test_a_missing_label_does_not_spill_into_the_next_row(tmp_path):
    kind, rows = mpc.Table({"level": STAFF["level"]}), {"level": [None, "junior", "junior"]}
    got = opened(tmp_path, sealed(tmp_path, kind, pd.DataFrame(rows)), kind)["level"]
    assert (got.isna()[0], got[1:].tolist()) == (True, ["junior"] * 2)


def test_a_filtered_table_hides_how_many_rows_are_left(tmp_path):
    kind = mpc.Table({"pay": STAFF["pay"]})
    boxes = [sealed(tmp_path, kind, ROWS, change=lambda t, n=n: t[t.pay > n]) for n in (0, 50)]
    assert len(boxes[0]) == len(boxes[1])
    assert [opened(tmp_path, box, kind)["pay"].tolist() for box in boxes] == [
        [10.25, 99999.99],
        [99999.99],
    ]


def test_a_wider_declaration_reads_it_and_another_is_refused(tmp_path):
    box = sealed(tmp_path, mpc.Real(0, 10, 1), [2.5], (1,))
    assert opened(tmp_path, box, mpc.Real(-1, 99, 3), (None,)).tolist() == [2.5]
    others = [mpc.Real(0, 9, 1), mpc.Real(0, 10, 0), mpc.Int(0, 100), mpc.Element()]
    for declared in [*((kind, (1,)) for kind in others), (mpc.Real(0, 10, 1), (2,))]:
        with pytest.raises(mpc.InputError, match="does not cover"):
            opened(tmp_path, box, *declared)


def test_only_the_same_parties_open_it_in_any_order(tmp_path):
    box = sealed(tmp_path, PAY, 5)
    assert opened(tmp_path, box, PAY, parties=["b", "a"]) == 5
    with pytest.raises(mpc.InputError, match="only those same parties"):
        opened(tmp_path, box, PAY, parties=["a", "b", "c"])


def test_no_byte_can_be_altered(tmp_path):
    box = sealed(tmp_path, PAY, [1, 2], (2,))
    header = box.index(b"\n", 20)
    places = [*range(0, header, 3), *range(header + 1, len(box), 16)]
    flipped = (box[:at] + bytes([box[at] ^ 1]) + box[at + 1 :] for at in places)
    for altered in [*flipped, box[:-32], box + box[-32:], box[:-1], b""]:
        with pytest.raises((mpc.CheatingDetected, mpc.InputError)):
            opened(tmp_path, altered, mpc.Int(-(10**9), 10**9), (None,))


def test_a_narrower_range_in_the_header_is_caught(tmp_path):
    box = sealed(tmp_path, mpc.Int(0, 1000), 999).replace(b"1000", b"600")
    with pytest.raises(mpc.CheatingDetected, match="altered"):
        opened(tmp_path, box, mpc.Int(0, 600))


def test_the_origin_cannot_be_altered_or_taken_away(tmp_path):
    box = sealed(tmp_path, PAY, 5)
    file = files.read(box, "it")
    origin, text = file.header.origin, Path(__file__).read_bytes()
    assert origin == Origin("<lambda>", hashlib.sha256(text).hexdigest(), "box", False)
    claims = {"program": "other", "sha256": "0" * 64, "output": "other", "from_unknown": True}
    changes = [{"origin": replace(origin, **{key: value})} for key, value in claims.items()]
    for change in [*changes, {"origin": None}, {"origin": None, "version": 1}]:
        with pytest.raises(mpc.CheatingDetected, match="altered"):
            opened(tmp_path, bytes(replace(file, header=replace(file.header, **change))), PAY)


def test_each_output_is_its_own_origin_and_is_shown_as_text(tmp_path):
    names = ["one", "two\x1b[8m\n" * 1000]
    put = mpc.program({"x": mpc.Input("a", PAY)}, parties=PARTIES)
    got = put(lambda x: dict.fromkeys(names, mpc.seal(x))).simulate({"x": 5}, state=tmp_path)
    origins = [files.read(got[name], "it").header.origin for name in names]
    assert [origin.output for origin in origins] == names
    assert all(line.isprintable() and len(line) < 200 for line in in_words(origins[1]))


def with_unenforced(function, owner="a", kind=PAY, shape=(3,)):
    inputs = {"u": mpc.Input(owner, kind, shape, enforce=False)}
    inputs["y"] = mpc.Input(owner, mpc.Int(0, 9), (3,))
    program = mpc.program(inputs, parties=PARTIES)(lambda u, y: function(u, y))
    return program.plan({"u": 3, "y": 3} if owner is mpc.CLIENTS else {})


@pytest.mark.parametrize("owner", ["a", mpc.CLIENTS])
@pytest.mark.parametrize(
    "value",
    [
        lambda u, y: u,
        lambda u, y: u > 0,
        lambda u, y: np.clip(u, 0, 1),
        lambda u, y: mpc.check_range(u, 0, 1),
        lambda u, y: y[np.argsort(u)],
    ],
)
def test_what_depends_on_an_unenforced_input_is_not_sealed(owner, value):
    with pytest.raises(mpc.ProgramError, match=r"test_sealing.py:\d+: .* on u, with enforce=False"):
        with_unenforced(lambda u, y: {"box": mpc.to("a", mpc.seal(value(u, y)))}, owner)


@pytest.mark.parametrize(
    ("kind", "shape"),
    [(mpc.Bytes(2), ()), (mpc.Category(["x", "y"]), (3,)), (mpc.Table(STAFF, max_rows=3), ())],
)
def test_nor_is_an_unenforced_input_of_another_type(kind, shape):
    with pytest.raises(mpc.ProgramError, match="enforce=False"):
        with_unenforced(lambda u, y: {"box": mpc.seal(u)}, "a", kind, shape)


def test_nor_a_column_that_a_sort_packs_with_an_unenforced_one():
    digits, bits = mpc.Table({"k": mpc.Int(0, 9), "y": mpc.Int(0, 1)}), mpc.Int(0, 1)

    @mpc.program({"t": mpc.Input("a", digits), "u": mpc.Input("b", bits, (1000,), enforce=False)})
    def job(t, u):
        ordered = t.assign(u=u).sort_values("k").reset_index(drop=True)
        return {"box": mpc.seal(ordered["y"]), "u": ordered["u"]}

    with pytest.raises(mpc.ProgramError, match="enforce=False"):
        job.plan({"t": 1000})


@pytest.mark.parametrize("owner", ["a", mpc.CLIENTS])
def test_other_values_of_that_program_are_sealed_and_so_are_raw_elements(owner):
    beside = with_unenforced(lambda u, y: {"box": mpc.seal(y), "sum": u.sum() + y}, owner)
    raw = with_unenforced(lambda u, y: {"box": mpc.seal(u)}, owner, mpc.Element())
    assert [plan.to_dict()["reveals"][0]["type"] for plan in (beside, raw)] == ["sealed"] * 2


def test_no_key_or_nonce_repeats_even_from_a_restored_folder(tmp_path):
    sealed(tmp_path / "kept", PAY, 0)
    shutil.copytree(tmp_path / "kept", tmp_path / "restored")
    boxes = [sealed(tmp_path / name, PAY, 5) for name in ("kept", "kept", "restored")]
    assert len({box[at : len(box) + at + 32] for box in boxes for at in (-96, -64, -32)}) == 9


def test_a_shifted_key_share_is_caught_and_costs_neither_the_data_nor_the_mac_key(
    tmp_path, monkeypatch
):
    box, honest = sealed(tmp_path, PAY, 5), Keyring.shares

    def run():
        return opener(PAY).run({"box": box}, state=tmp_path, protocol="lowgear")["x"]

    assert run() == 5
    before = mac_keys(tmp_path / "a")
    # The first is the key that hides, whose shift no tag on the ciphertext would show.
    for at in range(4):

        def shifted(self, file, count, at=at):
            shares = honest(self, file, count)
            shares[at] += self.party == "b"
            return shares

        with monkeypatch.context() as patch:
            patch.setattr(Keyring, "shares", shifted)
            with pytest.raises(mpc.CheatingDetected, match="false share"):
                run() if at == 0 else opened(tmp_path, box, PAY)
    assert before == mac_keys(tmp_path / "a") != []
    shutil.rmtree(tmp_path / "a/stock")
    assert opened(tmp_path, box, PAY) == 5


def test_the_keys_must_be_kept(tmp_path):
    put = mpc.program({"x": mpc.Input("a", PAY)}, parties=PARTIES)(lambda x: {"y": mpc.seal(x)})
    with pytest.raises(mpc.ProgramError, match="needs a state"):
        put.run({"x": 1})
    box = sealed(tmp_path, PAY, 5)
    shutil.rmtree(tmp_path / "b/sealing")
    with pytest.raises(mpc.InputError, match="sealing"):
        opened(tmp_path, box, PAY)


def test_a_newer_format_is_named(tmp_path):
    box = sealed(tmp_path, PAY, 5).replace(b"sealed 2", b"sealed 3")
    with pytest.raises(mpc.InputError, match="newer version"):
        opened(tmp_path, box, PAY)


@pytest.mark.parametrize(
    ("change", "decimals"),
    [
        (lambda n: 1 / n, 15),
        (lambda n: np.exp(-np.clip(n, 0, 30)), 20),
        (lambda n: np.round(np.exp(-n / 1e8) * 1e-9, 18), 18),
        (lambda n: np.log(n) / 3, 8),
        (lambda n: np.round(np.clip(np.exp(n / 2e8 - n % 2 * 900), 0, 99), 12), 12),
    ],
)
def test_a_sealed_real_keeps_its_digits(tmp_path, change, decimals):
    box = sealed(tmp_path, mpc.Int(1, 10**9), 7 * 10**8, change=change)
    got = opened(tmp_path, box, mpc.Real(-99, 99, decimals))
    assert got == pytest.approx(change(7 * 10**8), rel=1e-6, abs=0)


def test_a_real_that_no_decimals_can_hold_is_not_sealed(tmp_path):
    with pytest.raises(mpc.ProgramError, match=r"too near to 0.*np\.round"):
        sealed(tmp_path, mpc.Int(0, 500), 5, change=lambda n: np.exp(-n))


def test_an_infinity_is_not_sealed_as_a_number(tmp_path):
    def sealing(change):
        inputs = {"n": mpc.Input(["a", "b"], mpc.Int(0, 9))}
        return mpc.program(inputs)(lambda n: {"box": mpc.seal(change(1 / n))})

    with pytest.raises(mpc.ProgramError, match="may be infinite"):
        sealing(lambda y: y).plan()
    finite = sealing(lambda y: np.nan_to_num(y, nan=np.nan, posinf=np.nan, neginf=np.nan))
    assert finite.simulate({"n": {"a": 0, "b": 2}}, state=tmp_path)["box"]
