"""How a value stands to the rows of the inputs."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from cotally.study.locations import Location


class Cause(NamedTuple):
    what: str
    location: Location | None


@dataclass(frozen=True)
class Exposure:
    """An input that is in neither mapping has been aggregated, or is not used."""

    # The axis, counted from the end, along which the value has an element for each row.
    axes: Mapping[str, int] = field(default_factory=dict)
    # Where some rows have been told from the rest. No later sum makes an aggregate of that.
    singled: Mapping[str, Cause] = field(default_factory=dict)
    # More of that, which holds for some columns of a table only.
    by_column: Mapping[Hashable, Mapping[str, Cause]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.axes or self.singled or self.by_column)

    def using(self, columns: Iterable[Hashable] | None = None) -> Exposure:
        """Once those columns, or all, have had an effect on the whole."""
        names = self.by_column if columns is None else columns
        singled = {k: x for name in names for k, x in self.by_column.get(name, {}).items()}
        rest = {} if columns is None else self.by_column
        return Exposure(self.axes, {**singled, **self.singled}, rest)

    def selecting(self, columns: Iterable[Hashable]) -> Exposure:
        kept = {name: self.by_column[name] for name in columns if name in self.by_column}
        return Exposure(self.axes, self.singled, kept)

    def along(self, axis: int) -> Exposure:
        return Exposure(dict.fromkeys(self.axes, axis), self.singled, self.by_column)

    def aggregated(self) -> Exposure:
        return Exposure({}, self.using().singled)

    def singling(self, cause: Cause) -> Exposure:
        return Exposure({}, {**dict.fromkeys(self.axes, cause), **self.using().singled})


def joined(parts: Iterable[Exposure]) -> Exposure:
    """Of two axes for one input, the first is kept."""
    axes: dict[str, int] = {}
    singled: dict[str, Cause] = {}
    for part in map(Exposure.using, parts):
        axes, singled = {**part.axes, **axes}, {**part.singled, **singled}
    return Exposure(axes, singled)
