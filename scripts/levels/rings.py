"""The bounds of docs/spec/lowgear-binary.md and docs/spec/spdz2k.md, which only `bench` uses."""

import math
from collections.abc import Iterator
from fractions import Fraction

from . import chances, lattices, noise
from .chances import Chances
from .parameters import BinaryLowGear, LowGear, Parameters, Spdz2k

PARTIES = (2, 1000)
_SECURITY = 40
_FIELD_BITS = 128


def of_binary_lowgear(sizes: BinaryLowGear, error: int, parties: int) -> Chances:
    ring, points = sizes["ring"], sizes["points"]
    proofs = ring["key_proof"], ring["topgear"]
    s, e, m = (2 << max(masks) for masks in zip(*(each["masks"] for each in proofs), strict=True))
    reply = Fraction(ring["degree"] * _bracket(ring, s, 2 * e + m, error), 2 << ring["drowning"])
    # Of the elements that generate the field, a point is one of 128 conjugates.
    conjugate = Fraction(_FIELD_BITS, 2**_FIELD_BITS - 2 ** (_FIELD_BITS // 2))
    bet = Fraction(math.sqrt(points * conjugate) / 2) + math.comb(points, 2) * conjugate
    return {
        "A MAC check": Fraction(_FIELD_BITS**2, 2**_FIELD_BITS),
        "A sacrifice": Fraction(1, 2**_FIELD_BITS),
        "A proof of ciphertexts": max(noise.false_proof(proof, 2) for proof in proofs),
        "All replies": (parties**2 // 4) * ring["life"] * reply,
        "All bets on factors": sizes["batches"] * bet,
    }


def of_spdz2k(sizes: Spdz2k, parties: int) -> Chances:
    bits = sizes["bits"]
    return {
        "The check of inputs": Fraction(2 * bits**2 * (parties - 1), 2**bits),
        "One key towards all": Fraction(1, 2 ** (bits + 1)),
        "A MAC check": Fraction(bits // 2 + 2, 2**bits),
        "The test of masks": Fraction(1, 2 ** sizes["tests"]),
    }


def by_page(parameters: Parameters) -> dict[str, list[Chances]]:
    """For each number of `PARTIES`."""
    binary, error = parameters["binary_lowgear"], parameters["settings"][0]["error"]
    return {
        "spec/lowgear-binary.md": [of_binary_lowgear(binary, error, n) for n in PARTIES],
        "spec/spdz2k.md": [of_spdz2k(parameters["spdz2k"], n) for n in PARTIES],
    }


def shortfalls(parameters: Parameters) -> Iterator[str]:
    for page, (*_, among_most) in by_page(parameters).items():
        for what, chance in among_most.items():
            if (bits := chances.bits(chance)) < _SECURITY:
                yield f"{page}: '{what}' gives {bits:.1f} bits"

    sizes, error = parameters["binary_lowgear"], parameters["settings"][0]["error"]
    ring, points = sizes["ring"], sizes["points"]
    degree, q, (small, *dropped) = ring["degree"], math.prod(ring["primes"]), ring["primes"]
    honest = (1 << ring["drowning"]) + _bracket(ring, 1, 2 * error + 1, error)
    switched = Fraction(2 * (degree + 1) * math.ceil(len(dropped) / 2), small)
    blocks = ring["topgear"]["ciphertexts"]
    replies = 2 * blocks + math.ceil((5 * points * blocks + 1) / (degree // 256))
    restart = noise.restart(ring["topgear"], [degree, degree, degree // 2], [1, error, 1])
    faults = {
        "its ring is too weak": q.bit_length() > dict(parameters["modulus_limits"])[degree]
        or lattices.primal_attack(degree, q.bit_length(), math.sqrt(error / 2)).bits < 128,
        "an honest decryption can fail": Fraction(honest, q) + switched >= Fraction(1, 2),
        "an honest proof restarts too often": restart > Fraction(1, 100),
        "its replies outlast its life": replies * sizes["batches"] > ring["life"],
        "a factor has too few spare bits": _FIELD_BITS * (points + 1) > degree // 2,
    }
    yield from (f"LowGear in characteristic two: {what}" for what, holds in faults.items() if holds)


def _bracket(ring: LowGear, s: int, x: int, error: int) -> int:
    """The most that F must hide in a coefficient, for a key and a noise of those sizes."""
    return ring["degree"] * (3 * x + 2 * s * error)
