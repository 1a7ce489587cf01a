"""Which sets of submissions a party's history lets through."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import cotally as mpc
from cotally.io.storing import why_unwritable
from cotally.lower.submissions.files import Contribution
from cotally.party.history import History, Use


def inbox(words):
    """`a1` is a's first submission. Capitals sign theirs, and those with a + were invited."""
    return [
        Contribution(
            name=word,
            rows=None,
            parts={},
            digest=hashlib.sha256(word.encode()).digest(),
            id=word,
            signer=word[0].encode() if word[0].isupper() else None,
            invited=word[0] if word[-1] == "+" else None,
        )
        for word in words.split()
    ]


def use(pay, program="survey", compiler="1", code=b"", **others):
    inboxes = {name: inbox(words) for name, words in {"pay": pay, **others}.items()}
    return Use.of(program, inboxes, compiler, code)


@pytest.fixture
def history(tmp_path):
    return History(tmp_path)


@pytest.mark.parametrize(
    ("first", "second", "objection"),
    [
        (use("a b c d"), use("a b c d"), ""),
        (use("a b c d"), use("e f g"), ""),
        (use("a b c d"), use("a b c"), "shares 3"),
        (use("a b c"), use("a b c d"), "shares 3"),
        (use("a b c"), use("c d e", program="other"), "shares 1"),
        (use("a b c"), use("b a c"), "content or order"),
        (use("a b c", ask="d e f"), use("a b c", ask="g h i"), "shares 3"),
        (use("a b c"), use("a b c", code=b"other"), "computed something else"),
        (use("a b c"), use("a b c", compiler="2", code=b"other"), ""),
        (use("A1 B1 C1"), use("A1 B1 C2"), "shares 2"),
        (use("A1 B1 C1"), use("C2 B2 A2", program="other"), ""),
        (use("A1 B1 C1 D1"), use("A2 B2 C2", program="other"), "3 signers"),
        (use("A1 B1 C1 d"), use("A2 B2 C2 e"), "3 signers"),
        (use("A1 B1 C1 D1"), use("", bids="A2 B2 C2"), ""),
        (use("a1+ b1+ c1+"), use("c2+ b2+ a2+"), ""),
        (use("a1+ b1+ c1+"), use("a1+ b1+ c2+"), "shares 2"),
        (use("a1+ b1+ c1+ d1+"), use("a2+ b2+ c2+", program="other"), "3 invited contributors"),
    ],
)
def test_a_second_run(history, first, second, objection):
    history.add(first, again=False)
    found = history.examine(second).objection
    assert objection in found
    assert bool(found) == bool(objection)


def test_another_file_under_a_used_identifier_is_not_the_same(history):
    a, b, c = inbox("a b c")
    history.add(use("a b c"), again=False)
    forged = Use.of("survey", {"pay": [a, b, replace(c, digest=bytes(32))]}, "1", b"")
    assert "content or order" in history.examine(forged).objection


def test_a_set_that_was_let_through_can_be_repeated(history):
    history.add(use("A1 B1 C1 D1"), again=False)
    history.add(accepted := use("A1 B1 C1"), again=True)
    assert history.examine(accepted) == ("", accepted)
    assert not history.examine(use("A2 B2 C2")).objection
    assert history.examine(use("A1 B1")).objection


def test_forgetting_a_rerun_keeps_the_first_run(history):
    first, rerun = (history.add(use("a b c d"), again=False) for _ in range(2))
    history.forget(rerun)
    assert history.examine(use("a b c")).objection
    history.forget(first)
    assert not history.examine(use("a b c")).objection


def test_of_overlapping_runs_at_once_only_one_gets_through(history):
    with ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(history.add, use(f"a b {n}"), again=False) for n in range(8)]
    assert sum(isinstance(each.exception(), mpc.InputError) for each in tries) == 7


def test_no_damage_reads_as_an_empty_history(history):
    entry = history.add(use("a b c d"), again=False)
    whole = entry.read_bytes()
    places = range(0, len(whole), 7)
    flipped = (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places)
    for damaged in [*flipped, *(whole[:at] for at in places)]:
        entry.write_bytes(damaged)
        assert f"{entry} is damaged" in history.examine(use("x y z")).objection
    entry.write_bytes(whole.replace(b"submissions 2", b"submissions 3"))
    assert "newer version" in history.examine(use("x y z")).objection


def test_nothing_runs_without_its_entry(history, tmp_path):
    (tmp_path / "used-submissions").touch()
    assert "cannot be read" in history.examine(use("a b c")).objection
    with pytest.raises(mpc.InputError, match="cannot write"):
        history.add(use("a b c"), again=True)


def test_an_entry_is_private_and_no_output_replaces_it(history):
    entry = history.add(use("a b c"), again=False)
    assert entry.stat().st_mode & 0o077 == 0
    assert "used submissions" in why_unwritable(entry)
