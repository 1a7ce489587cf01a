"""What a program's noise guarantees, as the plan and the owners' budgets need it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from cotally.study.locations import Location


class Loss(NamedTuple):
    """Of one input's privacy, between data with and without one row, or one key of `per`."""

    epsilon: Fraction | None  # None if the noise guarantees nothing, because of the `escape`.
    delta: float = 0.0
    per: str | None = None
    escape: str = ""


class Scale(NamedTuple):
    """For the cells of one column, in its own unit."""

    column: Hashable
    sensitivity: Fraction
    scale: Fraction
    step: Fraction  # The noise is a multiple of this.


@dataclass(frozen=True, eq=False)
class Release:
    """One call of `mpc.noisy`."""

    location: Location
    epsilon: Fraction
    scales: Sequence[Scale]
    losses: Mapping[str, Loss]


class Privacy(NamedTuple):
    releases: Sequence[Release]  # Those that run.
    inputs: Mapping[str, Loss]  # For every input, over the whole run.

    def epsilons(self) -> dict[str, float | None]:
        losses = self.inputs.items()
        return {name: None if x.epsilon is None else float(x.epsilon) for name, x in losses}
