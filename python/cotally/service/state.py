"""All that a service must remember. It is one file, so every change to it is whole or not made."""

from __future__ import annotations

from typing import Literal, TypedDict

from cotally.party.stamps import Approver

# Parameters are kept as JSON text, so that no peer can choose a key of the file.


class Approval(TypedDict):
    name: str
    runs: int | None  # That are left.
    until: str | None
    params: str  # Those that are fixed.
    by: Approver


class Request(TypedDict):
    id: str
    digest: str
    params: list[str]  # These three are as on the command line.
    outputs: list[str]
    plots: list[str]
    by: Approver


class Pending(TypedDict):
    sender: str
    time: str
    bytes: int  # What it adds to the disk: 0 if the owner has also handed in that study.
    params: str  # As the sender asked for them, unchecked.


class Running(TypedDict):
    id: str
    kind: Literal["run", "prepare"]
    digest: str
    sender: str
    peers: list[str]
    counted: bool  # From then on secrets may have moved.


class Halt(TypedDict):
    job: str
    peers: list[str]
    time: str
    message: str


class Refill(TypedDict):
    """A run whose material is to be made again."""

    params: str
    rows: list[tuple[str, str, int]]
    min_groups: list[tuple[str, str, int, list[str]]]
    field_bits: int
    bytes: int
    parties: list[str]
    sender: str


class Fruitless(TypedDict):
    """A peer's proposals that led to no run."""

    hour: int
    count: int


class State(TypedDict):
    approvals: dict[str, Approval]  # By digest, as are the next two.
    pending: dict[str, Pending]
    refills: dict[str, Refill]
    queue: list[Request]
    running: Running | None
    halts: list[Halt]
    fruitless: dict[str, Fruitless]
    waiting_for: list[str]
    problem: str | None


def empty() -> State:
    return State(
        approvals={},
        pending={},
        refills={},
        queue=[],
        running=None,
        halts=[],
        fruitless={},
        waiting_for=[],
        problem=None,
    )


def dequeue(state: State, job: str) -> bool:
    """Whether that request was in the queue."""
    before, state["queue"] = state["queue"], [x for x in state["queue"] if x["id"] != job]
    return len(state["queue"]) < len(before)


def halted(state: State) -> set[str]:
    return {peer for halt in state["halts"] for peer in halt["peers"]}
