"""What each page is given, and how it becomes HTML."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import jinja2
from starlette.responses import HTMLResponse, RedirectResponse, Response

from cotally.cli.service.console.access import Session, Sessions
from cotally.cli.service.console.reviews import Reviews
from cotally.cli.service.progress import Progress
from cotally.service.settings import Settings
from cotally.text import counted, legible_lines, listed

ON_A_PAGE = 50


class Console(NamedTuple):
    settings: Settings
    sessions: Sessions
    reviews: Reviews
    progress: Progress


class Refusal(Exception):
    """Shown as a page."""

    def __init__(self, status: int, title: str, message: str) -> None:
        self.status, self.title, self.message = status, title, message


@dataclass(frozen=True)
class Visit:
    """A request from someone who has signed in."""

    console: Console
    session: Session
    path: Mapping[str, Any]
    query: Mapping[str, str]
    form: Mapping[str, str]

    @property
    def settings(self) -> Settings:
        return self.console.settings

    @property
    def page_number(self) -> int:
        text = self.query.get("page", "")
        return int(text) if re.fullmatch(r"[1-9][0-9]{0,8}", text) else 1

    def show(self, template: str, status: int = 200, /, **values: object) -> Response:
        return render(template, status, self.settings.party, self.session, **values)

    def go_to(self, path: str) -> Response:
        return RedirectResponse(self.session.root + path, 303)


def render(
    template: str, status: int, party: str | None, session: Session | None, /, **values: object
) -> Response:
    own = {"party": party, "user": session and session.user, "root": session and session.root}
    return HTMLResponse(_TEMPLATES.get_template(template).render(**own, **values), status)


def _legible(value: object) -> object:
    """Escaping keeps text from being markup, and this keeps it from reordering its neighbours."""
    return legible_lines(value) if type(value) is str else value


def _moment(time: object) -> str:
    try:
        return f"{datetime.fromisoformat(str(time)).astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    except (ValueError, OverflowError):
        return str(time or "")


def _sentence(message: str) -> str:
    """Of an error's message. Its first word may be a name, which keeps its case."""
    first = message.partition(" ")[0]
    is_common = first in ("a", "cannot", "cheating", "it", "its", "no", "study", "the", "this")
    return (first.capitalize() if is_common else first) + message[len(first) :].rstrip(".") + "."


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    finalize=_legible,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "counted": counted,
    "listed": listed,
    "moment": _moment,
    "sentence": _sentence,
}
