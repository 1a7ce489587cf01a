"""Submissions inside the computation, and the checks on their tags and ranges.

Each test is opened, never folded into a MAC check, so a bad submission costs no key.
"""

from __future__ import annotations

import functools
import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from cotally import _engine
from cotally.errors import CheatingDetected, InputError
from cotally.lower import flat
from cotally.lower.core import int_arithmetic
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.intervals import WHOLE_FIELD
from cotally.lower.core.ints import Ints, concatenate, constant, emit, take
from cotally.lower.core.reasons import GUARD, MASKED
from cotally.lower.crypto import elements, manipulation
from cotally.lower.crypto.elements import column, joined, last, residues, total, wrapping
from cotally.lower.submissions.files import (
    MOST_SUBMISSIONS,
    Contribution,
    has_own_rows,
    layout_of,
    one_to_a_line,
    receipt_of,
    shape_of,
)
from cotally.lower.submissions.limbs import Layout
from cotally.lower.submissions.shares import part_lengths, shares_in
from cotally.lower.traced.lifting import Argument
from cotally.text import legible
from cotally.types import Input

_LEAST_FIELD = 128
_GROUP_ELEMENTS = 1 << 21  # The checks copy their arrays, so they take a part at a time.


class BadSubmissions(CheatingDetected):
    """The submissions' own checks stopped the run, before anything was made of their values."""

    reasons: Mapping[str, Mapping[bytes, str]]  # By input, and by the file's digest.


class _Group(NamedTuple):
    """Contributions to an input that have equally many rows."""

    input: str
    places: list[int]  # Among all of that input's.
    contributions: list[Contribution]
    fields: list[Ints]  # Each field's values, one contributor after another. Not yet checked.
    faults: Ints  # A row for each contributor: for its tag, and then each table. 0 if it passes.


@dataclass(frozen=True)
class Submissions:
    name: str
    declared: Input
    contributions: Sequence[Contribution]
    left_out: Sequence[str] = ()  # A line for each.

    @staticmethod
    def stand_in(name: str, declared: Input, count: int) -> Submissions:
        """For a plan. Where the data sets the rows, each contributor has one."""
        if count > MOST_SUBMISSIONS:
            raise InputError(f"the input {name} takes at most {MOST_SUBMISSIONS:,} contributors")
        one = Contribution("", 1 if has_own_rows(declared) else None, {})
        return Submissions(name, declared, [one] * count)

    @property
    def digest(self) -> str:
        return hashlib.sha256(b"".join(each.digest for each in self.contributions)).hexdigest()

    @property
    def receipts(self) -> list[str]:
        return [receipt_of(each.digest) for each in self.contributions if each.digest]

    def bytes_held(self, field_bits: int) -> int:
        """By the last party: its parts, and two copies of its shares on their way to the engine."""
        total = 0
        for rows, count in Counter(each.rows for each in self.contributions).items():
            size = layout_of(self.declared, rows).size
            total += count * (part_lengths(size, 1)[-1] + 2 * (size + 2) * field_bits // 8)
        return total

    def __len__(self) -> int:
        return len(self.contributions)

    @staticmethod
    def arguments(inputs: Sequence[Submissions]) -> dict[str, Argument]:
        """One verdict covers all inputs, so that a run which it stops has shown nothing of any."""
        graph = current()
        if graph.settings.curve or graph.settings.field_bits < _LEAST_FIELD:
            raise refuse("mpc.CLIENTS works neither with field=64 nor with Naor-Reingold")
        graph.least_field = _LEAST_FIELD
        groups = _checked([group for each in inputs for group in each._groups()])
        return {
            each.name: each._argument([group for group in groups if group.input == each.name])
            for each in inputs
        }

    def _groups(self) -> list[_Group]:
        if not self.contributions:
            raise refuse(f"the input {self.name} needs at least one contributor")
        by_rows: dict[int | None, list[int]] = {}
        for at, each in enumerate(self.contributions):
            by_rows.setdefault(each.rows, []).append(at)
        groups = []
        for rows, places in by_rows.items():
            step = max(_GROUP_ELEMENTS // (layout_of(self.declared, rows).size + 2), 1)
            groups += [self._enter(places[at : at + step]) for at in range(0, len(places), step)]
        return groups

    def _argument(self, groups: Sequence[_Group]) -> Argument:
        """Back from groups of equal size to the contributors' order."""
        owners = np.concatenate(
            [np.repeat(each.places, each.fields[0].size // len(each.places)) for each in groups]
        )
        lengths = [shape_of(self.declared, each.rows)[:1] or (1,) for each in self.contributions]
        shape = (sum(length for (length,) in lengths), *shape_of(self.declared, 0)[1:])
        fields = []
        for at, bounds in enumerate(layout_of(self.declared, 0).ranges):
            whole = elements.within(concatenate([each.fields[at] for each in groups], 0), bounds)
            if np.any(owners[1:] < owners[:-1]) and not whole.is_public:
                whole = take(whole, np.argsort(owners, kind="stable"))
            fields.append(whole.reshape(flat.field_shape(self.declared.type, shape)))
        return flat.argument(self.name, self.declared.type, fields)

    def _enter(self, places: list[int]) -> _Group:
        group = [self.contributions[at] for at in places]
        layout = layout_of(self.declared, group[0].rows)
        parties, size = current().settings.parties, layout.size
        summed = functools.reduce(
            int_arithmetic.add, (self._shares(group, size, party) for party in parties)
        )
        x, k, tag = last(summed, range(size)), last(summed, size), last(summed, size + 1)
        faults = altered = column(elements.differ(manipulation.tags(k, x), tag, GUARD))
        if self.declared.enforce and layout.tables:
            # An altered file's sums would show what a party had shifted a limb to, so they are
            # scaled by 0. All know which files those are, so that takes no triple.
            sums = _table_sums(layout, x)
            intact = int_arithmetic.subtract(residues(1), altered).broadcast(sums.shape)
            faults = joined(
                [altered, elements.disclosed("product", column(intact), sums, reason=GUARD)]
            )
        rows, fields = iter(_rows(layout, x)), []
        for bounds, limbs in zip(layout.ranges, layout.limbs, strict=True):
            values = constant(0 if bounds.wraps else bounds.low, (len(group), layout.count))
            for limb in limbs:
                values = int_arithmetic.add(
                    values, int_arithmetic.multiply(next(rows), limb.weight)
                )
            fields.append(wrapping(values.reshape((values.size,))))
        return _Group(self.name, places, group, fields, faults)

    def _shares(self, group: Sequence[Contribution], size: int, party: str) -> Ints:
        graph = current()

        def encoder(_given: object) -> _engine.Integers:
            bits = graph.field_bits
            assert bits
            return b"".join(shares_in(each.parts[party], size, bits) for each in group), bits // 64

        return elements.supplied(self.name, party, (len(group), size + 2), encoder)


def _checked(groups: Sequence[_Group]) -> list[_Group]:
    """The same groups, with fields that exist only once every contribution has passed."""
    fields = [field for group in groups for field in group.fields]
    passed = elements.unless_zero(
        concatenate([group.faults.reshape((group.faults.size,)) for group in groups], 0),
        concatenate(fields, 0),
        lambda failed: _verdict(groups, failed),
        GUARD,
    )
    ends = accumulate((field.size for field in fields), initial=0)
    parts = (passed.along(0, range(start, end)) for start, end in pairwise(ends))
    return [group._replace(fields=[next(parts) for _ in group.fields]) for group in groups]


def _verdict(groups: Sequence[_Group], failed: Sequence[int]) -> BadSubmissions:
    lines, reasons = [], dict[str, dict[bytes, str]]()
    for name, each, reason in _problems(groups, failed):
        lines.append(f"the input {name}: {legible(each.name)} {reason}")
        reasons.setdefault(name, {})[each.digest] = reason
    verdict = BadSubmissions(one_to_a_line(lines))
    verdict.reasons = reasons
    return verdict


def _problems(
    groups: Sequence[_Group], failed: Sequence[int]
) -> Iterator[tuple[str, Contribution, str]]:
    flags = np.zeros(sum(group.faults.size for group in groups), bool)
    flags[list(failed)] = True
    for group in groups:
        own, flags = np.split(flags, [group.faults.size])
        own = own.reshape(group.faults.shape)
        for row in np.flatnonzero(own.any(axis=1)).tolist():
            altered = "was altered by a party, or is not what `submit` makes"
            reason = altered if own[row, 0] else "is outside the declared range"
            yield group.input, group.contributions[row], reason


def _rows(layout: Layout, x: Ints) -> list[Ints]:
    count = layout.count
    return [last(x, range(row * count, (row + 1) * count)) for row in range(len(layout.rows))]


def _table_sums(layout: Layout, x: Ints) -> Ints:
    """Σ 1/(ξ - limb) - Σ count/(ξ - entry) for each contributor and table: LogUp."""
    xi, sums = elements.random(()), []
    rows, start = _rows(layout, x), len(layout.rows) * layout.count
    for largest in layout.tables:
        pairs = zip(rows, layout.rows, strict=True)
        limbs = joined([row for row, limb in pairs if limb.largest == largest])
        counts = last(x, range(start, start := start + largest + 1))
        poles = int_arithmetic.subtract(xi, residues(range(largest + 1)))
        # This opens ξ. Every party's shares of the limbs and counts were fixed as they came in.
        weights = elements.disclosed("inverse_product", column(poles), reason=MASKED)
        shape = (1, largest + 1, 1)
        opened = emit("reveal", [weights.node()], shape, WHOLE_FIELD, reason=MASKED, public=True)
        entries = int_arithmetic.matmul(counts.reshape((1, *counts.shape)), opened)
        inverses = elements.inverse(int_arithmetic.subtract(xi, limbs), MASKED)
        sums.append(
            column(int_arithmetic.subtract(total(inverses), entries.reshape(counts.shape[:1])))
        )
    return joined(sums)
