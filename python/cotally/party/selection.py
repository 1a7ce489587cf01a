"""The parties agree which submissions to one input count: those against which none speaks.

A peer's word cannot be tested, so each party names all that is left out, and keeps its own minimum.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from cotally.lower.submissions.files import Contribution
from cotally.party import fetching
from cotally.party.admission import LEAST_CONTRIBUTORS, Verdict, superseded
from cotally.party.exchange import Exchange, unreadable
from cotally.party.inbox import Inbox, without_repeats
from cotally.text import counted


class Selection:
    def __init__(
        self, exchange: Exchange, inbox: Inbox, own: str, has_failed: Callable[[bytes], bool]
    ) -> None:
        """`has_failed` says by its digest whether an earlier run's checks have refused one."""
        self._inbox, self._own, self._name = inbox, own, inbox.form.name
        offers = fetching.swap_offers(exchange, inbox)
        fetching.fetch(exchange, inbox, offers, own)
        replaced = superseded(inbox.held.values())
        mine = [
            Verdict.FAILED if has_failed(x) else replaced.get(x) or self._verdict(x) for x in offers
        ]
        self.left_out = self._swap_problems(exchange)
        self.failed = [x for x, why in zip(offers, mine, strict=True) if why == Verdict.FAILED]
        self._lacks = Verdict.LACKING in mine
        votes = exchange.whole(bytes(mine), dict.fromkeys(exchange.parties, len(offers)))
        good, agreed = set[str](), []
        for at, digest in enumerate(offers):
            verdicts = {party: _parsed(party, told[at]) for party, told in votes.items()}
            if not mine[at].is_against and inbox.held[digest].rows != 0:
                good.add(inbox.held[digest].id)
            if not any(each.is_against for each in verdicts.values()):
                agreed.append(inbox.held[digest])
            elif mine[at] != Verdict.REPLACED or Verdict.COUNTS in verdicts.values():
                self.left_out.append(f"{inbox.label(digest)} {self._reason(verdicts)}")
        self.counted = without_repeats(agreed, self.left_out)
        self._least = inbox.admission.minimum(len(good), bool(inbox.fetched))

    def leave_out(self, reasons: Mapping[bytes, str]) -> None:
        """Those that have failed the checks inside the computation, by digest."""
        self.failed += reasons
        self.left_out += [f"{self._inbox.label(x)} {reason}" for x, reason in reasons.items()]
        self.counted = [each for each in self.counted if each.digest not in reasons]

    def shortage(self) -> str | None:
        # Every party sees that a file has no rows, so it hides nobody.
        count = sum(each.rows != 0 for each in self.counted)
        if count >= self._least:
            return None
        have = counted(count, "submission") + (" with rows" if count < len(self.counted) else "")
        is_half = not self._inbox.admission.least and self._least > LEAST_CONTRIBUTORS
        problem = (
            f"the input {self._name} has {have}, and needs {self._least:,}"
            f"{', half of those expected,' * is_half} so that no contributor stands out (`party` "
            "takes that number from --least)"
        )
        if self._lacks and not self._inbox.admission.knows_contributors:
            problem += (
                f". {self._own} fetches none from a peer, since it has neither invited anyone nor "
                "given --roster: copy the files into its folder if it trusts their source"
            )
        return problem

    def order(self, exchange: Exchange, wish: Sequence[Contribution]) -> None:
        """Puts them in the order that the first party wishes."""
        by_digest, first = {each.digest: each for each in self.counted}, exchange.parties[0]
        mine = b"".join(each.digest for each in wish) if first == self._own else b""
        size = len(by_digest) * fetching.DIGEST_BYTES
        lengths = {party: size * (party == first) for party in exchange.parties}
        digests = fetching.digests_in(exchange.whole(mine, lengths)[first])
        if {*digests} != by_digest.keys():
            raise unreadable(first)
        self.counted = [by_digest[digest] for digest in digests]

    def describe(self) -> str:
        admission, fetched = self._inbox.admission, self._inbox.fetched
        text = f"The input {self._name} has {counted(len(self.counted), 'submission')}"
        if count := sum(each.digest in fetched for each in self.counted):
            text += f", {count:,} of them fetched from peers"
        if admission.invited:
            text += f". This party has invited {counted(admission.invited, 'contributor')}"
        elif not admission.knows_contributors:
            text += ". With no invitations and no roster, this party cannot tell who made them"
        if not self.left_out:
            return f"{text}."
        return "\n  ".join([f"{text}. Left out:", *self.left_out])

    def _verdict(self, digest: bytes) -> Verdict:
        if each := self._inbox.held.get(digest):
            return Verdict.COUNTS if each.contributor else Verdict.ANONYMOUS
        return self._inbox.refused.get(digest, Verdict.LACKING)

    def _reason(self, verdicts: Mapping[str, Verdict]) -> str:
        if (mine := verdicts[self._own]).is_against:
            return mine.reason(self._own)
        party = next(party for party, each in verdicts.items() if each.is_against)
        return f"{verdicts[party].reason(party)}, says {party}"

    def _swap_problems(self, exchange: Exchange) -> list[str]:
        """The files that a party has refused, and so has not offered."""
        lines = [*self._inbox.problems]
        known = set(lines)
        for party, theirs in exchange.lines(self._inbox.problems).items():
            if party != self._own:
                lines += [f"at {party}, {line}" for line in theirs if line not in known]
                known.update(theirs)
        return lines


def _parsed(party: str, vote: int) -> Verdict:
    try:
        return Verdict(vote)
    except ValueError:
        raise unreadable(party) from None
