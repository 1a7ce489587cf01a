"""Authenticated encryption of elements (Rotaru's thesis, chapter 7).

A message lies along the last axis, and has a nonce and a tag of its own.
"""

from dataclasses import dataclass

from cotally.lower.core import int_arithmetic
from cotally.lower.core.graph import Failure
from cotally.lower.core.ints import Ints, constant
from cotally.lower.core.reasons import CHECK, GUARD, MASKED, showing
from cotally.lower.crypto.elements import (
    column,
    disclosed,
    joined,
    last,
    residues,
    total,
    unless_equal,
)
from cotally.lower.crypto.expanded import ExpandedPrf
from cotally.lower.crypto.prfs import Prf, tweaked

MODES = ("ctr-htmac", "ctr-ppmac", "otr")
_BYTES_IN_AN_ELEMENT = 15


@dataclass(frozen=True)
class Scheme:
    mode: str
    hiding: Prf
    authenticating: Prf  # Under an independent key.
    associated: bytes
    # Whether every party gave a share of uniform keys. Others may be known to someone.
    has_joint_keys: bool = False

    def encrypt(self, nonce: Ints, message: Ints) -> tuple[Ints, Ints]:
        if self.mode == "otr":
            return self._feistel(nonce, message, forwards=True), self._checksum(nonce, message)
        ciphertext = int_arithmetic.add(message, self._stream(nonce, message.shape[-1]))
        return ciphertext, self._mac(nonce, ciphertext)

    def decrypt(self, nonce: Ints, ciphertext: Ints, tag: Ints, failure: Failure) -> Ints:
        """No message can be used before all tags have been found right."""
        if self.mode == "otr":
            message = self._feistel(nonce, ciphertext, forwards=False)
            expected = self._checksum(nonce, message)
        else:
            message = int_arithmetic.subtract(ciphertext, self._stream(nonce, ciphertext.shape[-1]))
            expected = self._mac(nonce, ciphertext)
        reason = GUARD if self.has_joint_keys else CHECK
        return unless_equal(expected, tag, message, failure, reason)

    def _stream(self, nonce: Ints, length: int) -> Ints:
        """Figure 7.8."""
        return tweaked(self.hiding, residues(range(1, length + 1)), constant(1), column(nonce))

    def _mac(self, nonce: Ints, ciphertext: Ints) -> Ints:
        covered = joined([column(nonce), ciphertext])
        if self.mode == "ctr-ppmac":
            return self._ppmac(joined([self._associated_elements(), covered]))
        reason = MASKED if self.has_joint_keys else showing("the nonces and ciphertexts")
        # The ciphertext is MAC-checked before it is hashed, so no false one gets a tag.
        if isinstance(self.authenticating, ExpandedPrf):
            return self.authenticating.of_hash(covered, self.associated, reason)
        return self.authenticating(
            disclosed("hash", covered, context=self.associated, reason=reason)
        )

    def _ppmac(self, x: Ints) -> Ints:
        """Figure 7.9."""
        prf, zero, most = self.authenticating, constant(0), x.shape[-1] - 1
        summed = last(x, most)
        if most:
            terms = tweaked(prf, residues(range(1, most + 1)), zero, last(x, range(most)))
            summed = int_arithmetic.add(summed, total(terms))
        return tweaked(prf, constant(-1), zero, summed)

    def _associated_elements(self) -> Ints:
        data, size = self.associated, _BYTES_IN_AN_ELEMENT
        pieces = (
            int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)
        )
        return residues([len(data), *pieces])

    def _feistel(self, nonce: Ints, x: Ints, forwards: bool) -> Ints:
        """Figures 7.13 and 7.14. A block's tweak is its place, counted from 1."""
        length = x.shape[-1]
        pairs = length - length % 2

        def pad(places: range, blocks: Ints) -> Ints:
            return tweaked(self.hiding, residues([at + 1 for at in places]), column(nonce), blocks)

        odd, even, rest = range(0, pairs, 2), range(1, pairs, 2), range(pairs, length)
        if forwards:
            first = int_arithmetic.add(last(x, even), pad(odd, last(x, odd)))
            second = int_arithmetic.add(last(x, odd), pad(even, first))
            tail = int_arithmetic.add(last(x, rest), pad(rest, constant(0)))
        else:
            first = int_arithmetic.subtract(last(x, even), pad(even, last(x, odd)))
            second = int_arithmetic.subtract(last(x, odd), pad(odd, first))
            tail = int_arithmetic.subtract(last(x, rest), pad(rest, constant(0)))
        return joined(
            [joined([column(first), column(second)]).reshape((*x.shape[:-1], pairs)), tail]
        )

    def _checksum(self, nonce: Ints, message: Ints) -> Ints:
        """pOTR's tag, plus one for the associated data as in the original OTR."""
        length = message.shape[-1]
        summed = total(last(message, range(1, length, 2)))
        if length % 2:
            summed = int_arithmetic.add(summed, last(message, length - 1))
        tag = tweaked(self.hiding, constant(-length), nonce, summed)
        return int_arithmetic.add(tag, self._ppmac(self._associated_elements()))
