"""Who gets into the console, and from where."""

import http.client
import re
import shutil
import ssl
import stat
import subprocess

import pytest
from playwright.sync_api import expect
from starlette.responses import HTMLResponse
from web.browsing import assert_accessible, lacking
from web.consoles import wages
from web.visiting import visiting

import cotally as mpc
from cotally.cli.service.console import access, process, standing
from cotally.cli.service.console.app import PAGES, application
from cotally.cli.service.console.process import Flags, listening
from cotally.web.server import Site


@pytest.fixture
def client(tmp_path, monkeypatch):
    with visiting(tmp_path, monkeypatch) as client:
        yield client


def is_in(client, **headers):
    return client.ask("", **headers).status == 200


def test_every_page_takes_both_the_cookie_and_its_own_key(client):
    first = client.cookie
    client.sign_in("auditor")
    name = client.cookie.partition("=")[0]
    assert name != first.partition("=")[0]
    for method, path, _ in PAGES:
        path, form = re.sub(r"\{.*?\}", "0", path), {"a": "b"} if method == "POST" else None
        for cookie in (None, f"{name}=", f"{name}=é", first, f"{name}={first.partition('=')[2]}"):
            answer = client.ask(path, form, Cookie=cookie)
            assert (answer.status, "Your token" in answer.text) == (403, True), path
        assert client.ask(f"/s/{'0' * 32}/{path}", form).status == 403
    assert is_in(client)
    assert "Your token" in client.ask("/").text
    assert client.ask(client.root[:-1]).status == 404


def test_only_a_token_signs_in(client):
    token = client.token().strip()
    for wrong in ("", "é", token[:-1], token + "0"):
        answer = client.ask("/", {"token": wrong})
        assert (answer.status, answer.headers["Set-Cookie"]) == (403, None)
    assert client.ask("/", {"token": token, "more": "x" * 2**16}).status == 403
    assert token[9:] not in str(client.log)
    assert {"HttpOnly", "SameSite=strict"} <= {*client.sign_in().headers["Set-Cookie"].split("; ")}


def test_tokens_are_private_and_last_until_they_are_deleted(client):
    file, token = client.folder.path / "tokens/privacy-officer.token", client.token()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert token != client.token("auditor")
    assert (
        access.Tokens(client.folder, ["privacy-officer"]).holder(token.strip()) == "privacy-officer"
    )
    assert access.Tokens(client.folder, ["auditor"]).holder(token.strip()) is None
    for text, mode in ((token, 0o640), ("guessable", 0o600)):
        file.write_text(text)
        file.chmod(mode)
        assert client.ask("/", {"token": text}).status == 403
        with pytest.raises(mpc.InputError, match="Delete it to get a new one"):
            access.Tokens(client.folder, ["privacy-officer"])
    file.unlink()
    assert not is_in(client)
    with pytest.raises(mpc.InputError, match="takes a name"):
        access.Tokens(client.folder, ["../privacy-officer"])


def test_a_session_ends(client, monkeypatch):
    client.ask("sign-out", {})
    assert not is_in(client)
    monkeypatch.setattr(access, "SESSION_SECONDS", 0)
    client.sign_in()
    assert not is_in(client)


def test_a_forged_request_does_nothing(client):
    form = client.form(digest := client.pending(wages))
    for origin in (None, "null", "http://127.0.0.1:1", f"https://{client.address}"):
        for action in ("approve", "decline", "revoke"):
            assert client.ask(f"studies/{digest}/{action}", form, Origin=origin).status == 403
        assert client.ask("/", {"token": client.token()}, Origin=origin).status == 403
    assert client.ask(f"studies/{digest}/revoke").status == 405
    assert (client.approvals(), [*client.folder.read()["pending"]]) == ({}, [digest])
    assert client.ask(f"studies/{digest}/approve", form).status == 303


def test_it_answers_only_to_its_own_names(client):
    for host in ("rebound.example:80", "localhost.example", "localhost:1@x", "127.0.0.1.x", ""):
        assert client.ask("", Host=host).status == 421
        form = {"token": client.token()}
        assert client.ask("/", form, Host=host, Origin=f"http://{host}").status == 421
    assert all(is_in(client, Host=host) for host in ("LocalHost:9", "[::1]:9", "console.example"))


def test_behind_a_proxy_it_takes_only_https(client):
    form, host = {"token": client.token()}, "console.example"
    assert client.ask("/", form, Host=host, Origin=f"http://{host}").status == 403
    assert (
        "Secure" in client.ask("/", form, Host=host, Origin=f"https://{host}").headers["Set-Cookie"]
    )


def test_every_answer_has_the_headers(client):
    for path in ("/", "", "/nothing", "results/0", "/live.js"):
        headers = client.ask(path).headers
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert "unsafe" not in headers["Content-Security-Policy"]
        wanted = {"Cache-Control": "no-store", "Referrer-Policy": "same-origin"}
        wanted |= {"X-Content-Type-Options": "nosniff"}
        wanted |= {f"Cross-Origin-{x}-Policy": "same-origin" for x in ("Opener", "Resource")}
        assert {name: headers[name] for name in wanted} == wanted


def test_an_unexpected_error_is_quoted_nowhere(client, monkeypatch):
    monkeypatch.setattr(standing.budgets, "left", lambda _: float("a secret"))
    answer = client.ask("budget")
    assert (answer.status, client.log[-1][:30]) == (500, "console: unexpected ValueError")
    assert "a secret" not in answer.text + str(client.log)


def test_another_port_gets_no_cookie_and_cannot_frame_it(client, page):
    url, cookies = f"http://{client.address}/", []

    async def neighbour(scope, receive, send):
        cookies.append(dict(scope["headers"]).get(b"cookie"))
        await HTMLResponse(f'<iframe src="{url}"></iframe>')(scope, receive, send)

    page.goto(url)
    for token in ("wrong", client.token().strip()):
        page.get_by_label("Your token").fill(token)
        page.get_by_role("button", name="Sign in").click()
        if token == "wrong":
            expect(page.get_by_text("That is not a token")).to_be_visible()
            assert_accessible(page)
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    with (site := Site("127.0.0.1:0")).in_background(neighbour):
        page.goto(site.url + "s/")
        assert set(cookies) == {None}
        assert page.frames[1].url != url


def test_a_port_alone_is_on_loopback_and_anywhere_else_needs_tls(monkeypatch):
    for listen in ("0", ":0"):
        site, _ = listening(Flags(listen, (), (), None, None))
        assert site.url.startswith("http://127.0.0.1:")
        site.close()

    def as_if_public(*arguments):
        site = Site(*arguments)
        site.is_loopback = False
        return site

    monkeypatch.setattr(process, "Site", as_if_public)
    with pytest.raises(mpc.InputError, match="cross the network unencrypted"):
        listening(Flags("0", (), (), None, None))


def test_with_a_certificate(client, tmp_path):
    if not shutil.which("openssl"):
        lacking("openssl")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    words = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=x -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*words.split(), "-out", certificate, "-keyout", key], check=True)
    site, guard = listening(Flags("0", (), (), certificate, key))
    with site.in_background(application(client.console, guard)):
        context = ssl.create_default_context(cafile=certificate)
        connection = http.client.HTTPSConnection(site.url.split("/")[2], context=context)
        connection.request("POST", "/", f"token={client.token()}", {"Origin": site.url[:-1]})
        assert "Secure" in connection.getresponse().headers["Set-Cookie"]
        connection.close()
