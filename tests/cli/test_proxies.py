"""Reading the proxy from the environment. Nothing here connects."""

import pytest

import cotally as mpc
from cotally.party.proxies import proxies_for

RELAY = "relay.example.org:443"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, None),
        ({"HTTP_PROXY": "http://p:1"}, None),
        ({"HTTPS_PROXY": ""}, None),
        ({"HTTPS_PROXY": "http://p:3128/"}, ("p:3128", None)),
        ({"HTTPS_PROXY": "p"}, ("p:80", None)),
        ({"HTTPS_PROXY": "p:1", "https_proxy": "q:2"}, ("q:2", None)),
        ({"HTTPS_PROXY": "p:1", "ALL_PROXY": "socks5://q:2"}, ("p:1", None)),
        ({"ALL_PROXY": "http://[::1]:8"}, ("[::1]:8", None)),
        ({"HTTPS_PROXY": "http://north:a%2Fb@p:1"}, ("p:1", "Basic bm9ydGg6YS9i")),
        ({"HTTPS_PROXY": "socks5://p:1", "NO_PROXY": "*"}, None),
    ],
)
def test_the_usual_variables_name_the_proxy(monkeypatch, variables, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert proxies_for([RELAY]).get(RELAY) == expected


@pytest.mark.parametrize(
    ("no_proxy", "address", "is_direct"),
    [
        ("localhost, Example.org", RELAY, True),
        (".example.org", RELAY, True),
        ("ample.org,,.", RELAY, False),
        (RELAY, RELAY, True),
        ("relay.example.org:80", RELAY, False),
        ("10.0.0.0/8", "10.1.2.3:1", True),
        ("10.0.0.0/8", "11.1.2.3:1", False),
        ("10.0.0.0/8,::1", "[::1]:1", True),
    ],
)
def test_no_proxy_exempts_an_address(monkeypatch, no_proxy, address, is_direct):
    monkeypatch.setenv("HTTPS_PROXY", "p:1")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (proxies_for([address]) == {}) == is_direct


@pytest.mark.parametrize(
    "url",
    ["socks5://n:sesame@p:1", "https://n:sesame@p", "http://n:sesame", "n:1/sesame@p", "http://"],
)
def test_a_bad_proxy_is_refused_without_its_password(monkeypatch, url):
    monkeypatch.setenv("HTTPS_PROXY", url)
    with pytest.raises(mpc.InputError, match=r"HTTPS_PROXY.*write http://HOST:PORT") as caught:
        proxies_for([RELAY])
    assert "sesame" not in str(caught.value)
    assert proxies_for([]) == {}
