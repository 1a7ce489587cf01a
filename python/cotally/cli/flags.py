"""The flags that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import click

Command: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Command], Command]


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def folder(purpose: str, required: bool = True) -> Decorator:
    kind = click.Path(file_okay=False, path_type=Path)
    return click.option(
        "--dir", "folder", required=required, type=kind, metavar="DIR", help=purpose
    )


def out(purpose: str) -> Decorator:
    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option("--out", required=True, type=kind, metavar="FILE", help=purpose)


def peers(purpose: str) -> Decorator:
    kind = click.Path(path_type=Path)
    return click.option("--peer", "peers", multiple=True, type=kind, metavar="CARD", help=purpose)


program = click.argument("program", metavar="PROGRAM")

params = click.option(
    "--param",
    "params",
    multiple=True,
    metavar="NAME=VALUE",
    help="The value of a parameter. All parties must give the same. May be repeated.",
)
explain = click.option(
    "--explain", is_flag=True, help="Also show, in words, the steps that give each output."
)

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

reading = together(
    click.option("--encoding", metavar="NAME", help="Of text files that are not UTF-8: cp1252."),
    click.option(
        "--date-order",
        metavar="dmy|mdy|ymd",
        help="Which comes first in dates such as 02/03/2024.  [default: what the column shows]",
    ),
)
inputs = together(
    click.option(
        "--input",
        "inputs",
        multiple=True,
        metavar="NAME[@OWNER]=VALUE",
        help="A literal (5, 1.25, [1,2,3], hex), a file (CSV, Excel, Parquet, Stata, SPSS, SAS, "
        ".npy), or one column of a file (pay.csv:salary). For mpc.CLIENTS, a folder. Repeat it "
        "for each input.",
    ),
    reading,
)

outputs = together(
    click.option(
        "--output",
        "outputs",
        multiple=True,
        metavar="NAME=FILE",
        help="Write an output to a .csv, .tsv, .xlsx, .json or .npy file, or bytes as they are to "
        "any other. May be repeated.",
    ),
    click.option(
        "--plot",
        "plots",
        multiple=True,
        metavar="[NAME=]FILE",
        help="Draw an output in a .png, .svg or .pdf file. May be repeated.",
    ),
)

sizes = click.option(
    "--size",
    "sizes",
    multiple=True,
    metavar="NAME[@OWNER]=ROWS",
    help="The rows of an input whose size the data sets. Without @OWNER, of each of its owners. "
    "For mpc.CLIENTS, their number.",
)

connections = together(
    peers("Another party's card. Repeat it for each."),
    click.option(
        "--listen",
        metavar="HOST:PORT",
        help="Where to accept connections.  [default: the card's port, on all interfaces]",
    ),
)
own_folder = together(folder("This party's folder, made by `init`."), connections)
yes = click.option("--yes", is_flag=True, help="Run without asking for approval.")

roster = click.option(
    "--roster",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="A contributor's card, or a folder of them. Submissions must be signed by these.",
)
contributors = together(
    roster,
    click.option(
        "--least",
        type=click.IntRange(1),
        metavar="N",
        help="Refuse to run with fewer contributors to an input.  [default: half of those "
        "invited or received, and at least 3]",
    ),
)
admission = together(
    contributors,
    click.option(
        "--again",
        is_flag=True,
        help="Run on submissions that overlap an earlier run's, although the difference between "
        "the results can give a contributor away. Every party must give it.",
    ),
)

protocol = click.option(
    "--protocol",
    metavar="auto|mascot|lowgear|highgear",
    help="The preprocessing protocol.  [default: auto, the faster of mascot and lowgear]",
)
nonlinear = click.option(
    "--nonlinear",
    metavar="auto|field|tinyot|garbled",
    help="Where comparisons and bit work run.  [default: auto, each where it is cheapest]",
)
rule_out = click.option(
    "--rule-out",
    multiple=True,
    metavar="lpn,lattices",
    help="Assumptions that this party's security must not rest on, whatever its peers prefer.",
)
security = click.option(
    "--security",
    type=int,
    metavar="40|64|128",
    help="Statistical security in bits.  [default: 40]",
)
masking_bits = click.option(
    "--masking-bits",
    type=int,
    metavar="N",
    help="Accept masks that hide with only N bits, if the field has no room for wider ones.  "
    "[default: the security level]",
)
threads = click.option(
    "--threads",
    type=int,
    metavar="N",
    help="Threads for each party.  [default: the cores, shared among the parties on this machine]",
)
timeout = click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    help="How long to wait for a silent peer. Without it, late starters are awaited indefinitely.",
)
network = click.option(
    "--network",
    metavar="RATE,ROUND_TRIP",
    help="Such as 50Mbit,100ms. Shapes the links between local parties, and informs estimates. "
    "Without it, a party measures its links.",
)
state = click.option(
    "--state",
    metavar="DIR",
    help="A folder in which `run` keeps the parties' keys and material between runs.",
)

options = together(protocol, nonlinear, rule_out, security, masking_bits, threads, timeout, network)
