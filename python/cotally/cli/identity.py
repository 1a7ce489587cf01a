"""`init`, and where an identity listens."""

from pathlib import Path

from cotally import _engine
from cotally.cli.report import Report
from cotally.errors import InputError
from cotally.text import columns
from cotally.types.parties import check_name


def init(name: str, address: str | None, relay: str | None, folder: Path) -> Report:
    check_name(name)
    if address and relay is not None:
        raise InputError("give --address if peers can reach this party, or else --relay, not both")
    card = _engine.Identity.create(folder, name, relay or address or "", relay is not None).card
    facts = {
        "name": card.name,
        "address": card.address or None,
        **({"relay": card.relay} if card.relay else {}),
        "card": str(folder / f"{name}.card"),
        "fingerprint": card.fingerprint,
    }
    return Report(
        data=lambda: facts,
        text=lambda: columns([(key.capitalize(), value or "none") for key, value in facts.items()]),
        remark="Send the card to the other parties, and confirm its fingerprint by another route,\n"
        f"such as a call. Keep everything else in {folder} private.",
    )
