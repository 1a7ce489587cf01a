"""What the collector's and the console's server does with a client that stalls."""

import asyncio
import socket
from urllib.parse import urlsplit

import pytest
from conftest import PATIENCE
from starlette.responses import PlainTextResponse

from cotally.web import connections
from cotally.web.server import Site

REQUEST = b"GET / HTTP/1.1\r\nHost: here\r\n\r\n"


async def slow(scope, receive, send):
    await asyncio.sleep(2 * connections.REQUEST_SECONDS)
    await PlainTextResponse("answered")(scope, receive, send)


@pytest.mark.parametrize(("sent", "answers"), [(b"", 0), (REQUEST[:9], 0), (REQUEST, 1)])
def test_a_client_that_sends_no_whole_request_is_dropped(monkeypatch, sent, answers):
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 0.2)
    site = Site("127.0.0.1:0")
    with socket.create_connection(("127.0.0.1", urlsplit(site.url).port), PATIENCE) as client:
        client.sendall(sent)
        with site.in_background(slow), client.makefile("rb") as stream:
            assert stream.read().count(b"answered") == answers
