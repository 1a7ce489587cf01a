"""The collector's site, on loopback."""

import http.client
import json
import shutil
import signal
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack, closing

import pytest
from collecting.surveys import PAY, Survey

import cotally as mpc
from cotally.lower.submissions.files import receipt_of
from cotally.party.admission import Admission
from cotally.party.configuration import Configuration
from cotally.party.intake import Intake
from cotally.party.invitations import Invitations
from cotally.web import collector
from cotally.web.form import Page
from cotally.web.server import Site

SOURCE = """\
import cotally as mpc

PAY = mpc.Input(mpc.CLIENTS, mpc.Int(0, 999))

@mpc.program(parties=["a", "b"], inputs={"pay": PAY, "bonus": PAY})
def survey(pay, bonus):
    return {"total": pay.sum() + bonus.sum()}
"""


@mpc.program({"pay": PAY, "rows": mpc.Input(mpc.CLIENTS, PAY.type, (None,))}, parties=["a", "b"])
def two(pay, rows):
    return {"total": pay.sum() + rows.sum()}


@pytest.fixture
def survey(tmp_path):
    return Survey(tmp_path, program=two)


@pytest.fixture
def serve(survey):
    """Starts a's collector, and gives its port."""

    def start(upload=10**6, inbox=10**6, rate=1000, **site):
        own = Configuration("ab", survey.root / "a", survey.cards)
        admission = Admission(invitations={"a": Invitations(own.folder, survey.study)})
        folders = {"pay": survey.inbox("a"), "rows": survey.inbox("b")}
        intake = Intake(survey.study, own, folders, admission, inbox)
        limits, page = collector.Limits(upload, rate), Page(b"<p>form", "default-src 'none'")
        place = Site("127.0.0.1:0", **site)
        app = collector.Collector("a", page, intake, limits, lambda _: None).app
        running.enter_context(place.in_background(app))
        return port_in(place.url)

    with ExitStack() as running:
        yield start


def port_in(url):
    return int(url.strip().rstrip("/").rpartition(":")[2])


def ask(port, body=None, method="POST", path="/submissions", **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, body, {k.replace("_", "-"): x for k, x in headers.items()})
        answer = connection.getresponse()
        return answer.status, answer.read(), answer.headers


def post(port, body, **headers):
    status, answer, _ = ask(port, body, **headers)
    return status, json.loads(answer)


def refusal(port, body, **headers):
    status, answer = post(port, body, **headers)
    assert status == 400
    return answer["error"]


def stored(survey):
    return {path.read_bytes() for path in survey.inbox("a").iterdir()}


def many_rows(survey):
    return two.submit({"rows": [1] * 200}, survey.cards, codes=survey.codes("mill"))


def test_an_upload_is_stored_once_and_a_later_one_replaces_it(survey, serve):
    port, files = serve(), [survey.file("mill", time=at) for at in range(5)]
    answer = {"receipt": receipt_of(files[0]), "party": "a", "invited": "mill", "replaces": False}
    assert post(port, files[0]) == post(port, files[0]) == (201, answer)
    assert stored(survey) == {files[0]}
    assert [post(port, file)[1]["replaces"] for file in files[1:]] == [True] * 4
    assert stored(survey) == {*files[2:]}
    for restarted in port, serve():
        assert "dated later is already stored" in refusal(restarted, files[3])
        assert "dated later" in refusal(restarted, survey.file("mill", time=4))
    assert post(port, many_rows(survey))[1]["replaces"] is False
    assert len([*survey.inbox("b").iterdir()]) == 1


def test_what_would_not_count_is_refused_with_its_cause(survey, serve):
    port, good = serve(), survey.file("mill")
    post(port, good)
    tomorrow = int(time.time() + 90_000) * 1000
    copy = survey.spliced(good, Invitations(survey.root / "a", survey.study).secrets["mill"])
    for body, cause in [
        (b"", "not a submission"),
        (good[:-1], "damaged or cut short"),
        (many_rows(survey) + b"x", "damaged or cut short"),
        (survey.file("stranger"), "no valid invitation code from a"),
        (survey.file("shop", time=tomorrow), "dated in the future"),
        (copy, "altered copy"),
    ]:
        assert cause in refusal(port, body)
    assert stored(survey) == {good}


def test_invitations_take_effect_at_once(survey, serve):
    port, old = serve(), survey.file("mill")
    survey.invite("a", "mill", revoke=True)
    survey.invite("a", "dock")
    assert "no valid invitation code" in refusal(port, old)
    assert post(port, survey.file("dock"))[1]["invited"] == "dock"


def test_junk_and_excess_are_refused_before_they_have_arrived(survey, serve):
    large = many_rows(survey)
    assert "not a submission" in refusal(serve(), b"x" * 5000, Content_Length=900_000)
    assert "cut short" in refusal(serve(), large[:5000], Content_Length=900_000)
    port = serve(upload=9000)
    assert "takes at most 9 kB" in refusal(port, b"", Content_Length=9001)
    assert "takes at most 9 kB" in refusal(port, iter([large[:5000]]))  # Chunked, with no length.


def test_stalled_uploads_cannot_fill_the_memory_for_long(survey, serve, monkeypatch):
    monkeypatch.setattr(collector, "_UPLOADS_IN_MEMORY", 1)
    large = many_rows(survey)
    port = serve(upload=len(large))
    with socket.create_connection(("127.0.0.1", port), timeout=60) as slow:
        head = b"POST /submissions HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % len(large)
        slow.sendall(head + large[:-9])
        assert any(post(port, b"junk" * 9)[0] == 503 for _ in range(500))
        monkeypatch.setattr(collector, "_PATIENCE_SECONDS", 0.01)
        slow.sendall(large[-9:-8])
        assert slow.recv(12) == b"HTTP/1.1 408"
    monkeypatch.undo()
    assert post(port, large)[0] == 201


def test_a_full_inbox_keeps_what_it_has(survey, serve, monkeypatch):
    port, first = serve(inbox=5000), survey.file("mill")
    assert [post(port, file)[0] for file in (first, survey.file("shop"), first)] == [201, 507, 201]
    monkeypatch.setattr("cotally.party.intake._SPARE_DISK_BYTES", 2**70)
    assert post(serve(), survey.file("shop"))[0] == 507
    assert stored(survey) == {first}


@pytest.mark.parametrize(("proxies", "statuses"), [([], 429), (["127.0.0.0/8"], 400)])
def test_only_a_named_proxy_can_say_that_a_request_is_anothers(serve, proxies, statuses):
    port = serve(rate=0.001, proxies=proxies)
    assert [post(port, b"", X_Forwarded_For="192.0.2.1")[0] for _ in range(2)] == [400, 429]
    assert post(port, b"", X_Forwarded_For="192.0.2.2")[0] == statuses


def test_a_page_from_a_file_may_upload(serve):
    port = serve()
    preflight = ask(port, None, "OPTIONS", Origin="null", Access_Control_Request_Method="POST")
    for _, _, headers in preflight, ask(port, b"junk", Origin="null"):
        assert headers["Access-Control-Allow-Origin"] == "*"
    assert ask(port, None, "GET", "/")[2]["Content-Security-Policy"] == "default-src 'none'"


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_with_a_certificate(serve, tmp_path):
    certificate, key = tmp_path / "site.pem", tmp_path / "site.key"
    words = "req -x509 -nodes -newkey ed25519 -subj /CN=site -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *words.split(), "-out", certificate, "-keyout", key], check=True)
    port, trust = serve(certificate=certificate, key=key), ssl.create_default_context()
    trust.load_verify_locations(certificate)
    with closing(http.client.HTTPSConnection("127.0.0.1", port, context=trust)) as connection:
        connection.request("GET", "/")
        assert connection.getresponse().read() == b"<p>form"
    with pytest.raises(mpc.InputError, match="its private key"):
        Site("127.0.0.1:0", certificate)


def test_the_command_loses_nothing_when_it_is_killed(shell):
    shell.init("a", "b")
    words = "collect", shell.write("survey.py", SOURCE), "--dir=a", "--peer=b/b.card", "--inbox=in"
    cards = "--peer=a/a.card", "--peer=b/b.card"
    shell.text("submit", "survey.py", *cards, "--input=bonus=5", "--out=x.sub")
    file = (shell.folder / "x.sub").read_bytes()
    for ending, code in (signal.SIGKILL, -9), (signal.SIGTERM, 0):
        process = shell.start(*words, "--listen=127.0.0.1:0")
        port = port_in(next(line for line in process.stderr if "collecting into" in line))
        assert post(port, file)[0] == 201
        if code == 0:
            assert "another process" in shell.refusal(*words, "--listen=127.0.0.1:0")
        process.send_signal(ending)
        shell.finish(process, code)
        assert [path.read_bytes() for path in shell.folder.glob("in/bonus/*")] == [file]


def test_beyond_loopback_it_needs_a_certificate_or_a_proxy(survey, monkeypatch):
    from cotally.cli import collect

    def elsewhere(*given):
        site = Site(*given)
        site.is_loopback = False
        return site

    monkeypatch.setattr(collect, "Site", elsewhere)
    monkeypatch.setattr(collect, "load_program", lambda _: survey.study)
    place = survey.root / "a", survey.cards, survey.inbox("a"), "127.0.0.1:0"
    with pytest.raises(mpc.InputError, match="could alter the form"):
        collect.collect("", *place, None, None, [], None, [], 1, 1, 1)
