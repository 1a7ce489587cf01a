"""Runs an ASGI application with uvicorn, which is imported only then."""

from __future__ import annotations

import ipaddress
import signal
import socket
import ssl
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from cotally.errors import InputError

if TYPE_CHECKING:
    import uvicorn
    from starlette.types import ASGIApp

_MOST_CONNECTIONS = 500  # Below the usual limit on open files.
_GRACE_SECONDS = 5


class Site:
    """A listening socket. Only `proxies` may say, by X-Forwarded-For, who the client is."""

    def __init__(
        self,
        listen: str,
        certificate: Path | None = None,
        key: Path | None = None,
        proxies: Sequence[str] = (),
    ) -> None:
        if key and not certificate:
            raise InputError("--key needs --certificate")
        if certificate:
            _check_certificate(certificate, key)
        for proxy in proxies:
            try:
                ipaddress.ip_network(proxy)
            except ValueError:
                raise InputError(f"a proxy is an IP address or network, not {proxy}") from None
        self._certificate, self._key, self._proxies = certificate, key, proxies
        self._socket = _bound(listen)
        address, port = self._socket.getsockname()[:2]
        self.is_loopback = ipaddress.ip_address(address).is_loopback
        self.url = f"http{'s' * bool(certificate)}://{listen.rpartition(':')[0]}:{port}/"

    def run(self, app: ASGIApp) -> None:
        """Returns after SIGINT or SIGTERM, once the requests under way are answered."""
        server = self._server(app)
        # uvicorn raises the signal again when it has stopped, which would end the process.
        stops = signal.SIGINT, signal.SIGTERM
        before = [signal.signal(each, server.handle_exit) for each in stops]
        try:
            server.run([self._socket])
        finally:
            for each, handler in zip(stops, before, strict=True):
                signal.signal(each, handler)

    @contextmanager
    def in_background(self, app: ASGIApp) -> Iterator[None]:
        server = self._server(app)
        thread = threading.Thread(target=server.run, args=([self._socket],), daemon=True)
        thread.start()
        try:
            yield
        finally:
            server.should_exit = True
            thread.join()

    def close(self) -> None:
        self._socket.close()

    def _server(self, app: ASGIApp) -> uvicorn.Server:
        import uvicorn

        from cotally.web.connections import Connection

        config = uvicorn.Config(
            app,
            loop="asyncio",
            http=Connection,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=bool(self._proxies),
            forwarded_allow_ips=list(self._proxies),
            limit_concurrency=_MOST_CONNECTIONS,
            timeout_graceful_shutdown=_GRACE_SECONDS,
            ssl_certfile=self._certificate,
            ssl_keyfile=self._key,
        )
        return uvicorn.Server(config)


def _bound(listen: str) -> socket.socket:
    host, _, port = listen.rpartition(":")
    if not (host and port.isdecimal() and len(port) <= 5 and int(port) < 1 << 16):
        raise InputError(f"cannot listen on {listen}: write HOST:PORT, such as 127.0.0.1:8080")
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    try:
        bound = socket.create_server((host.strip("[]"), int(port)), family=family)
    except (OSError, TypeError) as error:
        raise InputError(f"cannot listen on {listen}: {error.args[-1]}") from None
    # Connections inherit it. Without it, each answer's body waits for a delayed acknowledgement.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound


def _check_certificate(certificate: Path, key: Path | None) -> None:
    files = f"{certificate} and {key}" if key else f"{certificate}"
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except ssl.SSLError:
        raise InputError(
            f"{files} must hold a certificate and its private key, in PEM and with no password"
        ) from None
    except OSError as error:
        raise InputError(f"cannot read {files}: {error.strerror}") from None
