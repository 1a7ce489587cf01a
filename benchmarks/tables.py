"""Prints the tables of benchmarks/README.md, in Markdown. Run it on an otherwise idle machine.

.venv/bin/python benchmarks/tables.py [blocks] [rings] [online] [samplers] [parties] [links]

A rate that misses its target is reported on the standard error. The targets for traffic are 5 kbit
for a daBit, and 0.5 MB for the preprocessing of a block of `aes-lookup`.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence

Figures = dict[str, float]
Row = Sequence[str]

# What is measured, by which protocol, how many, and the rate that we aim for on two free cores.
BLOCKS = [
    ("ot", "mascot", 20_000_000, None),
    ("masks", "mascot", 200_000, None),
    ("triples", "mascot", 50_000, None),
    ("compare", "mascot", 500, None),
    ("masks", "lowgear", 1_000_000, None),
    ("triples", "lowgear", 500_000, 137_000),
    ("bits", "lowgear", 500_000, None),
    ("range", "lowgear", 200_000, None),
    ("compare", "lowgear", 5_000, None),
    ("multiply", "lowgear", 500_000, 8_000_000),
    ("triples", "highgear", 250_000, 22_500),
    ("and-triples", "mascot", 12_000_000, 2_500_000),
    ("garble", "mascot", 1_000_000, None),
    ("dabits", "lowgear", 260_000, None),
]
ONLINE = {
    "lookup": None,
    "aes-lookup": 250_000,
    "aes-tinytable": 200_000,
    "aes-bit-decomposition": None,
    "aes-rivain-prouff": None,
    "des-lookup": 50_000,
    "des-raw": None,
    "des-pulkus-vivek": None,
    "lowmc-four-russians": None,
    "lowmc-vector": None,
    "mimc": 100_000,
    "mimc-multiply": None,
    "legendre-bit": 500_000,
    "legendre": None,
    "naor-reingold": None,
    "naor-reingold-constant": None,
    "ctr-htmac": 3_000,
    "ctr-ppmac": None,
    "otr": None,
    "ctr-htmac-legendre": None,
    "ctr-ppmac-legendre": None,
    "otr-legendre": None,
    "binary-lookup": None,
    "field-lookup": None,
}
CHAINED_MICROSECONDS = 35
LATTICE_PROTOCOLS = ("lowgear", "highgear")
SET_UP = ("set-up", "set-up sent")


def bench(what: str, protocol: str, count: int | None, *flags: object) -> Figures:
    words = ["bench", what, "--protocol", protocol, "--threads", 1, *flags]
    words += ["--count", count] if count else []
    command = [sys.executable, "-m", "cotally", *map(str, words), "--json"]
    figures: Figures = json.loads(subprocess.check_output(command))
    return figures


def cells(figures: Figures) -> Row:
    rate = float(f"{figures['per_second']:.3g}")
    return (
        f"{rate:,.0f}",
        f"{figures['kbit_each']:,.2f}",
        f"{figures['setup_seconds']:.2f} s",
        f"{figures['setup_bytes'] / 1e6:,.2f} MB",
    )


def check_rate(what: str, figures: Figures, target: int | None) -> None:
    if target and figures["per_second"] < target:
        print(f"{what} misses its target of {target:,} a second", file=sys.stderr)


def blocks() -> Iterable[Row]:
    yield "block", "protocol", "count", "a second", "kbit each", *SET_UP
    for what, protocol, count, target in BLOCKS:
        figures = bench(what, protocol, count)
        check_rate(what, figures, target)
        yield f"`{what}`", protocol, f"{count:,}", *cells(figures)
        if chain := figures.get("dependent_microseconds"):
            yield "in a chain", "", "", f"{chain:.0f} µs each", "", "", ""
            if chain > CHAINED_MICROSECONDS:
                print(f"a chain misses its target of {CHAINED_MICROSECONDS} µs", file=sys.stderr)


def rings() -> Iterable[Row]:
    yield "block", "field", "protocol", "count", "a second", "kbit each", *SET_UP
    for what, field, protocol, count in (
        ("triples", "gf2", "lowgear", 3_968),
        ("triples", "gf2", "mascot", 8_000),
        ("ring-conversion", "128", "lowgear", 256),
        ("ring-conversion", "128", "mascot", 100),
    ):
        figures = bench(what, protocol, count, "--field", field)
        yield f"`{what}`", field, protocol, f"{count:,}", *cells(figures)


def online() -> Iterable[Row]:
    yield "block", "a second", "target", "rounds", "bytes each", "preprocessing each"
    for what, target in ONLINE.items():
        protocol = "mascot" if what.startswith("naor") else "lowgear"
        figures = bench(what, protocol, None)
        check_rate(what, figures, target)
        seconds, sent = figures["preprocessing_seconds_each"], figures["preprocessing_bytes_each"]
        yield (
            f"`{what}`",
            cells(figures)[0],
            f"{target:,}, {'met' if figures['per_second'] >= target else 'missed'}"
            if target
            else "",
            f"{figures['online_rounds']:,.0f}",
            f"{figures['kbit_each'] * 125:,.0f}",
            f"{seconds * 1e3:,.2f} ms, {sent / 1e3:,.0f} kB",
        )


def samplers() -> Iterable[Row]:
    yield "sampler", "coefficients a second", "kbit each"
    for kind in ("ternary", "binomial", "expected-weight", "from-bits", "fixed-weight"):
        yield f"`sample-{kind}`", *cells(bench(f"sample-{kind}", "lowgear", 32_768))[:2]


def parties() -> Iterable[Row]:
    yield "protocol", "parties", "triples a second", "kbit each", *SET_UP
    for protocol in LATTICE_PROTOCOLS:
        for count in (2, 3, 4, 8):
            yield (
                protocol,
                str(count),
                *cells(bench("triples", protocol, 65_000, "--parties", count)),
            )


def links() -> Iterable[Row]:
    yield "protocol", "link", "triples a second", "kbit each", *SET_UP
    for protocol in ("mascot", *LATTICE_PROTOCOLS):
        count = 3_000 if protocol == "mascot" else 130_000
        for link in ("1Gbit,0.3ms", "50Mbit,100ms"):
            yield protocol, link, *cells(bench("triples", protocol, count, "--network", link))


TABLES: dict[str, Callable[[], Iterable[Row]]] = {
    table.__name__: table for table in (blocks, rings, online, samplers, parties, links)
}

if __name__ == "__main__":
    for name in sys.argv[1:] or TABLES:
        for number, row in enumerate(TABLES[name]()):
            print(f"| {' | '.join(row)} |", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")
        print()
