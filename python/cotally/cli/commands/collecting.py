"""Commands for contributors, and for the parties that invite them and collect from them."""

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


COMMANDS = invite, submit
