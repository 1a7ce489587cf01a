"""Where a service finds this party's data."""

from pathlib import Path

from cotally.errors import ProgramError
from cotally.policy import file as policies
from cotally.study.declaration import Declaration, Slot


def sources_for(study: Declaration, folder: Path, party: str) -> dict[Slot, str]:
    return {slot: source_of(folder, slot.name) for slot in study.slots(party)}


def source_of(folder: Path, name: str) -> str:
    """The policy is read anew, so an edit needs no restart."""
    policy = policies.load(folder)
    rule = policy.inputs.get(name) if policy else None
    if rule is None or rule.source is None:
        raise ProgramError(
            f"the service has no data for the input {name}: give it a source under "
            f"[inputs.{name}] in {folder / 'policy.toml'}"
        )
    return rule.source
