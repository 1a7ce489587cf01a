"""The proxy that the environment names for each address that a party dials."""

import ipaddress
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote_to_bytes, urlsplit

from cotally.errors import InputError


class Proxy(NamedTuple):
    address: str
    authorization: str | None


def proxies_for(addresses: Sequence[str]) -> dict[str, tuple[str, str | None]]:
    """Leaves out the addresses that are dialled directly."""
    if not addresses:
        return {}
    from urllib.request import getproxies_environment  # Slow to import.

    named = getproxies_environment()
    scheme = next((scheme for scheme in ("https", "all") if scheme in named), None)
    return {
        address: _parse(named[scheme], f"{scheme.upper()}_PROXY")
        for address in addresses
        if scheme and not _is_exempt(address, named.get("no", ""))
    }


def _is_exempt(address: str, no_proxy: str) -> bool:
    """As curl reads the list. urllib's own reading knows no networks, such as 10.0.0.0/8."""
    host = address.lower().rpartition(":")[0].strip("[]").removesuffix(".")
    for entry in no_proxy.lower().replace(",", " ").split():
        name = entry.strip(".[]")
        if entry in ("*", address.lower()) or f".{host}".endswith(f".{name}"):
            return True
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(name, strict=False):
                return True
    return False


def _parse(url: str, variable: str) -> Proxy:
    """No message quotes the URL, since it may hold a password."""
    advice = "write http://HOST:PORT, with any NAME:PASSWORD and an at sign before HOST"
    try:
        parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = None
    # An unescaped slash in a password would make its first part pass for the port.
    if not host or parts.path.strip("/") or parts.query or parts.fragment:
        raise InputError(f"{variable} is not a proxy's address: {advice}; a slash is %2F")
    if parts.scheme != "http":
        raise InputError(f"{variable} names a kind of proxy that cotally cannot use: {advice}")
    address = f"{f'[{host}]' if ':' in host else host}:{80 if port is None else port}"
    if parts.username is None:
        return Proxy(address, None)
    credentials = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
    return Proxy(address, f"Basic {b64encode(credentials).decode()}")
