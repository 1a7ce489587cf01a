"""The cost of the primal attack on LWE with a uniform ternary secret.

The attack embeds the secret and the error as an unusually short vector, and reduces the basis with
BKZ. It succeeds once that vector's projection on the last block is shorter than the geometric
series predicts (Alkim, Ducas, Poeppelmann and Schwabe, USENIX Security 2016).
"""

import bisect
import math
from typing import NamedTuple

_SECRET_DEVIATION = math.sqrt(2 / 3)
# Degree, bits of q and log2 cost: the column "uSVP" for ternary secrets in Table 1 of
# HomomorphicEncryption.org's Homomorphic Encryption Standard.
STANDARD = (
    (8192, 218, 128.5),
    (8192, 152, 192.2),
    (8192, 118, 256.7),
    (16384, 438, 128.1),
    (16384, 305, 192.1),
    (16384, 237, 256.9),
    (32768, 881, 128.5),
    (32768, 611, 192.7),
    (32768, 476, 256.4),
)
STANDARD_DEVIATION = 8 / math.sqrt(2 * math.pi)


class Attack(NamedTuple):
    block: int
    dimension: int

    @property
    def core_svp(self) -> float:
        """log2 of one sieve's leading term alone, which is a floor for the whole reduction."""
        return 0.292 * self.block

    @property
    def bits(self) -> float:
        """log2 of the operations in the Standard's model: eight tours, with a sieve a block."""
        return self.core_svp + 16.4 + math.log2(8 * self.dimension)


def primal_attack(degree: int, modulus_bits: float, deviation: float) -> Attack:
    """With the smallest block that works, and as many samples as the attacker likes."""
    # Scaling the secret to the size of the error makes the lattice sparser.
    log_scale = math.log2(deviation / _SECRET_DEVIATION)
    lost_volume = (degree + 1) * modulus_bits - degree * log_scale

    def best_dimension(block: int) -> int:
        return round(math.sqrt(lost_volume / _log_root_hermite_factor(block)))

    def succeeds(block: int) -> bool:
        dimension = best_dimension(block)
        log_mean_length = modulus_bits - lost_volume / dimension
        predicted = (2 * block - dimension) * _log_root_hermite_factor(block) + log_mean_length
        return math.log2(deviation * math.sqrt(block)) <= predicted

    blocks = range(50, degree)
    block = blocks[bisect.bisect_left(blocks, True, key=succeeds)]
    return Attack(block, best_dimension(block))


def calibration_error() -> float:
    """How many bits this estimate is from the Standard's, at most."""
    return max(
        abs(primal_attack(degree, modulus_bits, STANDARD_DEVIATION).bits - published)
        for degree, modulus_bits, published in STANDARD
    )


def _log_root_hermite_factor(block: int) -> float:
    gaussian = block / (2 * math.pi * math.e) * (math.pi * block) ** (1 / block)
    return math.log2(gaussian) / (2 * (block - 1))
