"""`doctor`: checks the way to each peer, and says what to mend."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cotally import _engine
from cotally.cli.console import Waiting
from cotally.cli.report import Report
from cotally.errors import InputError, PeerError
from cotally.options import Options
from cotally.party.configuration import Configuration
from cotally.text import columns, listed

_DEFAULT_WAIT = 30.0
_OCCUPIED = "has the right key and version, but is running a job; to measure, run doctor there too"


def doctor(
    folder: Path, peers: Sequence[Path], listen: str | None, timeout: float | None
) -> Report:
    wait = Options.parse({"timeout": timeout}).timeout or _DEFAULT_WAIT
    cards = [_engine.Identity.load(folder).card, *map(_engine.Card.load, peers)]
    own = Configuration(sorted({card.name for card in cards}), folder, peers)
    if not (others := [card for card in own.cards if card.name != own.party]):
        raise InputError("there is no peer to check: add --peer CARD for each")
    findings = _engine.examine(
        own.identity, own.cards, own.listener(listen), wait, Waiting("to run doctor")
    )
    rows = [_row(card, *finding) for card, finding in zip(others, findings, strict=True)]
    faulty = [row["name"] for row in rows if row["problem"]]
    return Report(
        data=lambda: {"peers": rows},
        text=lambda: _text(rows),
        remark=_advice([row for row in rows if row["bits_per_second"]]),
        failure=PeerError(f"a run would fail because of {listed(faulty)}") if faulty else None,
    )


def _row(
    card: _engine.Card, problem: str | None, network: tuple[float, float] | None
) -> dict[str, Any]:
    rate, round_trip = network or (None, None)
    return {
        "name": card.name,
        "address": card.address or None,
        "relay": card.relay,
        "fingerprint": card.fingerprint,
        "problem": problem,
        "round_trip_seconds": round_trip,
        "bits_per_second": rate,
    }


def _text(rows: Sequence[dict[str, Any]]) -> str:
    table, notes = [("Peer", "Address", "Key and version", "Round trip", "Rate to it")], []
    for row in rows:
        figures = "", ""
        if rate := row["bits_per_second"]:
            figures = f"{row['round_trip_seconds'] * 1e3:,.2f} ms", f"{rate / 1e6:,.1f} Mbit/s"
        else:
            notes.append(row["problem"] or f"{row['name']} {_OCCUPIED}")
        state = "see below" if row["problem"] else "right"
        address = f"via {row['relay']}" if row["relay"] else row["address"] or "dials out"
        table.append((row["name"], address, state, *figures))
    return "\n\n".join([columns(table), *notes])


def _advice(measured: Sequence[dict[str, Any]]) -> str:
    if not measured:
        return ""
    rate = min(row["bits_per_second"] for row in measured) / 1e6
    delay = max(row["round_trip_seconds"] for row in measured) * 1e3
    return f"To plan for these links, give --network {max(rate, 0.1):.1f}Mbit,{delay:.2f}ms."
