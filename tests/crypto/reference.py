"""The PRFs and modes on Python's integers, from `docs/spec/prfs.md` alone."""

import functools
import hashlib

PRIMES = {128: 2**128 - 63 * 2**17 + 1, 256: 2**256 - 537 * 2**17 + 1}
P = PRIMES[256]
CURVE_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551


@functools.cache
def constants(bits):
    texts = (f"cotally MiMC {bits} {n}" for n in range(1, {128: 82, 256: 162}[bits]))
    return [0, *(int.from_bytes(hashlib.shake_256(t.encode()).digest(64), "little") for t in texts)]


def mimc(key, x, bits=128):
    for constant in constants(bits):
        x = pow(x + key + constant, 3, PRIMES[bits])
    return (x + key) % PRIMES[bits]


def is_square(x):
    return pow(x, P // 2, P) == 1


@functools.cache
def expanded(key, inputs):
    return [mimc(key, ((inputs - 1) << 64) + at, 256) for at in range(256 * inputs)]


def legendre(key, x, *more):
    keys = expanded(key, 1 + len(more))
    sums = (
        keys[bit] + x + sum(w * y for w, y in zip(keys[bit + 256 :: 256], more, strict=True))
        for bit in range(256)
    )
    return sum(is_square(each) << bit for bit, each in enumerate(sums)) % P


class Keyed:
    def __init__(self, prf, key):
        self.prf = functools.cache(functools.partial(globals()[prf], key))
        self.p = PRIMES[128 if prf == "mimc" else 256]

    def tweaked(self, step, nonce, x):
        return self.prf((x + step * self.prf(nonce)) % self.p)

    def cbc(self, row):
        return self.prf(functools.reduce(lambda state, x: x + self.prf(state), row, len(row)))

    def ppmac(self, row):
        terms = (self.tweaked(at + 1, 0, x) for at, x in enumerate(row[:-1]))
        return self.tweaked(-1, 0, sum(terms) + row[-1])


def encrypt(prf, mode, keys, nonce, message, associated):
    """Hash-then-MAC's tag is left out: it needs BLAKE3."""
    hiding, mac = (Keyed(prf, key) for key in keys)
    pieces = range(0, len(associated), 15)
    data = [len(associated), *(int.from_bytes(associated[at : at + 15], "little") for at in pieces)]
    if mode != "otr":
        blocks = [(x + hiding.tweaked(at + 1, 1, nonce)) % mac.p for at, x in enumerate(message)]
        return blocks, mac.ppmac([*data, nonce, *blocks]) if mode == "ctr-ppmac" else None
    blocks, summed = [], 0
    for at in range(0, len(message) - 1, 2):
        first = (message[at + 1] + hiding.tweaked(at + 1, nonce, message[at])) % mac.p
        blocks += [first, (message[at] + hiding.tweaked(at + 2, nonce, first)) % mac.p]
        summed += message[at + 1]
    if len(message) % 2:
        blocks.append((message[-1] + hiding.tweaked(len(message), nonce, 0)) % mac.p)
        summed += message[-1]
    return blocks, (hiding.tweaked(-len(message), nonce, summed) + mac.ppmac(data)) % mac.p
