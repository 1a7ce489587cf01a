"""MiMC and the Legendre PRF on arrays of elements (Rotaru's thesis, chapter 6)."""

import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from cotally.lower.core import int_arithmetic
from cotally.lower.core import mimc as rounds
from cotally.lower.core.graph import current
from cotally.lower.core.intervals import BIT, WHOLE_FIELD
from cotally.lower.core.ints import Ints, common_shape, constant, emit
from cotally.lower.core.reasons import showing
from cotally.lower.crypto.elements import column, last, residues, total, wrapping

Prf: TypeAlias = Callable[[Ints], Ints]

FIELDS = {"mimc": (128, 256), "legendre": (256,)}
CANCELLING = showing("whether an input of the Legendre PRF cancels its key")
LEGENDRE_BITS = 256


def mimc(key: Ints, x: Ints, by_cubes: bool = True) -> Ints:
    shape, settings = common_shape(key, x), current().settings
    field = settings.field_bits, settings.modulus
    key, x = wrapping(key), wrapping(x.broadcast(shape))
    if x.size == 0:
        return x
    if by_cubes:
        keys = key if key.size == 1 else key.broadcast(shape)
        return emit(
            "mimc", [keys.node(), x.node()], shape, WHOLE_FIELD, constants=rounds.blob(*field)
        )
    for number in rounds.constants(*field):
        x = int_arithmetic.add(x, int_arithmetic.add(key, residues(number)))
        x = int_arithmetic.multiply(int_arithmetic.multiply(x, x), x)
    return int_arithmetic.add(x, key)


def is_square(x: Ints) -> Ints:
    return emit("legendre", [wrapping(x).node()], x.shape, BIT, reason=CANCELLING) if x.size else x


def legendre_keys(key: Ints, inputs: int = 1) -> list[Ints]:
    """A row of keys for each input. Each number of inputs has its own, or outputs would collide."""
    places = np.arange(inputs * LEGENDRE_BITS).astype(object) + ((inputs - 1) << 64)
    return [mimc(column(key), residues(row)) for row in places.reshape(inputs, -1)]


def legendre(keys: Sequence[Ints], inputs: Sequence[Ints]) -> Ints:
    """Section 6.5.4, without its padding. The first row of keys is added, and the others weigh."""
    sums = int_arithmetic.add(keys[0], column(inputs[0]))
    for weights, x in zip(keys[1:], inputs[1:], strict=True):
        sums = int_arithmetic.add(sums, int_arithmetic.multiply(weights, column(x)))
    return from_bits(is_square(sums))


def from_bits(bits: Ints) -> Ints:
    powers = residues([1 << bit for bit in range(LEGENDRE_BITS)])
    return total(int_arithmetic.multiply(wrapping(bits), powers))


def keyed(name: str, key: Ints) -> Prf:
    if name == "mimc":
        return functools.partial(mimc, key)
    keys = legendre_keys(key)
    return lambda x: legendre(keys, [x])


def tweaked(prf: Prf, steps: Ints, nonce: Ints, x: Ints) -> Ints:
    """XE, Figure 7.1. No step may be 0."""
    return prf(int_arithmetic.add(x, int_arithmetic.multiply(steps, prf(nonce))))


def cbc(prf: Prf, x: Ints) -> Ints:
    """Figure 6.1."""
    state = constant(x.shape[-1])
    for at in range(x.shape[-1]):
        state = int_arithmetic.add(last(x, at), prf(state))
    return prf(state).broadcast(x.shape[:-1])


def merkle_damgard(key: Ints, x: Ints) -> Ints:
    """Figure 6.2."""
    keys, state = legendre_keys(key, 2), constant(x.shape[-1])
    for at in range(x.shape[-1]):
        state = legendre(keys, [last(x, at), state])
    return state
