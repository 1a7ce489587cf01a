"""Whatever a file or a peer holds, only our own errors come out, and little memory is taken.

COTALLY_FUZZ=N tries N cases of each kind, with a fresh seed.
"""

import contextlib
import copy
import hashlib
import json
import os
import tracemalloc
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import cotally as mpc
from cotally import _engine
from cotally.lower.sealing import files
from cotally.lower.submissions.circuits import Submissions
from cotally.lower.submissions.files import Form
from cotally.options import Options
from cotally.party import sources
from cotally.party.admission import Admission
from cotally.party.handshake import Handshake
from cotally.party.inbox import read_inbox
from cotally.party.job import Job, rows_of
from cotally.party.manifest import Manifest
from cotally.party.observer import Observer
from cotally.study.declaration import NOBODY, Slot

CASES = int(os.environ.get("COTALLY_FUZZ", 0))
fuzz = settings(
    max_examples=CASES or 150,
    derandomize=not CASES,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

PARTIES, PAY, MOST_BYTES = ["a", "b"], mpc.Int(0, 1000), 20 << 20
STAFF = mpc.Table(
    {
        "id": mpc.Key(),
        "level": mpc.Category(["junior", "senior"], missing=True),
        "since": mpc.Date("1990-01-01", "2030-12-31"),
        "pay": mpc.Real(0, 10**5, 2),
    }
)
ROW = pd.DataFrame({"id": ["x"], "level": ["senior"], "since": ["2001-02-03"], "pay": [10.25]})
CONTENTS = [
    (PAY, (), 7),
    (PAY, (None,), [1, 2]),
    (mpc.Int(4, 4), (None,), [4]),
    (mpc.Bytes(2), (None,), []),
    (STAFF, (), ROW),
]

EXTREMES = [0, 1, -1, 99, 10**7, 2**32, 2**63, 2**256, 10**4000, -(10**4000), 1e308, 0.5]
WORDS = ["Table", "Bytes", "Element", "Category", "Key", "Date", "Int", "Real", "otr", "legendre"]
WORDS += ["a", "", "1e999999999", "\x1b[2J", "\ud800", "ab" * 32]
ATOMS = st.sampled_from([None, True, False, *EXTREMES, *WORDS]) | st.integers() | st.floats()
VALUES = ATOMS | st.recursive(
    ATOMS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner),
    max_leaves=4,
)


def places(value):
    """Each container within a JSON value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@st.composite
def altered_json(draw, text):
    root = [json.loads(text)]
    for _ in range(draw(st.integers(1, 2))):
        within, key = draw(st.sampled_from([*places(root)][::-1]))
        change = draw(st.sampled_from(["replace"] * 4 + ["remove", "repeat"]))
        if change == "remove" and within is not root:
            del within[key]
        elif change == "repeat" and isinstance(within, list):
            within.insert(key, copy.deepcopy(within[key]))
        else:
            within[key] = draw(VALUES)
    return json.dumps(root[0]).encode()


@st.composite
def altered_bytes(draw, data):
    start = draw(st.integers(0, len(data)))
    end = start + draw(st.sampled_from([0, 1, 32, len(data)]))
    insert = st.binary(max_size=4) | st.sampled_from([b"\n", b"[" * 5000, b"9" * 5000, bytes(32)])
    return data[:start] + draw(insert) + data[end:]


def altered_file(data):
    first, header, body = data.split(b"\n", 2)
    headers = altered_json(header).map(lambda line: b"\n".join([first, line, body]))
    return headers | altered_bytes(data)


def with_header(data, **changes):
    first, header, body = data.split(b"\n", 2)
    return b"\n".join([first, json.dumps(json.loads(header) | changes).encode(), body])


@contextlib.contextmanager
def little_memory():
    tracemalloc.start()
    try:
        yield
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < MOST_BYTES


def declared(kind):
    return mpc.program({"x": kind}, parties=PARTIES)(lambda x: {"x": mpc.seal(x)})


@pytest.fixture(scope="module")
def sealed():
    programs = (declared(mpc.Input("a", kind, shape)) for kind, shape, _ in CONTENTS)
    return [x.simulate({"x": each[2]})["x"] for x, each in zip(programs, CONTENTS, strict=True)]


@fuzz
@given(data=st.data(), at=st.integers(0, len(CONTENTS) - 1), as_hex=st.booleans())
def test_an_altered_sealed_file(sealed, data, at, as_hex):
    altered = data.draw(altered_file(sealed[at]))
    declaration = declared(mpc.Sealed(*CONTENTS[at][:2]))._declaration
    given = altered.hex().encode() if as_hex else altered
    with little_memory(), contextlib.suppress(mpc.InputError):
        file = files.read(given, "it")
        assert bytes(file) == altered
        assert max(file.header.field_shape, default=0) <= mpc.types.MOST_ROWS
        assert len(sources.sealed(declaration, "x", given)) <= len(altered)


@pytest.mark.parametrize(
    "changes",
    [
        {"shape": [0, 2**40]},
        {"shape": [0] + [2**32] * 4},
        {"shape": [1] * 100},
        {"shape": [10**4000] * 2000},
        {"shape": [0], "type": {"type": "Bytes", "n": 2**60}},
        {"type": {"type": "Int", "missing": False, "low": 0, "high": 2**300, "decimals": 0}},
    ],
)
def test_a_sealed_file_that_no_program_can_have_made(sealed, changes):
    """`rekey` takes its declaration from the file."""
    with pytest.raises(mpc.InputError, match="damaged"):
        files.read(with_header(sealed[0], **changes), "it")


@pytest.mark.parametrize("start", ["nothing", "a sealed file", "a header without end"])
def test_a_huge_file_is_not_read_as_sealed(sealed, tmp_path, start):
    starts = {"nothing": b"", "a sealed file": sealed[0]}
    (path := tmp_path / "x.sealed").write_bytes(starts.get(start, b"cotally sealed 1\n"))
    os.truncate(path, 1 << 28)
    with little_memory(), pytest.raises(mpc.InputError, match="damaged"):
        files.read(path, "it")


@pytest.fixture(scope="module")
def seats(tmp_path_factory):
    root = tmp_path_factory.mktemp("seats")
    identities = [_engine.Identity.create(root / name, name, "") for name in PARTIES]
    cards = [identity.card for identity in identities]
    paths = [root / name / f"{name}.card" for name in PARTIES]
    return SimpleNamespace(root=root, identities=identities, cards=cards, paths=paths)


def survey(kind, shape=()):
    return mpc.program({"x": mpc.Input(mpc.CLIENTS, kind, shape)}, parties=PARTIES)(lambda x: {})


@pytest.fixture(scope="module")
def submissions(seats):
    return [
        (Form(program._declaration, "x", seats.cards), program.submit({"x": x}, seats.paths, key))
        for program, x in ((survey(kind, shape), x) for kind, shape, x in CONTENTS)
        for key in (None, seats.root / "a")
    ]


def with_checksum(data):
    return data + hashlib.sha256(data).digest()


@fuzz
@given(data=st.data(), at=st.integers(0, 2 * len(CONTENTS) - 1))
def test_an_altered_submission(seats, submissions, data, at):
    form, file = submissions[at]
    altered = with_checksum(data.draw(altered_file(file[:-32])))
    with little_memory(), contextlib.suppress(mpc.InputError):
        form.read("it", altered, seats.identities)
        assert altered == file


@fuzz
@given(data=st.data(), at=st.integers(0, len(CONTENTS) - 1))
def test_a_contributor_that_writes_its_own_header(seats, submissions, data, at):
    """It makes the envelopes too, so they fit whatever the header says."""
    form, file = submissions[2 * at]
    parts = form.read("it", file, seats.identities).parts
    first, header, _ = file.split(b"\n", 2)
    lines = b"%s\n%s\n" % (first, data.draw(altered_json(header)))
    forged = lines + b"".join(
        card.envelope(lines, bytes(20) + parts[card.name]) for card in seats.cards
    )
    with little_memory(), contextlib.suppress(mpc.InputError):
        made = form.read("it", with_checksum(forged), seats.identities)
        assert made.parts == parts
        assert (made.rows or 0) <= 1 << 16
        arrays = {Slot("x", NOBODY): Submissions("x", form.declared, [made])}
        Job(form.declaration, rows_of(form.declaration, arrays), Options.parse({}), arrays)


def test_rows_that_take_no_room_are_limited(seats):
    program, file = survey(mpc.Int(4, 4), (None,)), {"x": [4] * (2**16 + 1)}
    form = Form(program._declaration, "x", seats.cards)
    with pytest.raises(mpc.InputError, match="not a valid submission"):
        form.read("it", program.submit(file, seats.paths), seats.identities)


@pytest.mark.parametrize("intruder", ["zeros", "padded", "pipe"])
def test_a_huge_or_endless_file_is_not_read_as_a_submission(seats, submissions, tmp_path, intruder):
    (form, file), path = submissions[0], tmp_path / "x.sub"
    if intruder == "pipe":
        os.mkfifo(path)
    else:
        path.write_bytes(file if intruder == "padded" else b"")
        os.truncate(path, 1 << 28)
    with little_memory(), pytest.raises(mpc.InputError, match=r"x\.sub is"):
        read_inbox(form, tmp_path, seats.identities, Admission())


SIZED = mpc.program({"x": mpc.Input(PARTIES, PAY, (None,))})(lambda x: {"x": x.max()})._declaration
NOTE = Handshake(SIZED, Options.parse({})).greeting({Slot("x", "b"): 5})


@fuzz
@given(note=altered_json(NOTE) | altered_bytes(NOTE))
def test_an_altered_greeting(note):
    with little_memory(), contextlib.suppress(mpc.PeerError):
        rows = Handshake(SIZED, Options.parse({})).read([NOTE, note])[Slot("x", "b")]
        assert type(rows) is int
        assert 0 <= rows <= mpc.types.MOST_ROWS


@pytest.fixture(scope="module")
def holdings(seats):
    inputs = {"x": mpc.Input(mpc.CLIENTS, PAY), "box": mpc.Sealed(PAY)}
    program = mpc.program(inputs, parties=PARTIES)(lambda x, box: {})
    (inbox := seats.root / "inbox").mkdir()
    for pay in (1, 2):
        (inbox / f"{pay}.sub").write_bytes(program.submit({"x": pay}, seats.paths))
    box = declared(mpc.Input("a", PAY)).simulate({"x": 7}, state=seats.root)["x"]
    arrays = {Slot("box", NOBODY): sources.sealed(program._declaration, "box", box)}
    own = SimpleNamespace(
        party="b", folder=seats.root / "b", cards=seats.cards, identity=seats.identities[1]
    )
    place = program._declaration, own, {"x": inbox}, arrays
    return lambda: Manifest(*place, (), 2, False, Observer())


class Echo:
    """A first party that says what we say, after `alter` has seen it."""

    def __init__(self, alter):
        self.alter, self.turns = alter, 0

    def exchange(self, note, _on_waiting=None):
        self.turns += 1
        return [self.alter(self.turns, note)[: 1 << 16], note]


@fuzz
@given(data=st.data(), turns=st.sets(st.integers(1, 8), min_size=1, max_size=2))
def test_altered_notes_on_holdings(holdings, data, turns):
    def alter(turn, note):
        if turn not in turns:
            return note
        swapped = st.sampled_from([note[32:] + note[:32], note[:32] * 2, note * 2])
        return data.draw(altered_json("0") | altered_bytes(note) | swapped)

    refusal, agreed = "", ["1.sub", "2.sub"]
    with little_memory():
        try:
            [held] = holdings().compare(Echo(alter)).values()
            agreed = sorted(each.name for each in held.contributions)
        except (mpc.InputError, mpc.PeerError) as error:
            refusal = str(error)
    assert agreed == ["1.sub", "2.sub"]
    assert all(line.isprintable() and len(line) < 2000 for line in refusal.split("\n"))


def test_a_peer_that_claims_a_million_submissions(holdings):
    def alter(turn, note):
        return b"32000000" if turn == 2 else note

    with little_memory(), pytest.raises(mpc.PeerError, match="offers 1,000,000"):
        holdings().compare(Echo(alter))
