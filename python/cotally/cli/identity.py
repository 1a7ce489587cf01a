"""`init`, and where an identity listens."""

from pathlib import Path

from cotally import _engine
from cotally.cli.report import Report
from cotally.text import columns
from cotally.types.parties import check_name


def init(name: str, address: str | None, folder: Path) -> Report:
    check_name(name)
    card = _engine.Identity.create(folder, name, address or "").card
    facts = {
        "name": card.name,
        "address": card.address or None,
        "card": str(folder / f"{name}.card"),
        "fingerprint": card.fingerprint,
    }
    return Report(
        data=lambda: facts,
        text=lambda: columns([(key.capitalize(), value or "none") for key, value in facts.items()]),
        remark="Send the card to the other parties, and confirm its fingerprint by another route,\n"
        f"such as a call. Keep everything else in {folder} private.",
    )
