"""What every request must pass, and the headers of every answer."""

import re
from collections.abc import Collection
from typing import NamedTuple

from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # An address holds the session's key.
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def host_in(address: str) -> str | None:
    """Of `HOST` or `HOST:PORT`, in lower case and without brackets."""
    found = _HOST.fullmatch(address.lower())
    return (found[1] or found[2]) if found else None


class Guard(NamedTuple):
    """The host names under which browsers reach the console. Any port will do, as for a tunnel."""

    plain: Collection[str]
    secure: Collection[str]  # By HTTPS, be it our own or a proxy's.

    def is_secure(self, request: Request) -> bool:
        return host_in(request.headers.get("host", "")) in self.secure

    async def dispatch(self, request: Request, answer: RequestResponseEndpoint) -> Response:
        response = self._refusal(request) or await answer(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _refusal(self, request: Request) -> Response | None:
        address = request.headers.get("host", "")
        # A stranger's name that has been pointed at this machine would make its scripts ours.
        if host_in(address) not in {*self.plain, *self.secure}:
            return PlainTextResponse(
                "The console does not answer to this host name. If it is yours, start the service "
                "with --console-name.",
                421,
            )
        origin = f"{'https' if self.is_secure(request) else 'http'}://{address}"
        if request.method not in ("GET", "HEAD") and request.headers.get("origin") != origin:
            return PlainTextResponse(
                f"Nothing was done, since this did not come from a page of {origin}.", 403
            )
        return None
