"""Additive shares of a contribution and of its manipulation tag.

There are shares for both larger fields, since a later compiler may choose either. Each party but
the last gets a seed for its shares.
"""

import hashlib
import secrets
from collections.abc import Sequence

from cotally import _engine
from cotally.lower.crypto.manipulation import plain_tag

_FIELDS = (128, 256)
_SEED_BYTES = 32


def part_lengths(size: int, parties: int) -> list[int]:
    return [_SEED_BYTES] * (parties - 1) + [(size + 2) * sum(_FIELDS) // 8]


def split(elements: Sequence[int], parties: int) -> list[bytes]:
    seeds, last = [secrets.token_bytes(_SEED_BYTES) for _ in range(parties - 1)], []
    for bits in _FIELDS:
        modulus, width = _engine.modulus(bits), bits // 8
        k, half = secrets.randbelow(modulus), modulus // 2
        rests = [*elements, k, plain_tag(k, elements, modulus)]
        for seed in seeds:
            stream = shares_in(seed, len(elements), bits)
            rests = [
                rest - int.from_bytes(stream[at : at + width], "little", signed=True)
                for rest, at in zip(rests, range(0, len(stream), width), strict=True)
            ]
        last += [
            ((x + half) % modulus - half).to_bytes(width, "little", signed=True) for x in rests
        ]
    return [*seeds, b"".join(last)]


def shares_in(part: bytes, size: int, bits: int) -> bytes:
    """Of the elements, the tag's secret and the tag, in two's complement."""
    length = (size + 2) * bits // 8
    if len(part) == _SEED_BYTES:
        return hashlib.shake_256(b"cotally submission shares %d" % bits + part).digest(length)
    return part[:length] if bits == _FIELDS[0] else part[-length:]
