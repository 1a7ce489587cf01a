"""The ways in which a job can fail statistically, each with its chance in the largest job.

Leaks add up over a job, so they are taken at the most that the compiler and the keys' life allow.
A check counts once however often it runs, since the first false claim that it catches ends the job.
"""

import itertools
import math
from fractions import Fraction
from typing import TypeAlias

from . import noise
from .parameters import Boolean, Setting

Chances: TypeAlias = dict[str, Fraction]

_TAG_BITS = 64
_MOST_TAG_CHANGES_BITS = 40


def bits(chance: Fraction) -> float:
    return math.log2(chance.denominator) - math.log2(chance.numerator)


def of_job(setting: Setting, protocol: str) -> Chances:
    """For a job that uses both domains, where the level has both."""
    own = {"MASCOT": _mascot, "LowGear": _lowgear, "HighGear": _highgear}[protocol]
    in_bits = _boolean(setting["boolean"], setting["prime"]) if setting["boolean"] else {}
    return _online(setting) | in_bits | own(setting)


def over_many_batches(chances: Chances, setting: Setting) -> Fraction:
    """The sum, in which a cheater that has won its bets on one batch of AND triples bets again."""
    total = sum(chances.values(), Fraction())
    if not setting["boolean"]:
        return total
    rows = setting["boolean"]["shortest_rows"]
    return total + max(_bucket(count, length) / ((1 << count) - 1) for count, length in rows)


def stored_tag() -> Fraction:
    """The likeliest change of a cipher's stored tag, which is a hash of 64 unknown bits.

    A cheater can hash all their values, and so find the change that most of them give. That
    number is Poisson with mean 1, for each value of each change that a job lets it choose.
    """
    choices = 2 ** (_TAG_BITS + _MOST_TAG_CHANGES_BITS)
    most = next(count for count in itertools.count() if math.factorial(count) > choices)
    return Fraction(most, 2**_TAG_BITS)


def minimac(sizes: Boolean) -> Fraction:
    """A false entry passes every test, or its sender guesses a codeword's weight in key bytes."""
    distance = 16 - (2 * sizes["minimac_bytes"] - 1) + 1
    return _half_to(sizes["minimac_tests"]) + _half_to(8 * distance)


def _half_to(exponent: int) -> Fraction:
    return Fraction(1, 2**exponent)


def _online(setting: Setting) -> Chances:
    field, level = setting["field"], _half_to(setting["security"])
    return {
        "All masks": level,
        "All collisions of keys": level,
        "A MAC check": Fraction(field**2, setting["prime"]),
        "A range proof": Fraction(4 * setting["range_batch_bytes"], setting["prime"]),
    }


def _bucket(rows: int, length: int) -> Fraction:
    return Fraction(1, 2**rows * length ** (rows - 1))


def _boolean(sizes: Boolean, prime: int) -> Chances:
    parity = _half_to(sizes["parity_tests"])
    deals = Fraction(1, sizes["groups"] ** sizes["deals"])
    return {
        "The test of AND triples": _half_to(_TAG_BITS) + _half_to(sizes["tested_bits"]),
        "A batch's buckets": max(_bucket(*shortest) for shortest in sizes["shortest_rows"]),
        "The test of daBits or edaBits": parity + deals + Fraction(1, prime),
        "A table's tag": _half_to(_TAG_BITS),
    }


def _mascot(setting: Setting) -> Chances:
    combining = setting["field"] * (setting["tau"] - 2) // 2
    return {
        "MASCOT's combining": _half_to(combining),
        "A sacrifice": Fraction(1, setting["prime"]),
    }


def _lowgear(setting: Setting) -> Chances:
    sizes = setting["lowgear"]
    of_key, of_factors = sizes["key_proof"], sizes["topgear"]
    return {
        "LowGear's key proof": noise.false_proof(of_key, of_key["powers"] + 1),
        "LowGear's ciphertext proof": noise.false_proof(of_factors, of_factors["powers"] + 1),
        "All LowGear replies": noise.LowGear(setting).leak(),
        "A bet on LowGear's noise": _half_to(sizes["wide_error"] + 1),
    }


def _highgear(setting: Setting) -> Chances:
    """Key generation sizes its own pads and tests, and runs LowGear in another field."""
    sizes, level = setting["highgear"], _half_to(setting["security"])
    false_proof = noise.false_proof(sizes["proof"], 2 * sizes["degree"] + 1)
    return {
        "LowGear in key generation": level,
        "Key generation's pads": level,
        "Key generation's check": level,
        "HighGear's proof, with 1,024 workers": 1024 * false_proof,
        "All HighGear decryptions": noise.HighGear(setting).leak(),
        "A sacrifice": Fraction(1, setting["prime"]),
    }
