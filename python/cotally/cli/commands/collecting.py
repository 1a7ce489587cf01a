"""Commands for contributors, and for the parties that invite them and collect from them."""

from pathlib import Path
from typing import Any

import click

from cotally.cli import flags
from cotally.cli.report import Report, reporting


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@flags.folder("This party's folder, made by `init`.")
@click.option("--study", required=True, metavar="STUDY", help="The study that they contribute to.")
@click.option("--revoke", is_flag=True, help="End these contributors' invitations.")
@reporting
def invite(**arguments: Any) -> Report:
    """Give this party's invitation code for each contributor.

    From then on, this party counts only submissions to the study that carry one of its codes, and
    only the latest for each. A name keeps its code. With no NAME, all codes are shown.

    \b
    Example:
      cotally invite mill shop bank --dir city --study survey.study
    """
    from cotally.cli import invite

    return invite.invite(**arguments)


@click.command()
@flags.together(flags.program, flags.peers("A party's card. Repeat it for each."), flags.inputs)
@flags.out("The submission.")
@click.option(
    "--code",
    "codes",
    multiple=True,
    metavar="CODE",
    help="An invitation code. Repeat it for each party that gave one, in any order.",
)
@flags.folder("A contributor's folder from `init`, to sign with.", required=False)
@reporting
def submit(**arguments: Any) -> Report:
    """Make a contributor's submission, with no connection.

    It serves only this program and these parties, and all of them together are needed to read it.

    \b
    Example:
      cotally submit survey.py --peer city.card --peer university.card \\
                               --input pay=41000 --out mill.sub
    """
    from cotally.cli import submit

    return submit.submit(**arguments)


_FILE = click.Path(dir_okay=False, path_type=Path)


def _limit(name: str, default: int, metavar: str, purpose: str) -> flags.Decorator:
    kind = click.IntRange(1, 10**9)
    return click.option(
        name, type=kind, default=default, show_default=True, metavar=metavar, help=purpose
    )


@click.command()
@click.argument("program", metavar="STUDY")
@flags.folder("This party's folder, made by `init`.")
@flags.peers("Another party's card. Repeat it for each.")
@click.option(
    "--inbox",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Where to store submissions. With several inputs, each has a folder of its name in it.",
)
@click.option("--listen", required=True, metavar="HOST:PORT", help="Where to serve the form.")
@click.option("--certificate", type=_FILE, metavar="FILE", help="The site's certificate, in PEM.")
@click.option("--key", type=_FILE, metavar="FILE", help="The certificate's private key, in PEM.")
@click.option(
    "--proxy",
    "proxies",
    multiple=True,
    metavar="ADDRESS",
    help="The IP address or network of a proxy in front, whose X-Forwarded-For is believed.",
)
@click.option("--upload", metavar="URL", help="Serve the page that `form --upload URL` writes.")
@flags.roster
@_limit("--max-upload", 50, "MB", "The largest submission.")
@_limit("--max-inbox", 5000, "MB", "The most that the inbox may hold.")
@_limit("--rate", 100, "N", "Requests a second from one address.")
def collect(**arguments: Any) -> None:
    """Serve the contributors' form, and store their submissions.

    It runs until it is stopped. Beyond loopback it needs a certificate or a proxy. If the other
    parties have invited the contributors too, they fetch the submissions at the run.

    \b
    Example:
      cotally collect survey.study --dir city --peer university.card \\
                                   --inbox inbox --listen 127.0.0.1:8080
    """
    from cotally.cli import collect

    collect.collect(**arguments)


@click.command()
@click.argument("program", metavar="STUDY")
@flags.peers("A party's card. Repeat it for each.")
@flags.out("The page.")
@click.option(
    "--upload",
    metavar="URL",
    help="The address of a party's `collect`, to which the page can send even from a file.",
)
@reporting
def form(**arguments: Any) -> Report:
    """Make the page on which contributors enter and encrypt their answers in a browser.

    It is one file that needs no network. Every party gets the same bytes, and can publish their
    hash.

    \b
    Example:
      cotally form survey.study --peer city.card --peer university.card --out form.html
    """
    from cotally.cli import form

    return form.form(**arguments)


COMMANDS = form, invite, submit, collect
