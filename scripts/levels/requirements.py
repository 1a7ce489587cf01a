"""What the sizes must achieve for the docs to be true."""

import math
from collections.abc import Iterator
from fractions import Fraction

from . import chances, lattices, lpn, noise, rings
from .parameters import HighGear, LowGear, Parameters, Setting

COMPUTATIONAL_BITS = 128
PROTOCOLS = ("MASCOT", "LowGear", "HighGear")
# The engine counts a key's life in floating point.
_FLOAT_SLACK = 1e-9


def modulus_bits(ring: LowGear | HighGear) -> int:
    return math.prod(ring["primes"]).bit_length()


def deviation(setting: Setting) -> float:
    return math.sqrt(setting["error"] / 2)


def shortfalls(parameters: Parameters) -> Iterator[str]:
    if lattices.calibration_error() > 0.5:
        yield "the lattice estimate is more than half a bit from the Standard's"
    for name, code in parameters["codes"].items():
        if (bits := min(lpn.estimates(code))) < COMPUTATIONAL_BITS:
            yield f"LPN gives the {name} {bits:.1f} bits"
    yield from rings.shortfalls(parameters)
    limits = dict(parameters["modulus_limits"])
    for setting in parameters["settings"]:
        where = "field {field}, security {security}, {parties} parties".format_map(setting)
        found = (*_of_rings(setting, limits), *_of_noise(setting), *_of_chances(setting))
        yield from (f"{where}: {what}" for what in dict.fromkeys(found))


def _of_rings(setting: Setting, limits: dict[int, int]) -> Iterator[str]:
    rings: dict[str, LowGear | HighGear]
    rings = {"LowGear": setting["lowgear"], "HighGear": setting["highgear"]}
    for name, ring in rings.items():
        degree, bits = ring["degree"], modulus_bits(ring)
        if bits > limits[degree]:
            yield f"{name}'s modulus has {bits} bits, past the limit of {limits[degree]}"
        attack = lattices.primal_attack(degree, bits, deviation(setting))
        if attack.bits < COMPUTATIONAL_BITS:
            yield f"{name}'s ring gives {attack.bits:.1f} bits"


def _of_noise(setting: Setting) -> Iterator[str]:
    low, high = noise.LowGear(setting), noise.HighGear(setting)
    for name, bounds, odds in (("LowGear", low, 100), ("HighGear", high, 24)):
        if bounds.rounding() >= Fraction(1, 2):
            yield f"an honest decryption in {name} can fail"
        if bounds.restart() > Fraction(1, odds):
            yield f"an honest proof in {name} restarts more than once in {odds}"
    if chances.bits(low.leak()) < setting["security"] + 2:
        yield "LowGear's replies leak more than a quarter of the level"


def _of_chances(setting: Setting) -> Iterator[str]:
    if (sizes := setting["boolean"]) and chances.bits(chances.minimac(sizes)) < setting["security"]:
        yield "MiniMac's commitments fall short"
    for protocol in PROTOCOLS:
        for what, chance in chances.of_job(setting, protocol).items():
            if (bits := chances.bits(chance)) < setting["security"] - _FLOAT_SLACK:
                yield f"'{what}' gives {bits:.1f} bits"
