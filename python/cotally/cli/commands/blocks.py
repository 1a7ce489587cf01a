"""Commands that run a building block, with no program."""

from pathlib import Path
from typing import Any

import click

from cotally import _engine
from cotally.cli import auction_bench, flags
from cotally.cli.prf_bench import PRF_BENCHMARKS
from cotally.cli.report import Report, reporting

_BENCHMARKS = _engine.BENCHMARKS | {name: each.purpose for name, each in PRF_BENCHMARKS.items()}
_BENCHMARKS["auction"] = auction_bench.PURPOSE
_ENGINES = "tinytable", "tinytable-linear", "tinytable-minimac", "tinyot", "garbled"


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--input",
    "inputs",
    multiple=True,
    metavar="HEX",
    help="A big-endian number. Repeat it for each of the circuit's inputs, in order.",
)
@click.option(
    "--engine",
    type=click.Choice(_ENGINES, case_sensitive=False),
    help="How to evaluate it.  [default: tinytable for two parties, else tinyot]",
)
@click.option(
    "--parties",
    type=click.IntRange(2, 16),
    default=2,
    show_default=True,
    metavar="N",
    help="How many parties. They own the inputs in turn.",
)
@click.option(
    "--copies",
    type=click.IntRange(1, 2**20),
    default=1,
    show_default=True,
    metavar="N",
    help="Evaluate it so many times at once, to measure the rate.",
)
@click.option(
    "--security",
    type=click.Choice(["40", "64"]),
    help="Statistical security in bits.  [default: 40]",
)
@flags.together(flags.timeout, flags.network)
@reporting
def circuit(**arguments: Any) -> Report:
    """Evaluate a Bristol Fashion circuit, with all parties on this machine.

    \b
    Example:
      cotally circuit adder64.txt --input 2a --input ff --engine garbled --parties 3
    """
    from cotally.cli import circuit

    return circuit.evaluate(**arguments)


@click.command(
    epilog="\b\nWHAT is one of:\n"
    + "\n".join(f"  {name:24}{purpose}" for name, purpose in _BENCHMARKS.items())
)
@click.argument("what", type=click.Choice(list(_BENCHMARKS)), metavar="WHAT")
@click.option(
    "--parties",
    type=click.IntRange(2, 1000),
    default=2,
    show_default=True,
    metavar="N",
    help="How many parties.",
)
@click.option(
    "--field",
    type=click.Choice(["64", "128", "256", "gf2"], case_sensitive=False),
    default="128",
    show_default=True,
    help="The bits of the prime field, or gf2 for GF(2^128).",
)
@click.option(
    "--count",
    type=click.IntRange(1, 2**32),
    metavar="N",
    help="How many items to time.  [default: depends on WHAT]",
)
@flags.together(flags.protocol, flags.security, flags.threads, flags.timeout, flags.network)
@reporting
def bench(**arguments: Any) -> Report:
    """Measure a building block, with all parties on this machine.

    \b
    Example:
      cotally bench triples --field 128 --count 100000
    """
    from cotally.cli import bench

    return bench.measure(**arguments)


COMMANDS = circuit, bench
