"""`bench` for LowGear in characteristic two, and for conversion to shares modulo 2^64."""

import re

import pytest

BINARY_LOWGEAR = "triples", "--field", "gf2", "--protocol", "lowgear"


def test_lowgear_in_characteristic_two(shell):
    got = shell.json("bench", *BINARY_LOWGEAR, "--count", 31)
    # A proof's 44 rows serve one block here. MASCOT sends far less.
    assert 300 < got["kbit_each"] < 3000


def test_conversion_checks_its_own_results(shell):
    got = shell.json("bench", "ring-conversion", "--count", 2)
    assert got["count"] == 2
    assert got["kbit_each"] > 64 * 12


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((*BINARY_LOWGEAR, "--security", 64), "security 40 only"),
        (("triples", "--field", "gf2", "--protocol", "highgear"), "needs a prime field"),
        (("ring-conversion", "--security", 64), "security 40 only"),
        (("ring-conversion", "--field", 64), "128-bit prime field"),
        (("ring-conversion", "--field", "gf2"), "128-bit prime field"),
        (("ring-conversion", "--count", 10**6), "at most 85,?\\d+ numbers"),
    ],
)
def test_what_is_not_on_offer_is_refused(shell, words, message):
    assert re.search(message, shell.refusal("bench", *words))
