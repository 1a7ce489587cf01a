"""Holds a run to the history of submissions, together with the peers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from cotally import _engine
from cotally.lower.submissions.circuits import BadSubmissions
from cotally.party.exchange import Exchange
from cotally.party.history import History, Use, refusal
from cotally.party.job import Job
from cotally.party.observer import Observer
from cotally.text import listed


class Reuse:
    def __init__(
        self,
        history: History,
        job: Job,
        exchange: Exchange,
        again: bool,
        failed: Mapping[str, Sequence[bytes]],
    ) -> None:
        """Refuses if any party's history objects, unless all have given --again."""
        declaration, options = job.declaration, job.options
        names = filter(declaration.is_submitted, declaration.inputs)
        self._history, self._exchange = history, exchange
        self._use = Use.of(
            declaration.name,
            {name: job.sources[name].contributions for name in names},
            f"{_engine.VERSION} {options.security} {options.nonlinear}",
            job.compiled.code.digest,
            failed,
        )
        objection, self._repeats = history.examine(self._use)
        lacking = [name for name, given in exchange.values(again).items() if given is not True]
        told = exchange.lines([objection] if objection else [])
        theirs = (f"at {name}, {lines[0]}" for name, lines in told.items() if lines)
        self._objection, self._again = objection or next(theirs, ""), not lacking
        if self._objection and lacking:
            raise refusal(self._objection, listed(lacking) if again else "")

    def remark(self) -> str:
        """For the person who approves."""
        if self._objection:
            return (
                f"Warning: {self._objection}.\nEvery party has given --again. The difference "
                "between two results can give a contributor away."
            )
        return f"These submissions were also used in {self._repeats}." if self._repeats else ""

    def record(self, observer: Observer) -> None:
        """Waits until all have approved, so that a run which one declines leaves no entry."""
        self._exchange.values("approved", observer.waiting("to approve"))
        self._entry = self._history.add(self._use, self._again)

    @contextmanager
    def running(self) -> Iterator[None]:
        """After any other failure, a peer may have read the outputs."""
        try:
            yield
        except BadSubmissions:
            self._history.forget(self._entry)
            raise
