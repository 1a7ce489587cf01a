"""The cards that say who a program's parties are."""

from collections.abc import Sequence
from pathlib import Path

from cotally import _engine
from cotally.errors import InputError
from cotally.text import listed


def whereabouts(card: _engine.Card) -> str:
    """For a table of parties."""
    return f"via {card.relay}" if card.relay else card.address


def cards_in_order(
    parties: Sequence[str], own: _engine.Card | None, peers: Sequence[Path]
) -> list[_engine.Card]:
    """One card for each party. A party's own may be among `peers`, so all can share one list."""
    if own and own.name not in parties:
        raise InputError(
            f"--dir holds the key of {own.name}, but the program's parties are {listed(parties)}"
        )
    cards, paths = {own.name: own} if own else {}, dict[str, Path]()
    for path in peers:
        card = _engine.Card.load(path)
        if card.name not in parties:
            raise InputError(
                f"{path} is {card.name}'s card, but the program's parties are {listed(parties)}"
            )
        if card.name in paths:
            raise InputError(f"{card.name}'s card is given twice: {paths[card.name]} and {path}")
        if own and card.name == own.name and card.fingerprint != own.fingerprint:
            raise InputError(f"{path} names this party, {own.name}, but has another key than --dir")
        for other in cards.values():
            if other.name != card.name and other.fingerprint == card.fingerprint:
                raise InputError(f"{path} gives {card.name} the same key as {other.name}")
        cards.setdefault(card.name, card)
        paths[card.name] = path
    if missing := [party for party in parties if party not in cards]:
        raise InputError(f"no card is given for {listed(missing)}: add --peer {missing[0]}.card")
    return [cards[party] for party in parties]
