"""`scripts/levels`: the engine's sizes reach their levels, and the docs agree."""

import copy
import math
from pathlib import Path

import pytest

from cotally.party import levels
from scripts.levels import chances, lattices, lpn, parameters, requirements, rings, stores, tables

DOCS = Path(__file__).parent.parent / "docs"
SIZES = parameters.load()


def test_the_sizes_reach_their_levels_among_any_number_of_parties():
    assert list(requirements.shortfalls(parameters.load([2, 3, 4, 5, 8, 50, 1000]))) == []


def test_the_docs_hold_its_figures():
    for page, found in tables.by_page(SIZES).items():
        for table in found:
            assert table in (DOCS / page).read_text(), f"{page} lacks:\n{table}"


def test_a_plan_states_what_stored_tags_give():
    assert math.floor(chances.bits(chances.stored_tag())) == levels.STORED_TAG_BITS


def test_the_smallest_store_fails_as_rarely_as_the_docs_say():
    assert 43 < stores.failure_bits(1000) < stores.failure_bits(1500)


def test_the_lattice_estimate_gives_the_standards_figures():
    assert lattices.calibration_error() < 0.4


@pytest.mark.parametrize(("secret", "trees", "depth"), [(2**16, 850, 10), (2**17, 1170, 11)])
def test_half_the_noise_would_be_too_little(secret, trees, depth):
    code = {"secret": secret, "trees": trees, "depth": depth, "terms": 11}
    plain, tolerant, *_ = lpn.estimates(code)
    assert (plain, tolerant) == pytest.approx((109, 98.5), abs=1)
    [found] = requirements.shortfalls(SIZES | {"codes": {"code": code}})
    assert found.startswith("LPN gives the code")


@pytest.mark.parametrize(
    ("path", "change", "message"),
    [
        ("lowgear.drowning", lambda x: x - 1, "leak more than"),
        ("lowgear.drowning", lambda x: x + 1, "decryption in LowGear can fail"),
        ("lowgear.life", lambda x: 2 * x, "leak more than"),
        ("lowgear.kept", lambda x: x - 1, "decryption in LowGear can fail"),
        ("lowgear.primes", lambda x: [*x, 2**20], "past the limit"),
        ("lowgear.primes", lambda x: [*x, 2**20], "LowGear's ring gives"),
        ("lowgear.topgear.rows", lambda x: x - 1, "ciphertext proof"),
        ("lowgear.topgear.masks", lambda x: [each - 2 for each in x], "restarts"),
        ("highgear.life", lambda x: 1.01 * x, "All HighGear decryptions"),
        ("highgear.steps", lambda x: x - 1, "decryption in HighGear can fail"),
        ("highgear.proof.rows", lambda x: x - 1, "HighGear's proof"),
        ("boolean.tested_bits", lambda x: 39, "AND triples"),
        ("boolean.parity_tests", lambda x: x - 1, "edaBits"),
        ("boolean.minimac_bytes", lambda x: x + 1, "MiniMac"),
        ("boolean.minimac_tests", lambda x: x - 1, "MiniMac"),
        ("boolean.deals", lambda x: x - 1, "edaBits"),
        ("boolean.shortest_rows", lambda x: [[n, size - 1] for n, size in x], "buckets"),
    ],
)
def test_a_weakened_size_is_noticed(path, change, message):
    setting = copy.deepcopy(next(x for x in SIZES["settings"] if x["field"] == 128))
    *parents, last = path.split(".")
    holder = setting
    for name in parents:
        holder = holder[name]
    holder[last] = change(holder[last])
    assert message in "\n".join(requirements.shortfalls(SIZES | {"settings": [setting]}))


@pytest.mark.parametrize(
    ("path", "change", "message"),
    [
        ("binary_lowgear.ring.drowning", lambda x: x + 1, "decryption can fail"),
        ("binary_lowgear.ring.drowning", lambda x: x - 5, "All replies"),
        ("binary_lowgear.points", lambda x: x + 1, "spare bits"),
        ("binary_lowgear.batches", lambda x: 16 * x, "All bets"),
        ("spdz2k.tests", lambda x: x - 2, "test of masks"),
    ],
)
def test_a_weakened_size_of_the_other_rings_is_noticed(path, change, message):
    holder = sizes = copy.deepcopy(SIZES)
    *parents, last = path.split(".")
    for name in parents:
        holder = holder[name]
    holder[last] = change(holder[last])
    assert message in "\n".join(rings.shortfalls(sizes))
