"""The record of a run whose parties are all on this machine."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from cotally.study.declaration import Declaration


@contextmanager
def local_record(
    declaration: Declaration, facts: Mapping[str, object], state: Path | None, command: str = "run"
) -> Iterator[Callable[[Mapping[str, object]], None]]:
    """Records a run of all parties on this machine, if it has a state. Gives `Record.approve`."""
    if state is None:
        yield lambda _: None
        return
    from cotally.party.records import Record  # Late, to keep start-up short.

    with Record(command, declaration, {name: state / name for name in declaration.parties}) as run:
        run.approve(facts)
        yield run.approve
