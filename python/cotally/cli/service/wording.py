"""A service's state and approvals, for people."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from cotally.errors import CheatingDetected, Error, PeerError
from cotally.text import columns, counted, legible, listed


def terms(approval: Mapping[str, Any]) -> str:
    runs, until = approval["runs"], approval["until"]
    words = "any number of runs" if runs is None else counted(runs, "more run")
    fixed = [f"{name}={value}" for name, value in approval["params"].items()]
    return (
        words + (f" until {until}" if until else "") + (f", with {listed(fixed)}" if fixed else "")
    )


def paragraphs(found: Mapping[str, Any]) -> list[str]:
    """Of what `service.health.survey` gives."""
    if (service := found["service"]) is None:
        return []
    approved = [(x["name"], x["digest"], terms(x)) for x in found["approvals"]]
    pending = [(x["from"], x["time"][:19], x["file"], _asked(x)) for x in found["pending"]]
    tables: list[tuple[Sequence[str], Sequence[Sequence[str]]]] = [
        (("Approved", "Digest", "For"), approved),
        (("Pending from", "Since", "File", "With" if any(x[-1] for x in pending) else ""), pending),
    ]
    return [_health(service), *(columns([header, *rows]) for header, rows in tables if rows)]


def trouble(service: Mapping[str, Any] | None) -> Error | None:
    """For a monitor, which goes by the exit code."""
    if service is None or service["state"] == "stopped":
        return Error("the service is not running")
    kind = {"halted": CheatingDetected, "waiting": PeerError}.get(service["state"])
    return kind(f"the service is {service['state']}") if kind else None


def _asked(pending: Mapping[str, Any]) -> str:
    """Quoted as for `--param`, so that a peer's text cannot pass for two values."""
    return shlex.join(f"{name}={value}" for name, value in pending["params"].items())


def _health(service: Mapping[str, Any]) -> str:
    lines = [
        f"The service is {service['state']}, with {counted(service['queued'], 'request')} queued."
    ]
    if service["waiting_for"]:
        lines.append(f"  Not connected: {listed(service['waiting_for'])}")
    if service["problem"]:
        lines.append(f"  Last problem: {legible(service['problem'])}")
    for halt in service["halts"]:
        lines.append(
            f"  Nothing runs with {listed(halt['peers'])} until `cotally resume`. "
            f"At {halt['time'][:19]}, {legible(halt['message'])}"
        )
    return "\n".join(lines)
