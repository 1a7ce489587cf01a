"""Tags that show whether additive shares were shifted (Cramer et al., ePrint 2008/030).

The tag on x₁ … x_d is k^(d+2) + Σ xᵢ·kⁱ. It works only while k stays secret.
"""

import math
from collections.abc import Sequence

from cotally.lower.core import int_arithmetic
from cotally.lower.core.ints import Ints, constant
from cotally.lower.crypto.elements import column, joined, last, residues, total


def plain_tag(k: int, x: Sequence[int], modulus: int) -> int:
    tag = k
    for coefficient in reversed(x):
        tag = (tag * k + coefficient) % modulus
    return tag * k % modulus


def tags(k: Ints, x: Ints) -> Ints:
    """For each row of x, at about d + 3·√d products."""
    rows, degree = x.shape[0], x.shape[1] + 2
    inner = math.isqrt(degree)
    outer = -(-degree // inner)
    coefficients = joined([x, residues([0, 1]), constant(0, (outer * inner - degree,))])
    near = _powers(k, inner)
    sums = int_arithmetic.matmul(coefficients.reshape((rows, outer, inner)), column(near))
    sums = sums.reshape((rows, outer))
    far = int_arithmetic.multiply(
        last(sums, range(1, outer)), _powers(last(near, inner - 1), outer - 1)
    )
    return int_arithmetic.add(last(sums, 0), total(far))


def _powers(k: Ints, count: int) -> Ints:
    powers = column(k)
    while (known := powers.shape[1]) < count:
        lowest = last(powers, range(min(known, count - known)))
        powers = joined([powers, int_arithmetic.multiply(lowest, column(last(powers, known - 1)))])
    return powers
