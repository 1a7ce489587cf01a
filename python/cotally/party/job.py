"""A program compiled for given sizes and options: the way into the engine and back."""

from __future__ import annotations

import functools
import math
import resource
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import NDArray

from cotally import _engine
from cotally.errors import ProgramError
from cotally.io.aligned_keys import taken
from cotally.io.inputs import Rows
from cotally.lower.compiler import Source, compile_program
from cotally.lower.core.margins import Margins
from cotally.lower.traced.compiled import Compiled
from cotally.options import Options
from cotally.party import sources
from cotally.party.alignment import Alignment, Common, own_keys
from cotally.party.footprint import check_all_parties, require_memory
from cotally.party.levels import compile_to_level
from cotally.party.local_records import local_record
from cotally.party.result import Result, Stats
from cotally.study.declaration import KEYRING, NOBODY, Declaration, Slot
from cotally.types import Sealed, Table

if TYPE_CHECKING:
    from cotally.analysis.rows import SingleRows

Arrays: TypeAlias = Mapping[Slot, NDArray[Any] | Rows | Source]

_SMALLEST_SHARE_BYTES = 16
# Even for a plan, tracing holds each element of a sealed file as several Python integers.
_TRACED_ELEMENT_BYTES = 250


def rows_of(declaration: Declaration, arrays: Arrays) -> dict[Slot, int]:
    return {slot: len(array) for slot, array in arrays.items() if declaration.has_rows(slot.name)}


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return round(peak * (1 if sys.platform == "darwin" else 1024) / 1e6, 1)


def _count_values(declaration: Declaration, rows: Mapping[Slot, int]) -> int:
    """At least so many are input. A table counts as one column, since others may go unused."""
    count = 0
    for slot in declaration.slots():
        declared = declaration.inputs[slot.name]
        shape = (declared.type.max_rows,) if isinstance(declared.type, Table) else declared.shape
        count += math.prod(rows.get(slot, 0) if size is None else size for size in shape)
    return count


class Job:
    def __init__(
        self,
        declaration: Declaration,
        rows: Mapping[Slot, int],
        options: Options,
        arrays: Arrays | None = None,
        common: Common | None = None,
        least_field: int = 64,
    ) -> None:
        """What is sealed or submitted comes from `arrays`. Without that, the job is only a plan.

        Until `common` is known, aligned tables count as having all the rows of the smaller.
        """
        declaration.check_fixed_sizes(rows)
        if arrays is not None:
            # Before tracing, whose own time and memory can grow with the sizes.
            least = _count_values(declaration, rows) * _SMALLEST_SHARE_BYTES
            require_memory(least, "the program's inputs take at least")
        self.declaration = declaration
        self.rows = rows
        self.options = options
        self.alignment = Alignment(declaration, rows, options) if declaration.align else None
        self.common, self._least_field = common, least_field
        self.sources: dict[str, Any] = {
            slot.name: arrays[slot]
            if arrays and slot in arrays
            else sources.stand_in(declaration, slot.name, rows.get(slot, 0))
            for slot in declaration.slots(NOBODY)
        }
        for name, source in self.sources.items():
            if isinstance(declaration.inputs[name], Sealed):
                traced = source.file.header.elements * _TRACED_ELEMENT_BYTES
                require_memory(traced, f"the program's sealed input {name} takes")
        self.compiled, self.levels = compile_to_level(self._compile, options)

    def _compile(self, margins: Margins) -> Compiled:
        rows, alignment = dict(self.rows), self.alignment
        if alignment:
            size = self.common.size if self.common else alignment.most_common
            rows |= dict.fromkeys(alignment.sizes, size)
        lower = functools.partial(
            compile_program,
            self.declaration,
            security=self.options.security,
            rows={(slot.name, slot.owner): count for slot, count in rows.items()},
            sources=self.sources,
            nonlinear=self.options.nonlinear,
            margins=margins._replace(least_field=max(margins.least_field, self._least_field)),
        )
        compiled = lower()
        if self.declaration.min_groups:
            from cotally.policy.min_group import with_suppression

            compiled = with_suppression(self.declaration, compiled, lower)
        aligned_keys = alignment.hashed_keys if alignment else 0
        return replace(compiled, hashed_keys=compiled.hashed_keys + aligned_keys)

    def on_common_rows(self, common: Common, arrays: Arrays) -> tuple[Job, Arrays]:
        """It keeps this job's field, so that material which was prepared for this job serves it."""
        cut = {
            slot: taken(each, common.rows[slot])
            for slot, each in arrays.items()
            if slot in common.rows and isinstance(each, Rows)
        }
        arrays, field = {**arrays, **cut}, self.compiled.field_bits
        return Job(self.declaration, self.rows, self.options, arrays, common, field), arrays

    def priced(self, estimate: _engine.Estimate) -> _engine.Estimate:
        """The engine's estimate for the code, and with it that of any alignment."""
        return self.alignment.added_to(estimate) if self.alignment else estimate

    @functools.cached_property
    def single_rows(self) -> SingleRows:
        from cotally.analysis.rows import single_rows

        found, shown = single_rows(self.compiled.trace), {}
        for reveal in self.compiled.reveals:
            used = set() if reveal.kind == "sealed" else {each.input for each in reveal.origins}
            shown[reveal.name] = {
                k: x for k, x in found.outputs.get(reveal.name, {}).items() if k in used
            }
        return found._replace(outputs=shown)

    @property
    def seals(self) -> bool:
        return any(reveal.kind == "sealed" for reveal in self.compiled.reveals)

    @property
    def sizes(self) -> dict[str, dict[str, int]]:
        """The row counts that everyone learns, by input and owner."""
        sizes: dict[str, dict[str, int]] = {}
        for slot in self.declaration.sized_slots():
            sizes.setdefault(slot.name, {})[slot.owner] = self.rows[slot]
        return sizes

    @property
    def min_groups(self) -> dict[str, dict[str, int]]:
        """The smallest groups that owners have asked for, by input and owner."""
        found: dict[str, dict[str, int]] = {}
        for slot in filter(self.declaration.min_groups.__contains__, self.declaration.slots()):
            found.setdefault(slot.name, {})[slot.owner] = self.declaration.min_groups[slot].rows
        return found

    @property
    def contributors(self) -> dict[str, list[str]]:
        return {
            name: [each.contributor or each.name for each in source.contributions]
            for name, source in self.sources.items()
            if self.declaration.is_submitted(name)
        }

    @property
    def selection(self) -> dict[str, dict[str, list[str]]]:
        """The `receipts` of the submissions and those `left_out`, by input, where there are any."""
        sources = [x for name, x in self.sources.items() if self.declaration.is_submitted(name)]
        found = {
            "receipts": {x.name: receipts for x in sources if (receipts := x.receipts)},
            "left_out": {x.name: [*x.left_out] for x in sources if x.left_out},
        }
        return {key: by_input for key, by_input in found.items() if by_input}

    def facts(self) -> dict[str, object]:
        """For the record of its run."""
        reveals = [
            {"name": each.name, "to": each.to, "kind": each.kind, "shape": each.shape}
            for each in self.compiled.reveals
        ]
        facts: dict[str, object] = {
            "reveals": reveals,
            "sizes": self.sizes,
            "contributors": self.contributors,
            **self.selection,
        }
        facts |= {"min_groups": self.min_groups} if self.min_groups else {}
        if self.compiled.privacy.releases:
            facts["privacy"] = self.compiled.privacy.epsilons()
        return {**facts, **({"align": self.alignment.facts(self.common)} if self.alignment else {})}

    def require_state(self) -> None:
        if self.seals and self.options.state is None:
            raise ProgramError(
                "mpc.seal needs a state, a folder that keeps the parties' keys: without it "
                "the sealed data could never be read"
            )

    def check_largest_array(self) -> None:
        """Quick, whereas an estimate takes the longer the larger the job."""
        require_memory(self.compiled.code.largest_bytes, "the program's largest array takes")

    def check_local_run(self) -> None:
        """Refuses what all parties cannot do together on this machine."""
        self.require_state()
        self.check_largest_array()
        parties = len(self.declaration.parties)
        estimate = self.compiled.code.estimate(self.options.for_engine(parties))
        check_all_parties(self, self.priced(estimate))

    def simulate(self, arrays: Arrays) -> Result:
        if self.alignment and not self.common:
            common = self.alignment.in_the_clear(own_keys(self.declaration, arrays))
            job, arrays = self.on_common_rows(common, arrays)
            return job.simulate(arrays)
        self.check_largest_array()
        started = time.perf_counter()
        with self._naming_failed_checks():
            outputs = self.compiled.code.simulate(self._packed(arrays), self.options.for_engine(1))
        seconds = time.perf_counter() - started
        plainest = "tinyot" if self.compiled.needs_bits else "field"
        outcome: _engine.Outcome = {
            "outputs": list(outputs),
            "protocol": "clear",
            "nonlinear": plainest if self.options.nonlinear == "auto" else self.options.nonlinear,
            "seconds": seconds,
            "online_seconds": seconds,
            "preprocessing_rounds": 0,
            "online_rounds": 0,
            "online_bytes": 0,
            "bytes_sent": 0,
        }
        return self.result([outcome], peak_megabytes())

    def run_in_memory(self, arrays: Arrays) -> Result:
        self.check_local_run()
        options, state = self.options.for_engine(len(self.declaration.parties)), self.options.state
        job, keys = self, own_keys(self.declaration, arrays)
        with local_record(self.declaration, self.facts(), state) as record:
            if self.alignment:
                job, arrays = self.on_common_rows(self.alignment.in_memory(keys), arrays)
                record(job.facts())
            with job._naming_failed_checks():
                outcomes = job.compiled.code.run_in_memory(job._packed(arrays), options, state)
        return job.result(outcomes, peak_megabytes())

    def run_party(
        self,
        party: str,
        session: _engine.Session,
        arrays: Arrays,
        folder: Path | None,
        on_progress: _engine.OnProgress | None = None,
        on_waiting: _engine.OnWaiting | None = None,
    ) -> _engine.Outcome:
        inputs = self._packed(arrays, party, folder)
        with self._naming_failed_checks():
            return session.run(self.compiled.code, inputs, on_progress, on_waiting)

    def result(
        self, outcomes: Sequence[_engine.Outcome], peak_mb: float, party: str | None = None
    ) -> Result:
        """Joins the parties' outcomes, or gives what one party sees."""
        learnt = zip(*(outcome["outputs"] for outcome in outcomes), strict=True)
        values = self.compiled.decode([next(filter(None, copies), None) for copies in learnt])
        public: dict[str, Any] = {}
        private: dict[str, dict[str, Any]] = {}
        for reveal in self.compiled.reveals:
            if not reveal.private:
                public[reveal.name] = values[reveal.name]
                continue
            for learner in reveal.to:
                if party in (None, learner):
                    private.setdefault(learner, {})[reveal.name] = values[reveal.name]
        seconds, sent = (self.common.seconds, self.common.bytes_sent) if self.common else (0, ())
        totals = zip_longest((outcome["bytes_sent"] for outcome in outcomes), sent, fillvalue=0)
        stats = Stats(
            protocol=outcomes[0]["protocol"],
            nonlinear=outcomes[0]["nonlinear"],
            field_bits=self.compiled.field_bits,
            seconds=seconds + max(outcome["seconds"] for outcome in outcomes),
            online_seconds=max(outcome["online_seconds"] for outcome in outcomes),
            preprocessing_rounds=max(outcome["preprocessing_rounds"] for outcome in outcomes),
            online_rounds=max(outcome["online_rounds"] for outcome in outcomes),
            bytes_sent=max(map(sum, totals)),
            peak_mb=peak_mb,
        )
        return Result(public, private, stats, self.contributors, **self.selection)

    def _packed(
        self, arrays: Arrays, party: str | None = None, folder: Path | None = None
    ) -> list[_engine.Integers]:
        """One party's inputs, with its folder; or all, with the folders in the state."""

        def given(name: str, owner: str) -> object:
            if name != KEYRING:
                return arrays[Slot(name, NOBODY if name in self.sources else owner)]
            from cotally.lower.sealing.keys import Keyring

            state = self.options.state
            return Keyring(owner, folder or (state and state / owner))

        return self.compiled.encode(given, party)

    @contextmanager
    def _naming_failed_checks(self) -> Iterator[None]:
        try:
            yield
        except _engine.RequirementFailed as failed:
            raise self.compiled.failure(*failed.args) from None
