"""The cost of decoding a sparse code on a part of its secret, as in docs/spec/silent.md."""

import bisect
import math

from .parameters import Code

_MOST_TOLERATED = 16


def random_part(code: Code) -> float:
    """The fraction of the secret that, picked at random, holds as many whole rows as unknowns."""
    return math.pow(code["secret"] / _outputs(code), 1 / (code["terms"] - 1))


def densest_part(code: Code) -> float:
    """No smaller part is likely to hold that many, however long one searches.

    A given part holds a Poisson number of rows. Below this fraction, the chance that they are
    enough is too small to be made up for by the number of parts.
    """

    def may_exist(part: float) -> bool:
        filled = math.pow(part / random_part(code), code["terms"] - 1)
        entropy = -part * math.log(part) - (1 - part) * math.log(1 - part)
        return entropy >= part * (filled - 1 - math.log(filled))

    parts = [random_part(code) * step / 10_000 for step in range(1, 10_001)]
    return parts[bisect.bisect_left(parts, True, key=may_exist) - 1]


def bits(code: Code, part: float, noisy: int = 0, halves: bool = False) -> float:
    """log2 of the steps in all guesses, if a guess works with that many noisy rows among its own.

    Those are found by trying each set of them (Lee and Brickell), or by matching sets from two
    `halves` of the rows (Stern). The latter needs noise of bits, which a VOLE lacks.
    """
    rows, trees = round(part * code["secret"]), code["trees"]
    hit = rows / _outputs(code)  # The chance that a tree's noisy output is among the rows.
    log_chance = (
        math.log2(math.comb(trees, noisy))
        + noisy * math.log2(hit)
        + (trees - noisy) * math.log2(1 - hit)
    )
    search = math.comb(rows, noisy)
    if halves:
        log_chance += math.log2(math.comb(noisy, noisy // 2)) - noisy
        search = 2 * math.comb(rows // 2, noisy - noisy // 2)
    solving = 2 * code["terms"] * rows**2  # Wiedemann's method: two products for each row.
    return math.log2(solving + search) - log_chance


def best_bits(code: Code, part: float, halves: bool) -> float:
    return min(bits(code, part, noisy, halves) for noisy in range(_MOST_TOLERATED + 1))


def estimates(code: Code) -> tuple[float, float, float, float]:
    """The rows of the table in docs/spec/silent.md, each a stronger attack than the last."""
    part = random_part(code)
    return (
        bits(code, part),
        best_bits(code, part, halves=False),
        best_bits(code, part, halves=True),
        best_bits(code, densest_part(code), halves=True),
    )


def _outputs(code: Code) -> int:
    return code["trees"] << code["depth"]
