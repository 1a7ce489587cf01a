"""The chance that a garbled cuckoo table cannot be encoded, for keys at random positions."""

import math

import numpy as np

COEFFICIENTS = 16


def failure_bits(keys: int) -> float:
    """A union bound over all sets of more than 16 keys in which none is alone in a cell."""
    cells = math.ceil(0.55 * keys)
    used = np.arange(cells + 1)
    with np.errstate(divide="ignore"):
        log_used = np.log(used)
    log_choices = np.concatenate([[0], np.cumsum(np.log(cells - used[:-1]))])
    # The logarithm of the ways to split k keys into j groups of two or more, by j.
    before, ways = np.where(used == 0, 0.0, -np.inf), np.full(cells + 1, -np.inf)
    terms = []
    for k in range(2, keys + 1):
        paired = np.concatenate([[-np.inf], math.log(k - 1) + before[:-1]])
        before, ways = ways, np.logaddexp(log_used + ways, paired)
        in_a_segment = np.logaddexp.reduce(ways + log_choices) - k * math.log(cells)
        sets = math.lgamma(keys + 1) - math.lgamma(k + 1) - math.lgamma(keys - k + 1)
        if k > COEFFICIENTS:
            terms.append(sets + 3 * in_a_segment)
    return float(-np.logaddexp.reduce(terms) / math.log(2))
