"""What `status` says of a service."""

from __future__ import annotations

import json
from typing import Any

from cotally.service.approvals import asked_for
from cotally.service.folder import Folder
from cotally.service.state import State


def survey(folder: Folder) -> dict[str, Any]:
    if not folder.path.is_dir():
        return {"service": None, "approvals": [], "pending": []}
    state, is_served = folder.read(), folder.is_served()
    service = {
        "state": _activity(state) if is_served else "stopped",
        "job": state["running"] and state["running"]["id"],
        "queued": len(state["queue"]),
        "waiting_for": state["waiting_for"] if is_served else [],
        "problem": state["problem"] if is_served else None,
        "halts": state["halts"],
    }
    approvals = [
        {"digest": digest, **each, "params": json.loads(each["params"])}
        for digest, each in state["approvals"].items()
    ]
    pending = [
        {
            "digest": digest,
            "from": each["sender"],
            "file": str(file),
            "time": each["time"],
            "params": asked_for(each),
        }
        for digest, each in state["pending"].items()
        if (file := folder.study(digest)).exists()
    ]
    return {"service": service, "approvals": approvals, "pending": pending}


def _activity(state: State) -> str:
    if state["halts"]:
        return "halted"
    if running := state["running"]:
        return "running" if running["kind"] == "run" else "preparing"
    return "waiting" if state["waiting_for"] or state["problem"] else "idle"
