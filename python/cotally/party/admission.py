"""Whose submissions a party counts, and how many it wants."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path

from cotally import _engine
from cotally.errors import InputError
from cotally.lower.submissions.files import Contribution
from cotally.party.invitations import Invitations

# Of two contributors, each could work out the other's value from their total.
LEAST_CONTRIBUTORS = 3
_LITTER = ("thumbs.db", "desktop.ini")


class Verdict(IntEnum):
    """What one party says of one submission."""

    COUNTS = 0
    ANONYMOUS = 1  # It counts, but this party cannot tell whose it is.
    REPLACED = 2
    TIED = 3
    LACKING = 4
    UNREADABLE = 5
    UNINVITED = 6
    UNSIGNED = 7
    FAILED = 8

    @property
    def is_against(self) -> bool:
        return self > Verdict.ANONYMOUS

    def reason(self, party: str) -> str:
        return {
            Verdict.REPLACED: "is replaced by a later one from the same contributor",
            Verdict.TIED: "has the same contributor as another, and neither is the later",
            Verdict.LACKING: f"is missing or different at {party}",
            Verdict.UNREADABLE: f"cannot be opened by {party}",
            Verdict.UNINVITED: f"has no valid invitation code from {party}",
            Verdict.UNSIGNED: "is not signed by anyone on the roster",
            Verdict.FAILED: "failed the checks of an earlier run",
        }[self]


class Unwelcome(InputError):
    def __init__(self, name: str, verdict: Verdict, party: str = "") -> None:
        super().__init__(f"{name} {verdict.reason(party)}")
        self.verdict = verdict


@dataclass(frozen=True)
class Admission:
    roster: Mapping[bytes, str] | None = None  # Names by signing key.
    least: int | None = None
    invitations: Mapping[str, Invitations] = field(default_factory=dict)  # Of the parties here.

    @staticmethod
    def of(
        roster: Sequence[Path], least: int | None, invitations: Mapping[str, Invitations]
    ) -> Admission:
        """Each path is a card, or a folder of them."""
        paths = [each for path in roster for each in (files_in(path) if path.is_dir() else [path])]
        names = {card.signing_key: card.name for card in map(_engine.Card.load, paths)}
        return Admission(names if roster else None, least, invitations)

    @property
    def invited(self) -> int:
        return max((len(each.secrets) for each in self.invitations.values()), default=0)

    @property
    def knows_contributors(self) -> bool:
        """Otherwise it cannot tell a true submission from one that a peer has invented."""
        return self.roster is not None or any(x.are_required for x in self.invitations.values())

    def admit(self, each: Contribution) -> Contribution:
        """Gives it with its contributor's name, or raises `Unwelcome`."""
        for party, invitations in self.invitations.items():
            # A code where none is known shows that this party has lost its invitations.
            if invitations.are_required or party in each.codes:
                if (name := invitations.name_of(each.codes.get(party))) is None:
                    raise Unwelcome(each.name, Verdict.UNINVITED, party)
                each = replace(each, invited=each.invited or name)
        if self.roster is None:
            return each
        if each.signer is None or each.signer not in self.roster:
            raise Unwelcome(each.name, Verdict.UNSIGNED)
        return replace(each, signed_by=self.roster[each.signer])

    def minimum(self, good: int, has_fetched: bool) -> int:
        """A peer can withhold a submission or speak against it, so the default limits how many.

        `good` is the number that this party alone would count.
        """
        listed = len(self.roster or ()) if has_fetched else 0
        expected = max(good, self.invited or listed)
        return self.least or max(LEAST_CONTRIBUTORS, (expected + 1) // 2)


def superseded(contributions: Iterable[Contribution]) -> dict[bytes, Verdict]:
    """By digest, all but the latest of each invitation and of each signer."""
    groups: dict[object, list[Contribution]] = {}
    for each in contributions:
        for key in filter(None, (each.invited, each.signer)):
            groups.setdefault(key, []).append(each)
    found = {}
    for group in groups.values():
        latest = max(each.time for each in group)
        is_tied = len({each.id for each in group if each.time == latest}) > 1
        for each in group:
            if each.time < latest or is_tied:
                found[each.digest] = Verdict.REPLACED if each.time < latest else Verdict.TIED
    return found


def files_in(folder: Path) -> list[Path]:
    """By name, without what file managers leave behind."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"cannot read the folder {folder}: {error.strerror}") from None
    return [path for path in paths if path.name[0] != "." and path.name.lower() not in _LITTER]
