"""Commands for one party among several machines."""

from pathlib import Path
from typing import Any

import click

from cotally.cli import flags
from cotally.cli.report import Report, reporting


@click.command()
@click.argument("name")
@click.option(
    "--address",
    metavar="HOST:PORT",
    help="Where the others can reach this party. A contributor needs none, nor does one party "
    "that can only dial out.",
)
@click.option(
    "--relay",
    metavar="HOST:PORT",
    help="In the place of an address: the `cotally relay` at which the others call this party.",
)
@flags.folder("The folder for the private key and the card.")
@reporting
def init(name: str, address: str | None, relay: str | None, folder: Path) -> Report:
    """Make a party's private key and its public card.

    NAME is the party's name in programs. Send DIR/NAME.card to the others, and keep the rest of
    DIR private. An existing key is never overwritten.

    \b
    Example:
      cotally init north --address north.example.org:7000 --dir north
    """
    from cotally.cli import identity

    return identity.init(name, address, relay, folder)


@click.command()
@flags.program
@flags.together(flags.own_folder, flags.inputs, flags.params, flags.outputs, flags.admission)
@flags.together(flags.explain, flags.yes, flags.options)
@reporting
def party(**arguments: Any) -> Report:
    """Take part in a computation, with this party's own inputs.

    It checks the inputs, connects to the peers, shows who learns what, and asks before any secret
    moves. Parties may start in any order. PROGRAM is a study, which runs no code, or a .py file,
    which runs on this machine with all your rights.

    \b
    Example:
      cotally party clinics.study --dir north --peer south.card --peer west.card \\
                                  --input visits=north.csv:visits
    """
    from cotally.cli import party

    return party.take_part(**arguments)


@click.command()
@flags.together(flags.program, flags.own_folder, flags.sizes, flags.params)
@click.option(
    "--runs",
    type=click.IntRange(1, 10**6),
    default=1,
    show_default=True,
    metavar="K",
    help="How many runs to prepare for.",
)
@click.option(
    "--ray",
    metavar="ADDRESS",
    help="Spread this party's work over its own Ray cluster. --threads then counts the workers.",
)
@flags.options
@reporting
def prepare(**arguments: Any) -> Report:
    """Make a program's keys and material ahead of time, without any data.

    All parties call it together, with the same sizes. It adds to the stock in DIR, from which
    `party` then takes what it needs. Stock that is copied, or restored from a backup, is retired.

    \b
    Example:
      cotally prepare clinics.py --dir north --peer south.card --peer west.card \\
                                 --size visits=1000 --runs 12
    """
    from cotally.cli import prepare

    return prepare.prepare(**arguments)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@flags.out("The same data, under the fresh key.")
@flags.folder("This party's folder.", required=False)
@flags.together(flags.connections, flags.yes, flags.options, flags.state)
@reporting
def rekey(**arguments: Any) -> Report:
    """Move a sealed file to a fresh key, without anyone seeing its data.

    All parties call it together, or one call has the --state of local runs. Old keys are kept.

    \b
    Example:
      cotally rekey pay.sealed --out new.sealed --dir north --peer south.card
    """
    from cotally.cli import rekey

    return rekey.rekey(**arguments)


@click.command()
@flags.own_folder
@click.option(
    "--timeout", type=float, metavar="SECONDS", help="How long to wait for peers.  [default: 30]"
)
@reporting
def doctor(**arguments: Any) -> Report:
    """Check each peer's reachability, key, version, round trip and rate.

    All parties call it at about the same time. It says what to mend, and moves no secret.

    \b
    Example:
      cotally doctor --dir north --peer south.card --peer west.card
    """
    from cotally.cli import doctor

    return doctor.doctor(**arguments)


@click.command()
@flags.folder("A party's folder, or the --state of local runs.")
@click.option(
    "--check",
    is_flag=True,
    help="Exit with 1 if the service is stopped, 3 if it waits for a peer, and 4 if it has halted.",
)
@reporting
def status(folder: Path, check: bool) -> Report:
    """Show the keys and material in stock, and a service's health, approvals and pending studies.

    \b
    Example:
      cotally status --dir north
    """
    from cotally.cli import status

    return status.status(folder, check)


COMMANDS = init, party, prepare, rekey, doctor, status
