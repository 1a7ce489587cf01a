"""The contributors' form: one page that holds all that it needs."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import jinja2

from cotally import _engine
from cotally.errors import Error, InputError
from cotally.lower.submissions.files import submitted_inputs
from cotally.study.declaration import Declaration
from cotally.text import legible, listed
from cotally.web.description import description
from cotally.web.revealed import revealed

_MARK = b'<meta name="generator" content="cotally '
# Only what a content security policy can name exactly, and what cannot add to that policy.
_ADDRESS = re.compile(
    r"https?://[a-z0-9-]+(\.[a-z0-9-]+)*(:(?P<port>\d{1,5}))?(?P<path>(/[\w~-][\w.~-]*)*/?)",
    re.ASCII | re.IGNORECASE,
)
_LAST_PORT = 65535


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
    """The cards are in the program's order. Without `upload`, it sends to whoever serves it."""
    submitted_inputs(declaration)
    address = None if upload is None else _upload_address(upload)
    script, style = _text("form.js"), _text("style.css") + _text("form.css")
    rules = [
        "default-src 'none'",
        f"script-src {_hash(script)}",
        f"style-src {_hash(style)}",
        "connect-src " + (address or "'self'"),
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
        "trusted-types 'none'",
    ]
    policy = "; ".join(rules)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"legible": legible, "listed": listed}
    html = environment.from_string(_text("form.html")).render(
        version=_engine.VERSION,
        policy=policy,
        style=style,
        script=script,
        upload=address,
        name=declaration.name,
        digest=declaration.body.digest,
        cards=cards,
        parties=declaration.parties,
        revealed=revealed(declaration),
        description=json.dumps(description(declaration, cards)).replace("<", "\\u003c"),
    )
    # Only a header can forbid framing.
    return Page(f"{html}\n".encode(), f"{policy}; frame-ancestors 'none'")


def is_form(path: Path) -> bool:
    with path.open("rb") as file:
        return _MARK in file.read(1000)


def _upload_address(url: str) -> str:
    found = _ADDRESS.fullmatch(url)
    if not found or int(found["port"] or 0) > _LAST_PORT:
        raise InputError(
            "--upload must be an address such as https://survey.example.org/submissions, with a "
            "host's name or IPv4 address, a plain path, and no password or query"
        )
    is_folder = not found["path"] or url.endswith("/")
    return f"{url.removesuffix('/')}/submissions" if is_folder else url


def _text(name: str) -> str:
    try:
        return resources.files(__package__).joinpath(name).read_text("utf-8")
    except FileNotFoundError:
        raise Error(f"this installation lacks {name}: in the clone, run `make build`") from None


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
