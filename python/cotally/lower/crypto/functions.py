"""The PRFs and modes as programs call them: what they take, and what they show on the way.

On plain values `field` does what it does for a program.
"""

import functools
from collections.abc import Callable, Collection, Sequence
from typing import Any, ParamSpec

import numpy as np

from cotally.errors import CheatingDetected
from cotally.lower.arrays.variables import Variable
from cotally.lower.core import int_arithmetic, primes
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.ints import Ints
from cotally.lower.crypto import exponents, prfs
from cotally.lower.crypto.elements import column, wrapping
from cotally.lower.crypto.expanded import EXPANDED, LENGTH, ExpandedPrf, expand
from cotally.lower.crypto.modes import MODES, Scheme
from cotally.lower.numbers.values import Value, common_kind, promote
from cotally.lower.traced.lifting import holds_secret, lift
from cotally.lower.traced.secret import Secret
from cotally.text import listed

_P = ParamSpec("_P")
_FIELDS = {**prfs.FIELDS, EXPANDED: prfs.FIELDS["legendre"]}


def _giving_secrets(function: Callable[_P, Any]) -> Callable[_P, Any]:
    """`function` gives a `Value` or a tuple of them, and takes the keyword `field`."""

    @functools.wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> Any:
        results, field = function(*args, **kwargs), kwargs.get("field")
        if field not in (None, current().settings.field_bits):
            raise refuse(f"in a program, write field={field} in @mpc.program(...)")
        if isinstance(results, Value):
            return Secret(Variable(results))
        return tuple(Secret(Variable(each)) for each in results)

    return call


@_giving_secrets
def mimc(key: Any, x: Any, method: str = "cube", *, field: int | None = None) -> Any:
    """MiMC of each element. `method` is `cube`, or `multiply`, which takes twice the rounds."""
    by_cubes = chosen("method", method, ("cube", "multiply")) == "cube"
    _use("mimc")
    return _result(prfs.mimc(_elements(key), _elements(x), by_cubes))


@_giving_secrets
def legendre_bit(key: Any, x: Any, *, field: int | None = None) -> Any:
    """Whether key + x is a square other than 0."""
    _use("legendre")
    return Value(prfs.is_square(int_arithmetic.add(_elements(key), _elements(x))), "bool")


@_giving_secrets
def expand_key(key: Any, *, field: int | None = None) -> Any:
    """Does the Legendre PRF's work on each key ahead, for `prf="legendre-expanded"`.

    The result has one more axis, of 258 elements, and is as secret as the key.
    """
    _use("legendre")
    return _result(expand(_elements(key)))


@_giving_secrets
def legendre(key: Any, x: Any, *more: Any, expanded: bool = False, field: int | None = None) -> Any:
    """An element made of 256 Legendre bits, from one input or from several together.

    With `expanded`, the key comes from `expand_key`.
    """
    _use("legendre")
    if expanded:
        if more:
            raise refuse("an expanded key takes one input; for several, use mpc.crypto.cbc")
        return _result(_keyed(EXPANDED, _elements(key))(_numbers(x)))
    inputs = [_elements(each) for each in (x, *more)]
    return _result(prfs.legendre(prfs.legendre_keys(_elements(key), len(inputs)), inputs))


@_giving_secrets
def cbc(key: Any, x: Any, prf: str = "mimc", *, field: int | None = None) -> Any:
    """One element for each row along the last axis of `x`, whatever its length."""
    _use(prf)
    return _result(prfs.cbc(_keyed(prf, _elements(key)), _rows(x)))


@_giving_secrets
def merkle_damgard(key: Any, x: Any, *, field: int | None = None) -> Any:
    """As `cbc`, from the Legendre PRF with two inputs."""
    _use("legendre")
    return _result(prfs.merkle_damgard(_elements(key), _rows(x)))


@_giving_secrets
def tweaked(
    key: Any, step: Any, nonce: Any, x: Any, prf: str = "mimc", *, field: int | None = None
) -> Any:
    """The XE construction: a PRF of `x` for each nonce and each public `step` other than 0."""
    _use(prf)
    steps = _numbers(step)
    if holds_secret(step) or not np.all(steps.values()):
        raise refuse("the step of a tweak must be public, and must not be 0")
    function = _keyed(prf, _elements(key))
    return _result(prfs.tweaked(function, steps, _numbers(nonce), _elements(x)))


@_giving_secrets
def naor_reingold(
    key: Any, x: Any, method: str = "logarithmic", *, field: int | None = None
) -> Any:
    """A PRF of integers from 0 to 2**n - 1, under n + 1 elements. Every party sees its results.

    `method` is `logarithmic` or `constant-round`.
    """
    is_constant = chosen("method", method, ("logarithmic", "constant-round")) != "logarithmic"
    primes.fix("Naor-Reingold", (256,), curve=True)
    keys, numbers = _elements(key), lift(x)
    if len(keys.shape) != 1 or keys.size < 2:
        raise refuse(f"a key for Naor-Reingold is a row of two elements or more, not {keys.shape}")
    interval, most = numbers.ints.interval, keys.size - 1
    if common_kind(numbers) not in ("bool", "int") or interval.low < 0 or interval.bits > most:
        raise refuse(f"with this key, Naor-Reingold takes integers from 0 to 2**{most} - 1")
    return _result(exponents.naor_reingold(keys, numbers.having(numbers.ints).ints, is_constant))


@_giving_secrets
def encrypt(
    key: Any,
    nonce: Any,
    message: Any,
    associated: bytes = b"",
    *,
    mode: str = "ctr-htmac",
    prf: str = "mimc",
    field: int | None = None,
) -> Any:
    """Gives the ciphertext and the tag of each message, which lies along the last axis.

    `key` is two independent elements. Never use a nonce twice under one key.
    """
    scheme, blocks = _scheme(key, associated, mode, prf), _rows(message)
    if (given := _numbers(nonce)).is_public and len({*given.values().flat}) < given.size:
        raise refuse("two messages have the same nonce")
    return tuple(map(_result, scheme.encrypt(_for_each(blocks, nonce, "nonce"), blocks)))


@_giving_secrets
def decrypt(
    key: Any,
    nonce: Any,
    ciphertext: Any,
    tag: Any,
    associated: bytes = b"",
    *,
    mode: str = "ctr-htmac",
    prf: str = "mimc",
    field: int | None = None,
) -> Any:
    """Undoes `encrypt`. If a tag is wrong, it stops with `CheatingDetected`."""
    scheme, blocks = _scheme(key, associated, mode, prf), _rows(ciphertext)
    nonces, tags = _for_each(blocks, nonce, "nonce"), _for_each(blocks, tag, "tag")
    where = current().here()

    def failure(positions: Sequence[int]) -> CheatingDetected:
        return CheatingDetected(f"{where}: message {positions[0]} was altered, or has another key")

    return _result(scheme.decrypt(nonces, blocks, tags, failure))


def chosen(what: str, given: object, choices: Collection[str]) -> str:
    if not isinstance(given, str) or given not in choices:
        raise refuse(f"{what} must be {listed(choices, 'or')}, not {given!r}")
    return given


def _use(prf: str) -> None:
    name = "MiMC" if chosen("prf", prf, _FIELDS) == "mimc" else "the Legendre PRF"
    primes.fix(name, _FIELDS[prf])


def _keyed(prf: str, key: Ints) -> prfs.Prf:
    if prf != EXPANDED:
        return prfs.keyed(prf, key)
    if key.shape != (LENGTH,):
        raise refuse(f"mpc.crypto.expand_key gives a key of shape ({LENGTH},), not {key.shape}")
    return ExpandedPrf(key)


def _scheme(key: object, associated: object, mode: str, prf: str) -> Scheme:
    _use(prf)
    keys = _elements(key)
    if keys.shape != ((2, LENGTH) if prf == EXPANDED else (2,)):
        each = "keys from mpc.crypto.expand_key" if prf == EXPANDED else "elements"
        raise refuse(f"a key for encryption is two {each}, not an array of shape {keys.shape}")
    if not isinstance(associated, bytes):
        raise refuse(f"associated data must be plain bytes, not a {type(associated).__name__}")
    chosen("mode", mode, MODES)
    return Scheme(mode, _keyed(prf, keys.along(0, 0)), _keyed(prf, keys.along(0, 1)), associated)


def _for_each(messages: Ints, given: object, what: str) -> Ints:
    """Nothing is broadcast, which would repeat a nonce."""
    x = _numbers(given)
    if x.shape != messages.shape[:-1]:
        raise refuse(
            f"each message needs its own {what}: their shape must be {messages.shape[:-1]}, "
            f"not {x.shape}"
        )
    return x


def _rows(given: object) -> Ints:
    x = _elements(given)
    if x.shape[-1:] == (0,):
        raise refuse("a message must have at least one element")
    return x if x.shape else column(x)


def _numbers(given: object) -> Ints:
    value = lift(given)
    if value.kind == "real" and value.size:
        raise refuse("keys, nonces and messages are integers or elements, not fractions")
    return promote(value, "element").ints


def _elements(given: object) -> Ints:
    return wrapping(_numbers(given))


def _result(x: Ints) -> Value:
    return Value(x, "element")
