"""A proposed job, and each party's answer to it."""

from __future__ import annotations

import hashlib
import json
import math
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from cotally import _engine
from cotally.errors import PeerError
from cotally.io import storing
from cotally.options import whole_number
from cotally.party import chain
from cotally.party.audit import approval_text
from cotally.service.folder import Folder
from cotally.service.limits import MOST_PARAMS_BYTES
from cotally.service.meeting import Meeting, unreadable
from cotally.study.file import MOST_BYTES, START

YES = "yes"
# Parties send only these words, so that no message can quote an input or fill a log.
REFUSALS = {
    "unapproved": "has not approved this study; it is now pending there",
    "used up": "has had all the runs of this study that it approved; it is pending there again",
    "expired": "approved this study only until a date that has passed; it is pending there again",
    "full": "has not approved this request, and has no room for more that are pending",
    "params": "has approved this study only for other values; these are now pending there",
    "unfit": "finds that the parties or the parameters do not fit the study",
    "halted": "has halted, since cheating was detected; a person there must resume",
    "disk": "has too little free space on its disk",
    "unwanted": "does not want to prepare for this study",
}


class Proposal(NamedTuple):
    kind: Literal["run", "prepare"]
    id: str  # The sender's.
    sender: str
    parties: list[str]
    digest: str
    bytes: int
    params: dict[str, Any]

    def request(self) -> dict[str, object]:
        """What the parties sign."""
        return {
            "id": self.id,
            "from": self.sender,
            "parties": self.parties,
            "digest": self.digest,
            "params": self.params,
        }


class Answers(NamedTuple):
    refusals: dict[str, str]  # By party.
    approvals: list[dict[str, str]]  # For the record.

    def refusal(self) -> PeerError:
        return PeerError("; ".join(f"{x} {REFUSALS[why]}" for x, why in self.refusals.items()))


def hear(meeting: Meeting, sender: str, parties: list[str], own: Proposal | None) -> Proposal:
    theirs = meeting.swap(own._asdict() if own else {})[sender]
    match theirs:
        case {"kind": "run" | "prepare", "id": str(job), "digest": str(digest), "params": dict(x)}:
            if (
                re.fullmatch(r"[0-9a-f-]{1,40}", job)
                and re.fullmatch(r"[0-9a-f]{64}", digest)
                and (size := whole_number(theirs.get("bytes"), 1, MOST_BYTES))
                and all(map(_is_value, x.values()))
                and len(json.dumps(x)) <= MOST_PARAMS_BYTES
            ):
                return Proposal(theirs["kind"], job, sender, parties, digest, size, x)
    raise unreadable(sender)


def _is_value(value: object) -> bool:
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, int | str)


def answer(meeting: Meeting, folder: Folder, proposal: Proposal, own: str) -> Answers:
    """Swaps the answers, and then the study if any party lacks one that it lists as pending."""
    card, study = meeting.identity.card, folder.study(proposal.digest)
    lacks = own in ("unapproved", "used up", "expired", "params") and not study.exists()
    mine: dict[str, Any] = {"answer": own, "lacks": lacks}
    if own == YES:
        head = str(chain.read_head(folder.partys, card.signing_key) or chain.START)
        text = approval_text(proposal.request(), card.name, head)
        mine |= {"head": head, "signed": meeting.identity.sign(text).hex()}
    messages, answers = meeting.swap(mine), Answers({}, [])
    for party, message in messages.items():
        if (word := message.get("answer")) == YES:
            answers.approvals.append(_approval(proposal, meeting.cards[party], message))
        elif isinstance(word, str) and word in REFUSALS:
            answers.refusals[party] = word
        else:
            raise unreadable(party)
    if answers.refusals and any(message.get("lacks") for message in messages.values()):
        data = study.read_bytes() if proposal.sender == card.name else b""
        data = meeting.transfer(proposal.sender, data, proposal.bytes, keep=lacks)
        if lacks:
            _store(folder, proposal, data)
        meeting.swap({})  # The sender will say that it is pending here.
    return answers


def _approval(proposal: Proposal, card: _engine.Card, message: Mapping[str, Any]) -> dict[str, str]:
    head, signed, key = str(message.get("head")), str(message.get("signed")), card.signing_key
    text = approval_text(proposal.request(), card.name, head)
    if not (
        re.fullmatch(r"[0-9]{1,20}:[0-9a-f]{64}", head)
        and re.fullmatch(r"[0-9a-f]{128}", signed)
        and _engine.has_signed(key, text, bytes.fromhex(signed))
    ):
        raise PeerError(f"{card.name} has not signed its approval of this very request")
    return {"party": card.name, "key": key.hex(), "head": head, "signed": signed}


def _store(folder: Folder, proposal: Proposal, data: bytes) -> None:
    """Nothing reads it as a study until a person does."""
    is_announced = (len(data), hashlib.sha256(data).hexdigest()) == (
        proposal.bytes,
        proposal.digest,
    )
    if not is_announced or START not in data[: len(START) + 3]:
        raise PeerError(f"{proposal.sender} sent something else than the study that it announced")
    with folder.changing() as state:
        if proposal.digest in state["pending"]:
            storing.write_whole(folder.study(proposal.digest), data, private=True)
