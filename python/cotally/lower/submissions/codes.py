"""Invitation codes: a random secret, and a check that says which party and program it is for."""

import hashlib
import re
import secrets
from collections.abc import Iterable, Sequence

from cotally import _engine
from cotally.errors import InputError
from cotally.text import listed

SECRET_LENGTH = 20
_CHECK_LENGTH = _GROUP = 5
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # Crockford's, which has no look-alikes.
_LOOK_ALIKES = str.maketrans("OIL", "011")
_SEPARATORS = re.compile(r"[\s\u2010-\u2015\u2212-]")


def new_secret() -> str:
    return "".join(secrets.choice(_ALPHABET) for _ in range(SECRET_LENGTH))


def is_secret(text: object) -> bool:
    return isinstance(text, str) and len(text) == SECRET_LENGTH and set(text) <= set(_ALPHABET)


def code_of(secret: str, program: str, card: _engine.Card) -> str:
    """`program` is the digest to which submissions are bound."""
    code = secret + _check(secret, program, card)
    return "-".join(code[at : at + _GROUP] for at in range(0, len(code), _GROUP))


def secrets_by_party(
    codes: Iterable[str], program: str, cards: Sequence[_engine.Card]
) -> dict[str, str]:
    """A code in another party's envelope would let that party submit in the contributor's name."""
    found: dict[str, str] = {}
    for number, code in enumerate(codes, 1):
        bare = _SEPARATORS.sub("", code) if isinstance(code, str) else ""
        bare = bare.upper().translate(_LOOK_ALIKES) if bare.isascii() else ""
        secret, check = bare[:SECRET_LENGTH], bare[SECRET_LENGTH:]
        owners = [card.name for card in cards if check == _check(secret, program, card)]
        if len(owners) != 1 or not is_secret(secret):
            raise InputError(
                f"invitation code {number} is mistyped, or is not one that "
                f"{listed((card.name for card in cards), 'or')} gave for this study"
            )
        if found.setdefault(owners[0], secret) != secret:
            raise InputError(f"two of the invitation codes are from {owners[0]}; give one")
    return found


def _check(secret: str, program: str, card: _engine.Card) -> str:
    digest = hashlib.sha256(f"cotally invitation {program} {card.fingerprint} {secret}".encode())
    return "".join(_ALPHABET[byte % len(_ALPHABET)] for byte in digest.digest()[:_CHECK_LENGTH])
