"""The cost of the attacks on a sparse code with regular noise, as in docs/spec/silent.md."""

import bisect
import math
import operator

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


def solving_degree(unknowns: int, runs: dict[int, int]) -> int:
    """Where the Hilbert series of the noise's equations first has no positive coefficient.

    `runs` counts the runs by their length. The series is that of Briaud and Øygarden (ePrint
    2023/176) for noise of bits, and its coefficients come from Newton's identities.
    """
    checks = sum(length * count for length, count in runs.items()) - unknowns
    sums: list[int] = []
    series = [1]
    while series[-1] > 0:
        degree = len(series)
        of_runs = sum(count * (1 - length) ** degree for length, count in runs.items())
        sums.append(1 + checks * (-1) ** degree - of_runs)
        series.append(sum(map(operator.mul, sums, reversed(series))) // degree)
    return len(series) - 1


def algebraic_bits(code: Code) -> float:
    """log2 of the steps to solve the equations which say that no run has two noisy outputs.

    To lower their degree, the attacker first guesses that some outputs of each run have no noise.
    """
    trees, leaves = code["trees"], 1 << code["depth"]

    def cost(guessed: int) -> float:
        each, more = divmod(guessed, trees)
        runs = {leaves - each: trees - more, leaves - each - 1: more}
        unknowns = code["secret"] - guessed
        degree = solving_degree(unknowns, runs)
        log_chance = sum(count * math.log2(length / leaves) for length, count in runs.items())
        # The noise of each run sums to 1, which removes an unknown.
        monomials = math.comb(unknowns - trees + degree, degree)
        return math.log2(3 * unknowns * monomials**2) - log_chance

    return min(map(cost, range(0, code["secret"] - trees, code["secret"] // 256)))


def estimates(code: Code) -> tuple[float, float, float, float, float]:
    """The rows of the table in docs/spec/silent.md."""
    part = random_part(code)
    return (
        bits(code, part),
        best_bits(code, part, halves=False),
        best_bits(code, part, halves=True),
        best_bits(code, densest_part(code), halves=True),
        algebraic_bits(code),
    )


def _outputs(code: Code) -> int:
    return code["trees"] << code["depth"]
