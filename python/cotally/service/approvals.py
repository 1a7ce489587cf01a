"""What the owner decides: which studies may run, and when a halt is over."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import UTC, datetime

from cotally.errors import InputError
from cotally.party.records import record_decision
from cotally.party.stamps import Approver, approver
from cotally.service.folder import Folder
from cotally.service.state import Approval, Halt, Pending, State, dequeue


def approve(folder: Folder, digest: str, data: bytes, approval: Approval) -> None:
    """It replaces any earlier approval of that study, and never holds without its record."""
    facts = {
        "program": {"name": approval["name"], "sha256": digest},
        "digest": digest,
        "params": json.loads(approval["params"]),
        **{"runs": approval["runs"], "until": approval["until"], "approved_by": approval["by"]},
    }
    with folder.changing() as state:
        folder.keep_study(state, digest, data)
        record_decision(folder.partys, "approval", approval["by"]["command"], facts)
        state["approvals"][digest] = approval
        state["pending"].pop(digest, None)


def revoke(folder: Folder, digest: str, by: Approver) -> None:
    """Also turns down a pending study, and withdraws this party's own requests for it."""
    with folder.changing() as state:
        approval, pending = state["approvals"].pop(digest, None), state["pending"].pop(digest, None)
        requests = [each["id"] for each in state["queue"] if each["digest"] == digest]
        if not (approval or pending or requests):
            raise InputError(f"the study with the digest {digest} is neither approved nor pending")
        for job in requests:
            dequeue(state, job)
        state["refills"].pop(digest, None)
        if pending and pending["bytes"]:
            folder.study(digest).unlink(missing_ok=True)
    record_decision(folder.partys, "revocation", by["command"], {"digest": digest, "by": by})


def decline(folder: Folder, digest: str, by: Approver) -> None:
    """Turns down what is pending for a study whose approval is to stay."""
    with folder.changing() as state:
        if digest not in state["approvals"] or not (pending := state["pending"].pop(digest, None)):
            raise InputError(f"the study with the digest {digest} is not both approved and pending")
    facts = {"digest": digest, "params": asked_for(pending), "by": by}
    record_decision(folder.partys, "refusal", by["command"], facts)


def asked_for(pending: Pending) -> dict[str, object]:
    """The parameters' values, which are a peer's text."""
    return dict(json.loads(pending["params"]))


def resume(folder: Folder) -> list[Halt]:
    """Gives the halts that it has lifted."""
    with folder.changing() as state:
        halts, state["halts"] = state["halts"], []
        if halts:
            facts = {"halts": halts, "by": approver("resume")}
            record_decision(folder.partys, "resumption", "resume", facts)
    return halts


def objection(state: State, digest: str, params: Mapping[str, object]) -> str | None:
    """Why a peer may not run this now, as one of the answers in `proposals`."""
    if (approval := state["approvals"].get(digest)) is None:
        return "unapproved"
    if approval["runs"] == 0:
        return "used up"
    if has_expired(approval):
        return "expired"
    fixed = json.loads(approval["params"])
    return "params" if any(params.get(name) != x for name, x in fixed.items()) else None


def has_expired(approval: Approval) -> bool:
    until = approval["until"]
    return until is not None and datetime.fromisoformat(until) <= datetime.now(UTC)
