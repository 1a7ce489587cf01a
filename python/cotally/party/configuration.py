"""A party's place among its peers: its folder, its cards, and its connections."""

from collections.abc import Sequence
from pathlib import Path

from cotally import _engine
from cotally.options import Options
from cotally.party.cards import cards_in_order
from cotally.party.observer import Observer
from cotally.party.proxies import proxies_for


class Configuration:
    def __init__(self, parties: Sequence[str], folder: Path, peers: Sequence[Path]) -> None:
        self.folder = folder
        self.identity = _engine.Identity.load(folder)
        self.party = self.identity.card.name
        self.cards = cards_in_order(parties, self.identity.card, peers)

    def listener(self, listen: str | None) -> _engine.Listener:
        own = self.identity.card
        # Parties that listen have a direct way to each other, whatever proxy their machines name.
        dialled = [card.relay or (card.address if own.relay else "") for card in self.cards]
        proxies = proxies_for([address for address in dialled if address])
        return _engine.Listener(listen or every_interface(own.address), proxies)

    def connect(self, listen: str | None, options: Options, observer: Observer) -> _engine.Session:
        return _engine.Session(
            self.identity,
            self.cards,
            self.listener(listen),
            options.for_engine(local_parties=1),
            observer.waiting("to connect"),
            self.folder,
        )


def every_interface(address: str) -> str:
    """The address's port on all interfaces: of IPv6 if it is an IPv6 address, else of IPv4."""
    if not address:
        return "127.0.0.1:0"  # Nobody will call at this port.
    host, _, port = address.rpartition(":")
    return f"{'[::]' if host.startswith('[') else '0.0.0.0'}:{port}"
