"""The Naor-Reingold PRF (Rotaru's thesis, section 6.4.3), in the field of P-256's order."""

from cotally.lower.core import int_arithmetic
from cotally.lower.core.intervals import BIT, WHOLE_FIELD
from cotally.lower.core.ints import Ints, emit
from cotally.lower.core.reasons import MASKED, Reason, showing
from cotally.lower.crypto.elements import disclosed, inverse, joined, last, random, wrapping


def naor_reingold(key: Ints, x: Ints, in_constant_rounds: bool) -> Ints:
    """Key element i + 1 goes with bit i of x, which must have no more bits than that allows."""
    if x.size == 0:
        return x
    width = max(x.interval.bits, 1)
    bits = emit("decompose", [x.secret_node()], (*x.shape, width), BIT, bits=width, low=width)
    changes = int_arithmetic.multiply(
        wrapping(bits), int_arithmetic.subtract(last(key, range(1, width + 1)), 1)
    )
    factors = joined([last(key, range(1)), int_arithmetic.add(changes, 1)])
    zeros = ", and which of its factors are 0" if in_constant_rounds else ""
    reason = showing(f"Naor-Reingold's results{zeros}")
    exponent = _blinded_product(factors, reason) if in_constant_rounds else _tree_product(factors)
    return emit("exponentiate", [exponent.node()], x.shape, WHOLE_FIELD, reason=reason)


def _tree_product(x: Ints) -> Ints:
    while (count := x.shape[-1]) > 1:
        half = count // 2
        pairs = int_arithmetic.multiply(last(x, range(half)), last(x, range(half, 2 * half)))
        x = joined([pairs, last(x, range(2 * half, count))])
    return last(x, 0)


def _blinded_product(x: Ints, reason: Reason) -> Ints:
    """Bar-Ilan and Beaver: opens each xᵢ·rᵢ/rᵢ₊₁, whose product is the wanted one times r₀/rₙ."""
    count = x.shape[-1]
    blinds = random((*x.shape[:-1], count + 1))
    inverses = inverse(blinds, MASKED)
    steps = int_arithmetic.multiply(last(blinds, range(count)), last(inverses, range(1, count + 1)))
    ends = int_arithmetic.multiply(last(blinds, count), last(inverses, 0))
    return disclosed("product", int_arithmetic.multiply(x, steps), ends, reason=reason)
