"""A party's own policy, and the smallest groups that it and its peers ask for."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from cotally.errors import PeerError
from cotally.options import Options
from cotally.party import budgets
from cotally.party.job import Job
from cotally.policy import file
from cotally.study.declaration import Declaration, Slot
from cotally.study.min_groups import MinGroup, Unsafe
from cotally.text import listed

_STAND_IN_ROWS = 1000


class Enforcer:
    """With no policy in the folder, it refuses nothing of its own."""

    def __init__(self, folder: Path, party: str, declaration: Declaration) -> None:
        self.policy, self._party = file.load(folder), party
        self._inputs = declaration.inputs
        self._paid: object = None
        self.min_groups: Mapping[Slot, MinGroup] = {}
        if self.policy:
            from cotally.policy import enforcement  # Late, to keep start-up short.

            enforcement.check_declarations(self.policy, declaration, party)
            self.min_groups = enforcement.min_groups_of(self.policy, declaration, party)

    def with_min_groups(
        self, declaration: Declaration, announced: Mapping[Slot, MinGroup]
    ) -> Declaration:
        """This party's own come from its file, whatever it has been told."""
        theirs = {slot: x for slot, x in announced.items() if slot.owner != self._party}
        return replace(declaration, min_groups={**theirs, **self.min_groups})

    @contextmanager
    def naming_owners(self) -> Iterator[None]:
        """For compiling, which fails if the program cannot keep some owner's smallest group."""
        try:
            yield
        except Unsafe as unsafe:
            if self.policy and self._party in unsafe.owners:
                raise self.policy.refusal(unsafe.input, "min_group", str(unsafe)) from None
            raise PeerError(
                f"the {file.NAME} of {listed(unsafe.owners)} refuses this program, by the rule "
                f"inputs.{unsafe.input}.min_group: {unsafe}"
            ) from None

    def check(self, job: Job) -> None:
        if self.policy:
            from cotally.policy import enforcement

            enforcement.check_compiled(self.policy, job.declaration, self._party, job.compiled)
            if job.compiled.privacy.inputs != self._paid:
                budgets.check(self.policy, self._party, job)

    def spend(self, job: Job) -> None:
        """A second attempt at a run is free, unless the first may have opened something."""
        compiled = job.compiled
        if compiled.privacy.inputs != self._paid:
            budgets.spend(self.policy, self._party, job)
        self._paid = None if compiled.checks or compiled.disclosures else compiled.privacy.inputs

    def remarks(self) -> list[str]:
        if not self.policy:
            return []
        both = [name for name, x in self.policy.inputs.items() if x.min_group and x.epsilon]
        return [f"The program keeps the rules of {self.policy.path}."] + [
            f"For {name}, noise takes the place of min_group: small cells are noisy, not missing."
            for name in both
            if name in self._inputs
        ]

    def facts(self) -> dict[str, object]:
        """For the record of the run."""
        return {"policy": self.policy.digest} if self.policy else {}


def check_study(folder: Path, party: str, declaration: Declaration, options: Options) -> None:
    """Refuses early, at sizes that stand in for the real ones. A run checks again, with those."""
    enforcer = Enforcer(folder, party, declaration)
    if enforcer.policy:
        rows = {x: declaration.sizes.get(x, _STAND_IN_ROWS) for x in declaration.sized_slots()}
        with enforcer.naming_owners():
            enforcer.check(Job(enforcer.with_min_groups(declaration, {}), rows, options))
