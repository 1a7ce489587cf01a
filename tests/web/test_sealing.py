"""What the browser's code seals, opened and tallied by the parties."""

import random

import pytest
from web.contributing import declare, drive, in_browser, in_python

import cotally as mpc
from cotally import _engine
from cotally.lower import flat
from cotally.lower.crypto.manipulation import plain_tag
from cotally.lower.submissions import codes, files, shares
from cotally.web.description import described_input, description

STAFF = {
    "person": mpc.Key(ignore_case=True),
    "level": mpc.Category(["junior", "senior"]),
    "pay": mpc.Real(0, 500_000, 2, missing=True),
}


class Study:
    def __init__(self, folder, declared, parties="ab", body=lambda x: {"x": x}):
        self.program = mpc.program({"x": declared}, parties=[*parties])(body)
        self.identities = [_engine.Identity.create(folder / x, x, "127.0.0.1:1") for x in parties]
        self.form = files.Form(self.program._declaration, "x", [x.card for x in self.identities])

    def seal(self, rows, invitations=()):
        page = description(self.form.declaration, self.form.cards)
        return drive({"description": page, "rows": rows, "seal": invitations})

    def open(self, sealed):
        return self.form.read("sealed", bytes.fromhex(sealed["bytes"]), self.identities)


def summed(made, size, bits):
    """The elements, k and the tag."""
    streams = [shares.shares_in(part, size, bits) for part in made.parts.values()]
    return [
        sum(int.from_bytes(x[at : at + bits // 8], "little", signed=True) for x in streams)
        % _engine.modulus(bits)
        for at in range(0, len(streams[0]), bits // 8)
    ]


def test_the_parties_tally_it_beside_a_submission_from_python(tmp_path):
    def pay(x):
        return {"pay": x.groupby("level")["pay"].sum(), "people": x["person"].nunique()}

    study = Study(tmp_path, declare(mpc.Table(STAFF, max_rows=2)), "abc", pay)
    (inbox := tmp_path / "inbox").mkdir()
    typed = [[["STRASSE", "Senior", "1.234,50 €"], ["bo", "junior", ""]], [["7", "junior", "0.25"]]]
    for at, rows in enumerate(typed):
        (inbox / f"{at}.sub").write_bytes(bytes.fromhex(study.seal(rows)["bytes"]))
    table = {"person": ["Straße"], "level": ["senior"], "pay": [100]}
    cards = [tmp_path / name / f"{name}.card" for name in "abc"]
    (inbox / "2.sub").write_bytes(study.program.submit({"x": table}, cards))
    got = study.program.run({"x": inbox}, state=tmp_path)
    assert (got["pay"].to_dict(), got["people"]) == ({"junior": 0.25, "senior": 1334.5}, 3)


@pytest.mark.parametrize(
    ("kind", "shape", "values", "parties"),
    [
        (mpc.Int(-5, 1000), (), -5, "ab"),
        (mpc.Int(4, 4), (2,), [4, 4], "ab"),
        (mpc.Element(), (3,), [-1, 2**256 - 1, 1 - 2**256], "abcde"),
        (mpc.Bytes(2), (None, 1, 2), [[["ff00", "0001"]]], "abc"),
        (mpc.Int(0, 2**70), (None,), [7**x % 2**70 for x in range(600)], "abc"),  # Several batches.
    ],
)
def test_the_shares_sum_to_pythons_limbs_and_their_tag(tmp_path, kind, shape, values, parties):
    study = Study(tmp_path, declared := declare(kind, shape), parties)
    cells = values if shape else [values]
    made = study.open(study.seal([x[0] if isinstance(x, list) else [str(x)] for x in cells]))
    fields = flat.plain_fields(kind, in_python(declared, values))
    want = files.layout_of(declared, made.rows).split(fields)
    for bits in 128, 256:
        *elements, k, tag = summed(made, len(want), bits)
        assert elements == [x % _engine.modulus(bits) for x in want]
        assert tag == plain_tag(k, want, _engine.modulus(bits))


def test_limbs_for_any_range_and_count():
    draw = random.Random(1)
    for _ in range(40):
        lows = [draw.randint(-99, 99) for _ in range(draw.randint(1, 3))]
        ends = [(low, low + draw.randrange(2 ** draw.randint(1, 99))) for low in lows]
        declared = declare({f"c{at}": mpc.Int(*each) for at, each in enumerate(ends)})
        count = draw.choice([1, 2, 9, 150])
        table = {
            f"c{at}": [draw.choice([*each, draw.randint(*each)]) for _ in range(count)]
            for at, each in enumerate(ends)
        }
        rows = [[*map(str, row)] for row in zip(*table.values(), strict=True)]
        got = in_browser(declared, rows, *["data"] * 9, wantsElements=True)
        fields = flat.plain_fields(declared.type, in_python(declared, table))
        assert [*map(int, got["elements"])] == files.layout_of(declared, count).split(fields)


def test_nothing_random_is_used_twice(tmp_path):
    study = Study(tmp_path, declare(mpc.Element()), "abc")
    both = [study.open(study.seal([["5"]])) for _ in range(2)]
    drawn = [x for made in both for x in (made.id, *made.parts.values())]
    drawn += [summed(made, 1, bits)[1] for made in both for bits in (128, 256)]
    assert len(set(drawn)) == len(drawn) == 12
    assert max(drawn[-4:]) > 2**200


def test_the_receipt_and_the_progress(tmp_path):
    study = Study(tmp_path, declare(mpc.Int(0, 9)))
    made = study.open(sealed := study.seal([["5"]]))
    assert sealed["receipt"] == files.receipt_of(made.digest)
    assert (sealed["id"], sealed["time"]) == (made.id, made.time)
    assert sealed["steps"] == pytest.approx(sorted(sealed["steps"]))
    assert sealed["steps"][0] < sealed["steps"][-1] == 1


def test_a_code_goes_only_to_the_party_that_gave_it(tmp_path):
    study, secret = Study(tmp_path, declare(mpc.Int(0, 9)), "abc"), "01ABCDEFGHJKMNPQRSTV"
    program, card = study.form.binding["program"], study.form.cards[1]
    code = codes.code_of(secret, program, card)
    typed = code.lower().replace("0", "o").replace("1", "l").replace("-", " \u2013 ")
    assert study.open(study.seal([["5"]], ["", typed, code])).codes == {"b": secret}
    assert study.open(study.seal([["5"]])).codes == {}
    for wrong, message in [
        ([code.replace("A", "B", 1)], "mistyped"),
        ([codes.code_of(secret, "another program", card)], "another study"),
        ([code[:-1]], "one here has 24"),
        ([code, codes.code_of(secret[::-1], program, card)], "two invitation codes from b"),
    ]:
        assert message in study.seal([["5"]], wrong)["refusal"]


@pytest.mark.parametrize(
    "declared", [declare(mpc.Table(STAFF, 10**7)), declare(mpc.Int(0, 9), (None, 10**6))]
)
def test_an_input_too_large_for_a_page_gets_no_form(declared):
    with pytest.raises(mpc.ProgramError, match="the input x does not fit a form"):
        described_input("x", declared)
