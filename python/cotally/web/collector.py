"""The collector's site: the form at `/`, and uploads at `/submissions`."""

import asyncio
import ipaddress
import time
from collections.abc import Callable
from dataclasses import dataclass

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from cotally.errors import InputError
from cotally.lower.submissions.files import LONGEST_HEADER, Form
from cotally.party.intake import SUBJECT, Full, Intake
from cotally.text import byte_size
from cotally.web.form import Page

_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_BURST_SECONDS = 10
_MOST_CLIENTS = 100_000
_UPLOADS_IN_MEMORY = 4  # Of the largest size.
# An upload has so long, and a second more for each further so many bytes that arrive.
_PATIENCE_SECONDS, _SLOWEST_BYTES_A_SECOND = 30.0, 10_000


@dataclass(frozen=True)
class Limits:
    upload_bytes: int
    rate: float  # Requests a second from one address.


class _Busy(Exception):
    pass


class _Throttle:
    """A token bucket for each address, kept as the time at which it will be full again."""

    def __init__(self, rate: float) -> None:
        self._interval, self._full_at = 1 / rate, dict[str, float]()

    def allows(self, request: Request) -> bool:
        now, client = time.monotonic(), _network(request.client.host if request.client else "")
        full_at = max(self._full_at.pop(client, now), now)
        is_allowed = full_at - now < _BURST_SECONDS
        self._full_at[client] = full_at + self._interval * is_allowed
        if len(self._full_at) > _MOST_CLIENTS:
            del self._full_at[next(iter(self._full_at))]
        return is_allowed


class Collector:
    def __init__(
        self, party: str, page: Page, intake: Intake, limits: Limits, log: Callable[[str], None]
    ) -> None:
        self._party, self._page, self._intake, self._log = party, page, intake, log
        self._limits, self._throttle = limits, _Throttle(limits.rate)
        self._buffered = 0
        # No request carries a credential but in its body, so any origin may upload.
        cors = Middleware(
            CORSMiddleware, allow_origins=["*"], allow_methods=["POST"], allow_headers=["*"]
        )
        routes = [Route("/", self._form), Route("/submissions", self._upload, methods=["POST"])]
        self.app = Starlette(routes=routes, middleware=[cors])

    async def _form(self, request: Request) -> Response:
        if not self._throttle.allows(request):
            return _too_many()
        policy = {"Content-Security-Policy": self._page.policy}
        return HTMLResponse(self._page.html, headers=_HEADERS | policy)

    async def _upload(self, request: Request) -> Response:
        if not self._throttle.allows(request):
            return _too_many()
        body = bytearray()
        try:
            form = await self._receive(request, body)
            stored = await run_in_threadpool(self._intake.store, form, bytes(body))
        except InputError as error:
            return _refusal(400, str(error))
        except (TimeoutError, ClientDisconnect):
            return _refusal(408, f"{SUBJECT} took too long to arrive; try again")
        except _Busy:
            return _refusal(503, "the collector is busy; try again in a moment")
        except (Full, OSError) as error:
            self._log(f"cannot store an upload: {error}")
            return _refusal(507, f"{self._party} cannot store it now; tell them, and try again")
        finally:
            self._buffered -= len(body)
        source = f" from {stored.contributor}" if stored.contributor else ""
        replacing = ", which replaces an earlier one" * stored.replaces
        self._log(f"stored {stored.receipt}{source}{replacing}")
        answer = {
            "receipt": stored.receipt,
            "party": self._party,
            "invited": stored.contributor,
            "replaces": stored.replaces,
        }
        return JSONResponse(answer, 201, _HEADERS)

    async def _receive(self, request: Request, body: bytearray) -> Form:
        """Reads no further than the header, unless that is a submission's and fits the length."""
        form, size, most = None, 0, self._limits.upload_bytes
        length = request.headers.get("content-length")
        self._check_size(int(length or 0))
        started = asyncio.get_running_loop().time()
        async with asyncio.timeout(_PATIENCE_SECONDS) as deadline:
            async for chunk in request.stream():
                if self._buffered + len(chunk) > most * _UPLOADS_IN_MEMORY:
                    raise _Busy
                body += chunk
                self._buffered += len(chunk)
                if form is None and len(body) >= LONGEST_HEADER:
                    form, size = self._intake.expect(bytes(body[:LONGEST_HEADER]))
                    self._check_size(size)
                if form and (len(body) > size or int(length or size) != size):
                    raise InputError(f"{SUBJECT} is damaged or cut short")
                earned = len(body) / _SLOWEST_BYTES_A_SECOND
                now = asyncio.get_running_loop().time()
                deadline.reschedule(min(started + earned, now) + _PATIENCE_SECONDS)
        self._check_size(len(body))
        return form or self._intake.expect(bytes(body))[0]

    def _check_size(self, size: int) -> None:
        if size > self._limits.upload_bytes:
            raise InputError(
                f"{SUBJECT} has {byte_size(min(size, 10**15))}, and {self._party} takes at most "
                f"{byte_size(self._limits.upload_bytes)}"
            )


def _too_many() -> Response:
    return _refusal(429, "too many requests came from your address; try again in a moment")


def _refusal(status: int, cause: str) -> Response:
    later = {"Retry-After": "5"} if status in (429, 503) else {}
    return JSONResponse({"error": cause}, status, _HEADERS | later)


def _network(host: str) -> str:
    """One subscriber has a whole /64 of IPv6."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return ""
    if isinstance(address, ipaddress.IPv6Address) and not address.ipv4_mapped:
        return address.packed[:8].hex()
    return str(address)
