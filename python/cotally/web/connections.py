"""uvicorn's HTTP connection, with a limit on the wait for a request, which uvicorn lacks."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

REQUEST_SECONDS = 30.0


class Connection(H11Protocol):
    """Otherwise a few hundred silent clients would take up all connections for good."""

    _timer: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_request()

    def on_response_complete(self) -> None:
        self._timer.cancel()
        self._await_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _await_request(self) -> None:
        answered = self.cycle

        def close_if_silent() -> None:
            if self.cycle is answered:
                self.transport.close()

        self._timer = self.loop.call_later(REQUEST_SECONDS, close_if_silent)
