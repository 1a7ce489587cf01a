"""The options of `run` and `plan`, which are also the command's flags."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import NamedTuple, TypeVar

from cotally import _engine
from cotally.errors import ProgramError
from cotally.text import listed

Choice = TypeVar("Choice", str, int)

_PROTOCOLS = ("auto", "mascot", "lowgear", "highgear")
_DOMAINS = ("auto", "field", "tinyot", "garbled")
_ASSUMPTIONS = ("lpn", "lattices")
_MOST_THREADS = 1024
_LONGEST_TIMEOUT = 10**9

_NUMBER = r"(?P<number>\d+\.?\d*|\.\d+)\s*"
_RATE = re.compile(
    _NUMBER + r"(?P<prefix>[kmgKMG]?)(?:(?P<bits>(?i:bits?)|b)|(?i:bytes?)|B)(?:/s|/sec|ps)?"
)
_DELAY = re.compile(_NUMBER + r"(?P<prefix>[mu\N{MICRO SIGN}]?)s(?:ec)?", re.IGNORECASE)
_RATE_PREFIXES = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9}
_DELAY_PREFIXES = {"": 1, "m": 1e3}


class Network(NamedTuple):
    bits_per_second: float
    round_trip_seconds: float


@dataclass(frozen=True)
class Options:
    protocol: str
    nonlinear: str
    security: int
    threads: int | None
    timeout: float | None
    network: Network | None
    state: Path | None
    encoding: str | None = None
    date_order: str | None = None
    rule_out: frozenset[str] = frozenset()
    masking_bits: int | None = None

    @staticmethod
    def parse(given: Mapping[str, object]) -> Options:
        """Checks what the user gave. `None` stands for an option's default."""
        known = [field.name for field in fields(Options)]
        for name in given:
            if name not in known:
                raise ProgramError(f"there is no option {name!r}; the options are {listed(known)}")
        chosen = {name: value for name, value in given.items() if value is not None}
        security = one_of("security", chosen.get("security", 40), (40, 64, 128))
        return Options(
            protocol=one_of("protocol", chosen.get("protocol", "auto"), _PROTOCOLS),
            nonlinear=one_of("nonlinear", chosen.get("nonlinear", "auto"), _DOMAINS),
            security=security,
            threads=_threads(chosen["threads"]) if "threads" in chosen else None,
            timeout=_timeout(chosen["timeout"]) if "timeout" in chosen else None,
            network=_network(chosen["network"]) if "network" in chosen else None,
            state=_folder(chosen["state"]) if "state" in chosen else None,
            encoding=_encoding(chosen["encoding"]) if "encoding" in chosen else None,
            date_order=_date_order(chosen["date_order"]) if "date_order" in chosen else None,
            rule_out=_assumptions(chosen.get("rule_out", ())),
            masking_bits=_masking_bits(chosen.get("masking_bits"), security),
        )

    def for_engine(self, local_parties: int) -> _engine.Options:
        """The options of each of that many parties, which share this machine's cores."""
        cores = _engine.cores() / local_parties
        threads = self.threads or max(1, int(cores))
        return _engine.Options(
            self.protocol,
            threads,
            cores,
            self.timeout,
            self.network,
            self.nonlinear,
            lpn="lpn" not in self.rule_out,
            lattices="lattices" not in self.rule_out,
        )


def one_of(name: str, value: object, choices: tuple[Choice, ...]) -> Choice:
    spelling = str(value).lower()
    for choice in choices:
        if spelling == str(choice):
            return choice
    raise ProgramError(f"{name} must be {listed(choices, 'or')}, not {value!r}")


def whole_number(value: object, least: int, most: int) -> int | None:
    """The value if it is an integer in that range, and otherwise None."""
    if isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most:
        return int(value)
    return None


def _assumptions(value: object) -> frozenset[str]:
    given = value if isinstance(value, list | tuple | set | frozenset) else [value]
    names = (name.strip() for each in given for name in str(each).split(","))
    return frozenset(one_of("rule_out", name, _ASSUMPTIONS) for name in names)


def _masking_bits(value: object, security: int) -> int | None:
    if (bits := whole_number(value, 1, security)) or value is None:
        return bits
    raise ProgramError(
        f"masking_bits must be a whole number from 1 to the security level, {security}, "
        f"not {value!r}"
    )


def _threads(value: object) -> int:
    if threads := whole_number(value, 1, _MOST_THREADS):
        return threads
    raise ProgramError(f"threads must be a whole number from 1 to {_MOST_THREADS}, not {value!r}")


def _timeout(value: object) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and float(value) > 0:
        return min(float(value), _LONGEST_TIMEOUT)
    raise ProgramError(f"timeout must be a number of seconds above 0, not {value!r}")


def _folder(value: object) -> Path:
    if isinstance(value, str | os.PathLike) and str(value):
        return Path(value).expanduser()
    raise ProgramError(f"state must be the path of a folder, not {value!r}")


def _encoding(value: object) -> str:
    try:
        "".encode(str(value))  # Unlike codecs.lookup, this refuses such codecs as base64.
    except (LookupError, ValueError):
        raise ProgramError(f"encoding: {value!r} is not a known text encoding") from None
    return str(value)


def _date_order(value: object) -> str:
    return one_of("date_order", value, ("dmy", "mdy", "ymd"))


def _network(value: object) -> Network:
    parts = [part.strip() for part in str(value).split(",")]
    rates = [rate for part in parts if (rate := _RATE.fullmatch(part))]
    delays = [delay for part in parts if (delay := _DELAY.fullmatch(part))]
    if len(parts) != 2 or len(rates) != 1 or len(delays) != 1:
        raise ProgramError(
            f"network must be a rate and a round trip, such as 50Mbit,100ms, not {value!r}"
        )
    [rate], [delay] = rates, delays
    unit = _RATE_PREFIXES[rate["prefix"].lower()] * (1 if rate["bits"] else 8)
    network = Network(
        float(rate["number"]) * unit,
        float(delay["number"]) / _DELAY_PREFIXES.get(delay["prefix"].lower(), 1e6),
    )
    if not 1e3 <= network.bits_per_second <= 1e15 or network.round_trip_seconds > 60:
        raise ProgramError(
            f"network {value!r} is out of range: the rate must be from 1kbit to 1000000Gbit, "
            "and the round trip at most 60s"
        )
    return network
