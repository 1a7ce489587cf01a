"""The sizes that the engine has chosen. No bound or chance is among them."""

import json
from collections.abc import Iterable
from typing import TypedDict

from cotally import _engine

_LEVELS = ((64, 40), (128, 40), (128, 64), (256, 40), (256, 64), (256, 128))


class Code(TypedDict):
    secret: int
    trees: int
    depth: int
    terms: int


class Proof(TypedDict):
    rows: int
    masks: list[int]  # For each part of the witness, log2 of its masks' bound.
    attempts: int
    ciphertexts: int


class LowGearProof(Proof):
    powers: int  # A challenge is 0 or one of so many powers of X.


class LowGear(TypedDict):
    degree: int
    primes: list[int]
    kept: int  # Replies are switched down to so many of the primes.
    wide_error: int
    drowning: int
    terms: int  # The most products in one reply.
    key_proof: LowGearProof  # Both are of s and x.
    topgear: LowGearProof
    life: int  # In replies to a MAC key,
    product_weight: int  # of which a reply to a factor counts as so many.


class BinaryLowGear(TypedDict):
    ring: LowGear  # Both proofs are of s, e and m, and all replies count alike.
    points: int
    batches: int


class Spdz2k(TypedDict):
    bits: int
    tests: int


class HighGear(TypedDict):
    degree: int
    primes: list[int]  # Those of q0, and then q1.
    digits: list[int]  # How many primes each has.
    steps: int
    proof: Proof  # Of x, v and e1.
    life: float  # In triples.


class Boolean(TypedDict):
    tested_bits: int
    shortest_rows: list[list[int]]  # Pairs of a number of rows and their least length.
    parity_tests: int
    deals: int
    groups: int
    minimac_bytes: int  # In a block.
    minimac_tests: int


class Setting(TypedDict):
    field: int
    security: int
    parties: int
    prime: int
    error: int  # Errors are centred binomial with so many pairs, and no larger.
    tau: int
    range_batch_bytes: int  # Each takes at most four limbs and table entries.
    lowgear: LowGear
    highgear: HighGear
    boolean: Boolean | None


class Parameters(TypedDict):
    codes: dict[str, Code]
    modulus_limits: list[tuple[int, int]]  # Pairs of a degree and the most bits of q.
    hashes_for_a_key: int
    binary_lowgear: BinaryLowGear
    spdz2k: Spdz2k
    settings: list[Setting]


def load(parties: Iterable[int] = (2, 8)) -> Parameters:
    """For every field and level, among each of those numbers of parties."""
    settings = [(field, security, count) for count in parties for field, security in _LEVELS]
    parameters: Parameters = json.loads(_engine.parameters(settings))
    for setting in parameters["settings"]:
        setting["prime"] = _engine.modulus(setting["field"])
    return parameters
