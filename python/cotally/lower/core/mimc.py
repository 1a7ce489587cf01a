"""MiMC's round constants (Rotaru's thesis, section 6.6.2)."""

import functools
import hashlib

import numpy as np

from cotally.integers import pack
from cotally.lower.core.graph import Blob

ROUNDS = {128: 82, 256: 162}


@functools.cache
def constants(bits: int, modulus: int) -> list[int]:
    seeds = (f"cotally MiMC {bits} {number}".encode() for number in range(1, ROUNDS[bits]))
    digests = (hashlib.shake_256(seed).digest(64) for seed in seeds)
    return [0, *(int.from_bytes(digest, "little") % modulus for digest in digests)]


def blob(bits: int, modulus: int) -> Blob:
    return Blob(*pack(np.array(constants(bits, modulus), object)))
