"""What a run gives back."""

from collections.abc import Iterator, Mapping
from typing import Any, TypedDict

from cotally.text import legible_lines


class Stats(TypedDict):
    protocol: str
    nonlinear: str
    field_bits: int
    seconds: float
    online_seconds: float
    preprocessing_rounds: int
    online_rounds: int
    bytes_sent: int
    peak_mb: float


class Result(Mapping[str, Any]):
    """The public outputs by name.

    `private[party][name]` holds the outputs that one party alone learns, and `stats` what the run
    cost. `contributors[name]` names those who submitted to an input, in the program's order, and
    `receipts[name]` has the numbers of their files. `left_out[name]` says which did not count.
    """

    def __init__(
        self,
        outputs: dict[str, Any],
        private: dict[str, dict[str, Any]],
        stats: Stats,
        contributors: dict[str, list[str]] | None = None,
        receipts: dict[str, list[str]] | None = None,
        left_out: dict[str, list[str]] | None = None,
    ) -> None:
        self._outputs = outputs
        self.private = private
        self.stats = stats
        self.contributors = contributors or {}
        self.receipts = receipts or {}
        self.left_out = left_out or {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._outputs:
            for party, outputs in self.private.items():
                if name in outputs:
                    raise KeyError(f"{name} is private: it is in .private[{party!r}][{name!r}]")
        return self._outputs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._outputs)

    def __len__(self) -> int:
        return len(self._outputs)

    def __repr__(self) -> str:
        private = f", private={self.private!r}" if self.private else ""
        return legible_lines(f"Result({self._outputs!r}{private})")

    def _repr_html_(self) -> str:
        from cotally.party import notebooks  # Late, to keep start-up short.

        outputs = list(self._outputs.items())
        for party, own in self.private.items():
            outputs += [(f"{name} (only {party} learns it)", x) for name, x in own.items()]
        parts = [notebooks.heading(title) + notebooks.shown(x) for title, x in outputs]
        return notebooks.page(parts or [notebooks.verbatim("There is no output to show.")])
