"""The noise bounds of docs/spec/lowgear.md and docs/spec/highgear.md, in exact arithmetic."""

import itertools
import math
from fractions import Fraction

from .parameters import LowGearProof, Proof, Setting


def false_proof(proof: Proof, challenges: int) -> Fraction:
    """The chance that it passes in some attempt, if each row has so many challenges."""
    return Fraction(proof["attempts"], challenges ** proof["rows"])


def restart(proof: Proof, counts: list[int], bounds: list[int]) -> Fraction:
    """The chance that some response of an honest attempt is too near its masks' edge."""
    parts = zip(counts, bounds, proof["masks"], strict=True)
    each = sum((Fraction(count * bound, 1 << mask) for count, bound, mask in parts), Fraction())
    return each * proof["rows"] * proof["ciphertexts"]


class LowGear:
    def __init__(self, setting: Setting) -> None:
        self._sizes, self._parties = setting["lowgear"], setting["parties"]
        self._p, self._error = setting["prime"], setting["error"]
        self._degree = self._sizes["degree"]
        wide_error = self._error + (2 << self._sizes["wide_error"])
        self._honest_x = self._p * wide_error + self._p // 2

    def width(self) -> int:
        """Of the interval in which F is uniform."""
        return self._p << (self._sizes["drowning"] + 1 - self._p.bit_length())

    def product_reply(self) -> Fraction:
        return self._distance(self._sizes["topgear"])

    def key_reply(self) -> Fraction:
        return self._distance(self._sizes["key_proof"])

    def leak(self) -> Fraction:
        """The distance of all replies from honest to corrupt parties in the life of the keys."""
        pairs = self._parties // 2 * (self._parties - self._parties // 2)
        dearest = max(self.product_reply() / self._sizes["product_weight"], self.key_reply())
        return pairs * self._sizes["life"] * dearest

    def rounding(self) -> Fraction:
        """How far an honest decryption can be from its integer. It must be below a half."""
        primes, kept, terms = self._sizes["primes"], self._sizes["kept"], self._sizes["terms"]
        product = self._degree * self._p * (3 * self._honest_x + 2 * self._error)
        noise = Fraction((1 << self._sizes["drowning"]) + terms * product, math.prod(primes))
        switched = self._p * (terms * self._degree + 1) * math.ceil((len(primes) - kept) / 2)
        each = noise + Fraction(switched, math.prod(primes[:kept]))
        return (self._parties - 1) * each + Fraction(1, 256)

    def restart(self) -> Fraction:
        n, of_key = self._degree, self._p * self._error + self._p // 2
        return max(
            restart(self._sizes["key_proof"], [n, n], [1, of_key]),
            restart(self._sizes["topgear"], [n, n], [1, self._honest_x]),
        )

    def _distance(self, proof: LowGearProof) -> Fraction:
        """Of one reply to a ciphertext with that proof, on average over a uniform multiplier."""
        s, x = (proof["powers"] << mask for mask in proof["masks"])
        # A coefficient of b + p·v has the variance p²·(1/12 + 2/3).
        deviation = Fraction(math.isqrt(self._degree * 10**12 * 3 // 4) + 1, 10**6)
        bracket = x * self._p * deviation + self._degree * self._p * s * self._error
        return self._degree * bracket / self.width()


class HighGear:
    def __init__(self, setting: Setting) -> None:
        self._sizes, self._parties = setting["highgear"], setting["parties"]
        self._p, self._error = setting["prime"], setting["error"]
        self._degree = self._sizes["degree"]
        *self._low_primes, self._top_prime = self._sizes["primes"]
        self._key_error = self._parties * self._error

    def proven(self) -> int:
        x, v, e = (1 << mask for mask in self._sizes["proof"]["masks"])
        response = x + self._p * self._degree * (self._key_error * v + e)
        return 2 * self._degree * self._parties * response

    def factor(self) -> Fraction:
        return Fraction(self.proven(), self._top_prime) + Fraction(self._p * (self._degree + 2), 2)

    def switching(self) -> int:
        primes = iter(self._low_primes)
        digits = sum(g * math.prod(itertools.islice(primes, g)) for g in self._sizes["digits"])
        return self._degree * self._key_error * self._p * digits

    def product(self) -> Fraction:
        return self._degree * self.factor() ** 2 + self.switching()

    def mac(self) -> Fraction:
        key = (self._key_error + self._parties) * self._p
        return self._degree * self.factor() * key + self.switching()

    def decryption(self, noise: Fraction) -> Fraction:
        """The distance of one decryption's rounded share."""
        fraction = noise / math.prod(self._low_primes) + Fraction(1, 2**188)
        return self._degree * self._sizes["steps"] * fraction

    def leak(self) -> Fraction:
        """The distance of all decryptions in the life of the key."""
        block = 2 * self.decryption(self.product()) + 5 * self.decryption(self.mac())
        return block * Fraction(self._sizes["life"]) / self._degree

    def rounding(self) -> Fraction:
        """How far the sum of honest shares can be from its carry. It must be below a half."""
        noise = max(self.product(), self.mac()) / math.prod(self._low_primes)
        return Fraction(self._parties, self._sizes["steps"]) + noise

    def restart(self) -> Fraction:
        """Of any party. The witnesses' bounds are rounded up to powers of two."""
        error = 1 << self._error.bit_length()
        bounds = [error << self._p.bit_length(), 1, error]
        return self._parties * restart(self._sizes["proof"], [self._degree] * 3, bounds)
