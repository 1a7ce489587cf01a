"""NumPy's indexing and item assignment, by a public key or one of `secret_keys`."""

from typing import Protocol, TypeAlias

from cotally.lower.core import indexing
from cotally.lower.core.ints import Ints


class _Secret(Protocol):
    def pick(self, x: Ints) -> Ints: ...

    def assign(self, x: Ints, new: Ints) -> Ints: ...


Key: TypeAlias = indexing.Key | _Secret


def pick(x: Ints, key: Key) -> Ints:
    return indexing.pick(x, key) if isinstance(key, indexing.Key) else key.pick(x)


def assign(x: Ints, key: Key, new: Ints) -> Ints:
    """`x` with `new` in place of `x[key]`."""
    return indexing.assign(x, key, new) if isinstance(key, indexing.Key) else key.assign(x, new)
