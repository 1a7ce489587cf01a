"""The contributors' form: one page that holds all that it needs."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources

from cotally import _engine
from cotally.study.declaration import Declaration


@dataclass(frozen=True)
class Page:
    html: bytes
    policy: str  # Its content security policy, for a server's header.

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.html).hexdigest()


def form_page(
    declaration: Declaration, cards: Sequence[_engine.Card], upload: str | None = None
) -> Page:
    """The cards are in the program's order."""
    script = resources.files(__package__).joinpath("form.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; script-src 'sha256-{digest}'"
    html = (
        f'<!doctype html><meta http-equiv="Content-Security-Policy" content="{policy}">'
        f"<script>{script}</script>"
    )
    return Page(html.encode(), f"{policy}; frame-ancestors 'none'")
