"""Joins through an encrypted store: when they are chosen, and what a cheater can do with them."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
from owners.support import assert_each_claim_is_needed, instructions, listed, lying, passes
from tables import linked

import cotally as mpc
from cotally import _engine
from cotally.lower.core import int_arithmetic
from cotally.lower.core.graph import needed_among
from cotally.lower.core.intervals import BIT
from cotally.lower.core.ints import public
from cotally.lower.owners import conversion, store

PRIME = _engine.modulus(128)
KINDS = ["x", "y", "z"]
ASKED = pd.DataFrame({"id": [10, 11, 11, 12, 99]})
KEPT = pd.DataFrame({"id": [12, 11, 10, 13], "pay": [7, 50, 100, 0], "kind": ["x", "z", "y", "x"]})


def job(function, key=None, parties=None):
    key = key or mpc.Key()
    columns = {"id": key, "pay": mpc.Int(0, 100), "kind": mpc.Category(KINDS)}
    inputs = {
        "asked": mpc.Input(
            "a", mpc.Table({"id": mpc.Key() if isinstance(key, mpc.Key) else mpc.Int(0, 99)})
        ),
        "kept": mpc.Input("b", mpc.Table(columns)),
    }
    return mpc.program(inputs=inputs, parties=parties)(
        lambda asked, kept: {"z": function(asked, kept)}
    )


def pay(asked, kept):
    return asked.merge(kept, on="id", how="left")["pay"].fillna(-1)


def simulate(function, **keywords):
    return job(function, **keywords).simulate({"asked": ASKED, "kept": KEPT})["z"].tolist()


@pytest.mark.parametrize(
    "source",
    [
        'visits.merge(people, on="id")',
        'visits.merge(people, on="id", how="left", indicator=True)',
        'visits.merge(people, on="number")',
        'visits.merge(people.dropna(subset="id"), on="id").groupby("town_y")["pay"].mean()',
        'visits.merge(people, on=["day", "town"])',
        'visits[visits["cost"] > 0].merge(people[people["stars"] > 1], on="id")',
        'visits.merge(people.assign(n=people["number"] // 7 * people["stars"]), on="id")["n"]',
        'visits.merge(people.assign(number=people["number"] + 1000), on="number")',
        'visits["id"].isin(people["id"])',
        'visits["number"].isin(people.loc[people["town"] == "Oak", "number"])',
        'a = visits.merge(people, on="id"); b = visits[:5].merge(people, on="id"); '
        'a["pay"].sum() + b["stars_y"].sum()',
    ],
)
def test_a_store_gives_what_pandas_gives(eager, source):
    assert instructions(lambda: linked.assert_like_pandas(source))["publish"] == 1


@pytest.mark.parametrize(
    "source",
    [
        'visits.merge(people, on="id")["pay"].sum() - people["pay"].sum()',
        'visits.merge(people.assign(n=people["stars"].cumsum()), on="id")["n"]',
        'visits.merge(people.assign(n=people["stars"] - people["stars"].sum()), on="id")["n"]',
        'visits.merge(people.assign(n=np.arange(len(people))), on="id")["n"]',
        'visits.merge(people[people["stars"] > visits["stars"].min()], on="id")["pay"]',
        'visits.merge(people, on="id", how="right")["pay"].sum()',
        'sum([visits.merge(people, on=key)["pay"].sum() for key in ("id", "number")])',
    ],
)
def test_a_table_that_a_store_cannot_stand_for_is_sorted(eager, source):
    assert not instructions(lambda: linked.assert_like_pandas(source))["publish"]


def test_a_limit_on_rows_keeps_the_sort(eager):
    source = 'visits.merge(people, on="id")["pay"].sum()'
    assert not instructions(lambda: linked.assert_like_pandas(source, max_rows=30))["publish"]


def test_it_is_chosen_by_size_and_the_plan_says_what_it_rests_on():
    small, large = (job(pay).plan({"asked": 50, "kept": rows}) for rows in (999, 1000))
    assert "MiMC" not in str(small)
    assert any("MiMC" in line for line in large.to_dict()["assumptions"])
    assert "b could fit more rows" in large.summary()


def test_rows_may_be_asked_for_in_several_turns(eager, monkeypatch):
    monkeypatch.setattr(store, "_ROWS_AT_ONCE", 2)
    assert simulate(pay) == [100, 50, 50, 7, -1]


def test_repeated_keys(eager):
    twice = pd.concat([KEPT, KEPT[1:3].assign(pay=[1, 2])])
    program = job(pay, mpc.Key(max_repeats=3))
    assert (
        program.simulate({"asked": ASKED, "kept": twice})["z"].tolist()
        == pay(ASKED, twice).tolist()
    )
    with pytest.raises(mpc.InputError, match="unique"):
        job(pay).simulate({"asked": ASKED, "kept": twice})


def test_a_real_run_with_a_third_party(eager):
    program = job(pay, parties=["a", "b", "c"])
    got = program.run({"asked": ASKED, "kept": KEPT}, protocol="mascot")
    assert got["z"].tolist() == [100, 50, 50, 7, -1]
    plan = program.plan({"asked": 5, "kept": 4}, protocol="mascot").to_dict()
    assert got.stats["online_rounds"] == plan["online_rounds"]


def storing(names=None, places=None, values=None):
    """The keeper changes what it stores."""
    honest = store.Store.publish

    def publish(self, *given):
        changes = zip((names, places, values), given, strict=True)
        return honest(self, *(change(self, x) if change else x for change, x in changes))

    return mock.patch.object(store.Store, "publish", publish)


def plus(at, errors):
    def change(_, values):
        changed = int_arithmetic.add(values[at], public(np.array(errors, object)))
        return [changed if x is values[at] else x for x in values]

    return change


@pytest.mark.parametrize("error", [51, -51, 2**64, 2**100, 101 * 2**64])
def test_a_stored_value_beyond_its_range_misses(eager, error):
    with storing(values=plus(0, [0, error, 0, 0])):
        assert simulate(pay) == [100, -1, -1, 7, -1]


def test_an_unused_label_misses(eager):
    def kinds(asked, kept):
        return asked.merge(kept, on="id")["kind"].map({"x": 1, "y": 2, "z": 3}).astype(int)

    with storing(values=plus(0, [0, 1, 0, 0])):
        assert simulate(kinds) == [2, 1]


def test_a_row_that_the_keepers_filter_hides_misses(eager):
    with storing(values=plus(0, [0, -45, 0, 0])):
        assert simulate(lambda asked, kept: pay(asked, kept[kept["pay"] > 5])) == [
            100,
            -1,
            -1,
            7,
            -1,
        ]


def test_a_second_row_without_a_first_misses(eager):
    def later(_, places):
        return int_arithmetic.add(places, public(np.array([0, 1, 0, 0])))

    with storing(places=later):
        assert simulate(pay, key=mpc.Key(max_repeats=2)) == [100, -1, -1, 7, -1]


def test_a_key_beyond_the_keepers_own_range_misses(eager):
    def other(table, names):
        errors = int_arithmetic.multiply(public(np.array([0, 0, 0, 86])), table._weights[0])
        return int_arithmetic.add(names, conversion.claims.known(errors))

    with storing(names=other):
        assert simulate(pay, key=mpc.Int(-50, 98)) == [100, 50, 50, 7, -1]


def test_neither_party_can_change_a_hint(eager):
    spy, hints = lying({})
    with spy:
        simulate(pay)
    free = [at for at, x in enumerate(hints) if x.source.op in ("clear", "wait")]
    assert len(free) == 5  # MiMC's key, and two masks for each party.
    for number in range(len(hints)):
        if number not in free and hints[number].size > 1:
            assert not passes(lambda: simulate(pay), {number: [1]}), number


def test_other_digits_with_an_oversized_rest_are_caught(eager):
    from owners.test_proofs import over, simulate

    def digits(x):
        return conversion.lowest_digits(x, [3], PRIME)[0]

    assert_each_claim_is_needed(lambda: simulate(digits), [{0: [1]}, {0: [over(3)]}])


def test_the_salt_follows_the_keys_and_the_store_follows_the_salt(eager):
    nodes = listed(lambda: simulate(pay))
    published = next(node for node in nodes if node.op == "publish")
    behind = needed_among(nodes, [published])
    (coin,) = (node for node in behind if node.op == "coin")
    assert coin.operands[0].op == "hint"
    assert [(x.op, x.attributes["owner"]) for x in coin.operands[1:]] == [("input", 0)] * 2


def test_a_keeper_cannot_use_the_check_on_repeats_to_test_for_a_key(eager):
    key = mpc.Key(max_repeats=1, missing=True)
    with storing(values=plus(-1, [0, 1, 0, 0])):
        assert simulate(pay, key=key) == [100, 50, 50, 7, -1]


def test_too_many_missing_keys_stop_the_run_only_if_one_is_asked_for(eager):
    source = 'visits.merge(people, on="id")["pay"].sum()'
    given = linked.tables()
    given["people"].loc[:2, "id"] = None
    people = linked.PEOPLE | {"id": mpc.Key(max_repeats=1, missing=True)}
    with pytest.raises(mpc.InputError, match="unique"):
        linked.assert_like_pandas(source, given, people=people)
    given["visits"] = given["visits"].dropna(subset="id")
    assert instructions(lambda: linked.assert_like_pandas(source, given, people=people))["publish"]


def test_only_the_keepers_one_table_is_stored(eager):
    """Otherwise the other's values could differ between the store and their other uses."""
    table = mpc.Table({"id": mpc.Key(), "pay": mpc.Int(0, 100)})
    inputs = {name: mpc.Input(owner, table) for name, owner in zip("xyz", "abb", strict=True)}
    given = dict.fromkeys("xyz", KEPT[["id", "pay"]])
    for column in (lambda x, z: z["pay"].to_numpy(), lambda x, z: x["pay"].to_numpy()):

        @mpc.program(inputs=inputs)
        def program(x, y, z, column=column):
            return {"z": x.merge(y.assign(n=column(x, z)), on="id")["n"].sum() + z["pay"].sum()}

        assert not instructions(lambda program=program: program.simulate(given))["publish"]


def test_nothing_is_revealed_before_the_keeper_is_bound(eager):
    nodes = listed(lambda: simulate(lambda a, b: pay(a, b) + mpc.reveal((a["id"] == 11).sum())))
    for node in nodes:
        if node.op == "reveal":
            assert any(x.op == "publish" for x in needed_among(nodes, [node]))

    def chosen(asked, kept):
        return pay(asked, kept[kept["pay"] > mpc.reveal((asked["id"] == 11).sum())])

    assert not instructions(lambda: simulate(chosen))["publish"]


def test_each_number_that_is_taken_apart_has_an_offset_that_follows_its_masks(eager):
    nodes = listed(lambda: simulate(pay))
    openings = [node for node in nodes if node.op == "reveal"]
    offsets = {node for node in nodes if node.op == "coin" and node.operands[0] in openings}
    quotients = [node for node in nodes if node.attributes.get("of") == "quotient"]
    assert len(offsets) == len(openings) == 2
    # All but the three digits of h.
    assert sum(offsets.isdisjoint(needed_among(nodes, [node])) for node in quotients) == 3


def test_errors_in_two_cells_do_not_cancel(eager):
    from owners.test_proofs import simulate

    def found(x):
        cells = [int_arithmetic.add(x, public(np.array([0, 0, 0, error]))) for error in (8, -8)]
        pair = conversion.Pair(0, 1, PRIME, 64)
        return conversion.small_digits(pair, cells, [[8], [8]])[0]

    assert simulate(found) == [1, 1, 1, 0]


def test_the_keepers_word_on_repeats_must_be_a_bit(eager):
    spy, hints = lying({})
    with spy:
        simulate(pay)
    (word,) = (at for at, x in enumerate(hints) if x.size == 1 and x.interval == BIT)
    assert not passes(lambda: simulate(pay), {word: [2]})
