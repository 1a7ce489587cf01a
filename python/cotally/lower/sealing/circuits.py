"""Sealing and opening, inside the computation.

Each file has a key of its own, the sum of shares that the parties input. A party could input
another share when the file is opened, so the file holds a manipulation tag on the key, under a pad.
"""

from __future__ import annotations

import functools
import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cotally import _engine, types
from cotally.errors import CheatingDetected, InputError
from cotally.lower import flat
from cotally.lower.core import int_arithmetic, primes
from cotally.lower.core.graph import Failure, current, is_tracing, refuse
from cotally.lower.core.ints import Ints
from cotally.lower.core.reasons import GUARD
from cotally.lower.crypto import manipulation, prfs
from cotally.lower.crypto.elements import (
    column,
    joined,
    last,
    residues,
    supplied,
    unless_equal,
    wrapping,
)
from cotally.lower.crypto.expanded import ExpandedPrf
from cotally.lower.crypto.functions import chosen
from cotally.lower.crypto.modes import MODES, Scheme
from cotally.lower.numbers.values import Value
from cotally.lower.sealing import packing
from cotally.lower.sealing.contents import as_declared, check_declared, contents_of
from cotally.lower.sealing.files import Header, SealedFile
from cotally.lower.sealing.keys import Keyring
from cotally.lower.sealing.origins import Origin, in_words
from cotally.lower.traced.compiled import Decoder, NamedDecoder, Reveal
from cotally.lower.traced.lifting import Argument
from cotally.study.declaration import KEYRING
from cotally.text import listed


def seal(x: Any, mode: str = "ctr-htmac", prf: str = "mimc") -> Any:
    """Marks an output that is given as `bytes`, encrypted under a key that no party knows.

    The same parties can read it in a later program, as an `mpc.Sealed`. `mode` is `ctr-htmac`,
    `ctr-ppmac` or `otr`, and `prf` is `mimc` or `legendre`. On plain data it returns `x`.
    """
    return _seal(x, mode, prf, Origin.of_output) if is_tracing() else x


def reseal(x: Any, old: Header) -> NamedDecoder:
    """For the unchanged contents of a file, which keep their origin."""
    return _seal(x, old.mode, old.prf, lambda _: old.origin)


def _seal(x: Any, mode: str, prf: str, origin_of: Callable[[str], Origin | None]) -> NamedDecoder:
    primes.fix("mpc.seal", (256,))
    kind, shape, fields, hides_rows = contents_of(x)
    graph = current()
    parties, location = tuple(sorted(graph.settings.parties)), graph.here()
    how = chosen("mode", mode, MODES), chosen("prf", prf, prfs.FIELDS)

    def decoder_for(output: str) -> Decoder:
        header = Header(parties, *how, kind, shape, hides_rows, origin_of(output))
        if limit := header.excess():
            raise refuse(f"mpc.seal takes {limit}", at=location)
        known = len(graph.nodes)
        decoder = _encrypted(header, fields)
        for node in graph.nodes[known:]:
            node.location = location
        return decoder

    return NamedDecoder(decoder_for)


def _encrypted(header: Header, fields: Sequence[Ints]) -> Decoder:
    count = _count_shares(header)
    parts = _from_each(header, count + 2, lambda keyring: keyring.new_shares(header, count))
    summed = functools.reduce(int_arithmetic.add, parts)
    nonce, secrets = last(summed, 1), last(summed, range(2, count + 2))
    message = packing.packed(header.ranges, fields)
    ciphertext, tag = _scheme(header, secrets).encrypt(nonce, message)
    public = [*(last(part, range(2)) for part in parts), _check_value(secrets)]

    def build(opened: Iterator[Any]) -> bytes:
        return bytes(SealedFile(header, next(opened).tolist()))

    elements = Value(joined([*public, ciphertext, column(tag)]), "element")
    reveal = Reveal("", (), False, header.shape, "sealed", None, None)
    return Decoder([elements], build, reveal, header.lines().decode())


@dataclass(frozen=True)
class Unsealing:
    """A sealed file as a program's input."""

    name: str
    declared: types.Sealed
    file: SealedFile

    @staticmethod
    def of(
        name: str, declared: types.Sealed, parties: Sequence[str], file: SealedFile
    ) -> Unsealing:
        # Without one of the present parties, the rest could have sealed anything, in any range.
        if sorted(parties) != list(file.header.parties):
            raise InputError(
                f"the input {name} was sealed by {listed(file.header.parties)}, "
                "and only those same parties can open it"
            )
        check_declared(name, declared, file.header)
        return Unsealing(name, declared, file)

    @staticmethod
    def stand_in(name: str, declared: types.Sealed, parties: Sequence[str], rows: int) -> Unsealing:
        """For a plan: a file of just the declared type, sealed in the default way."""
        kind, shape = declared.type, tuple(rows if n is None else n for n in declared.shape)
        most = kind.max_rows if isinstance(kind, types.Table) else None
        shape = (most or rows,) if isinstance(kind, types.Table) else shape
        header = Header(tuple(sorted(parties)), MODES[0], "mimc", kind, shape, most is not None)
        return Unsealing(name, declared, SealedFile(header, range(header.elements)))

    @functools.cached_property
    def digest(self) -> str:
        return hashlib.sha256(bytes(self.file)).hexdigest()

    def __len__(self) -> int:
        return math.prod(self.file.header.shape[:1])

    def describe(self) -> str:
        first = f"The sealed input {self.name} has the SHA-256 {self.digest}."
        return "\n  ".join([first, *in_words(self.file.header.origin)])

    @staticmethod
    def arguments(inputs: Sequence[Unsealing]) -> dict[str, Argument]:
        primes.fix("mpc.Sealed", (256,))
        origins = [each.file.header.origin for each in inputs]
        current().reads_unknown_origin = any(not x or x.from_unknown for x in origins)
        return {each.name: each._argument() for each in inputs}

    def _argument(self) -> Argument:
        file, header = self.file, self.file.header
        count, (check, ciphertext, tag) = _count_shares(header), file.body()
        parts = _from_each(header, count, lambda keyring: keyring.shares(file, count))
        secrets = functools.reduce(int_arithmetic.add, parts)
        wrong_key = self._failure("was altered, or a party gave a false share of its key")
        secrets = unless_equal(_check_value(secrets), residues([check]), secrets, wrong_key, GUARD)

        nonce = sum(map(file.salt, header.parties)) % _engine.modulus(256)
        nonces, blocks, tags = (wrapping(residues(x)) for x in (nonce, list(ciphertext), tag))
        blocks = _scheme(header, secrets).decrypt(
            nonces, blocks, tags, self._failure("was altered")
        )
        fields = packing.unpacked(header.ranges, math.prod(header.field_shape), blocks)
        shaped = (field.reshape(header.field_shape) for field in fields)
        kind = self.declared.type
        return flat.argument(self.name, kind, as_declared(kind, header.type, shaped))

    def _failure(self, problem: str) -> Failure:
        return lambda _: CheatingDetected(f"the sealed input {self.name} {problem}")


def _count_shares(header: Header) -> int:
    """Of the two PRFs' keys, the tag's secret, and its pad. Legendre's keys come expanded."""
    return 2 * (1 if header.prf == "mimc" else prfs.LEGENDRE_BITS) + 2


def _from_each(header: Header, count: int, shares: Callable[[Keyring], list[int]]) -> list[Ints]:
    def encoder(keyring: Keyring) -> Any:
        return np.array(shares(keyring), object)

    return [supplied(KEYRING, party, (count,), encoder) for party in header.parties]


def _check_value(secrets: Ints) -> Ints:
    """It may be opened only once for each pad: two would show the tag's secret."""
    row, keys = secrets.reshape((1, secrets.size)), secrets.size - 2
    tag = manipulation.tags(last(row, keys), last(row, range(keys)))
    return int_arithmetic.add(tag, last(row, keys + 1))


def _scheme(header: Header, secrets: Ints) -> Scheme:
    each = secrets.size // 2 - 1
    hiding, authenticating = (
        prfs.keyed("mimc", last(secrets, at))
        if header.prf == "mimc"
        else ExpandedPrf(last(secrets, range(at * each, (at + 1) * each)), is_joint=True)
        for at in (0, 1)
    )
    return Scheme(header.mode, hiding, authenticating, header.digest(), has_joint_keys=True)
