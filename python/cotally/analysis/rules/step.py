"""One step, with what is known of its operands."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cotally.analysis.exposure import Cause, Exposure, joined
from cotally.analysis.rules import operations
from cotally.analysis.uses import Function, Secret, Use, secrets_in
from cotally.study.forms import Form
from cotally.study.locations import Location
from cotally.study.steps import Reference

POSITION = "picks or weighs rows by their position"
IDENTIFIER = "picks rows by an identifier"
ORDER = "takes a smallest, largest or middle value"
PAIRS = "sets each row against each other"
NEIGHBOURS = "sets rows against those before or after them"
UNKNOWN = "takes a step that is not known to aggregate"


@dataclass(frozen=True)
class Step:
    use: Use
    exposures: Mapping[Reference, Exposure]
    location: Location | None
    as_given: Container[Reference]  # Columns and arrays whose cells are still an input's own.

    def of(self, x: object) -> Exposure:
        if isinstance(x, Secret):
            return self.exposures[x.reference]
        return joined(self.exposures[each.reference] for each in secrets_in(x))

    @property
    def first(self) -> Any:
        return self.use.operands[0]

    @property
    def all(self) -> Exposure:
        return self.of(self.use.operands)

    def cause(self, what: str) -> Cause:
        return Cause(what, self.location)

    def singling(self, what: str) -> Exposure:
        return self.all.singling(self.cause(what))

    def lengths(self, x: object) -> Iterator[tuple[str, int, int]]:
        """Each input that has rows in it, with their axis and their number."""
        for secret in secrets_in(x):
            for name, axis in self.of(secret).axes.items():
                yield name, axis, secret.form.shape[axis] if secret.form.shape else 0

    def has_pattern(self, operands: Sequence[Any]) -> bool:
        """Whether one of them varies from row to row, and yet holds no input's rows."""
        counts = {count for _, _, count in self.lengths(self.use.operands)}
        return any(self._varies(each, counts) for each in operands)

    def _varies(self, x: Any, counts: set[int]) -> bool:
        if isinstance(x, Secret):
            rows = self.of(x).axes.values()
            free = (
                n for axis, n in enumerate(x.form.shape, -len(x.form.shape)) if axis not in rows
            )
            return not rows and not counts.isdisjoint(free)
        if isinstance(x, Function | Mapping) or any(secrets_in(x)):
            parts = (
                x.values() if isinstance(x, Mapping) else x.gives if isinstance(x, Function) else x
            )
            are_cells = not isinstance(x, Function | Mapping) and len(x) in counts
            are_cells = are_cells and not all(self.of(each).axes for each in parts)
            return are_cells or any(self._varies(each, counts) for each in parts)
        if hasattr(x, "iloc") and x.index.dtype.kind in "iuf" and len(x) not in counts:
            return True  # It is lined up by the rows' numbers.
        cells = np.asarray(x, object if isinstance(x, list | tuple) else None)
        return any(
            n in counts and (cells != cells.take([0], axis)).any()
            for axis, n in enumerate(cells.shape)
        )

    def placed(self, result: Form, operands: object, otherwise: str | None) -> Exposure:
        """Finds each input's rows in the result by their number. With None, they may be gone."""
        found = self.of(operands)
        axes: dict[str, int] = {}
        singled = dict(found.singled)
        for name, axis, count in self.lengths(operands):
            fitting = [at for at, n in enumerate(result.shape, -len(result.shape)) if n == count]
            if result.kind in ("series", "frame", "groups") and count == result.shape[0]:
                fitting = fitting[:1]
            elif len(fitting) > 1 and self.use.name in operations.ALIGNED:
                fitting = [axis]
            if len(fitting) == 1 and axes.setdefault(name, fitting[0]) == fitting[0]:
                continue
            if what := (PAIRS if fitting else otherwise):
                singled.setdefault(name, self.cause(what))
        return Exposure(axes, singled)
