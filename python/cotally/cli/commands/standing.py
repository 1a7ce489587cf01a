"""Commands for a party that stays up, for its record, and for a relay."""

from pathlib import Path
from typing import Any

import click

from cotally.cli import flags
from cotally.cli.report import Report, reporting

_study = click.argument("study", type=click.Path(dir_okay=False, path_type=Path))
_folder = flags.folder("This party's folder, made by `init`.")
_file = click.Path(dir_okay=False, path_type=Path)
_console = flags.together(
    click.option(
        "--console",
        metavar="[HOST:]PORT",
        help="Also serve a web page on which this party's staff approve studies and read results. "
        "A port alone is on loopback.",
    ),
    click.option(
        "--console-user",
        "console_users",
        multiple=True,
        metavar="NAME",
        help="A person who gets a token, in DIR/service/tokens. May be repeated.  "
        "[default: this account]",
    ),
    click.option(
        "--console-name",
        "console_names",
        multiple=True,
        metavar="HOST",
        help="A further host name under which browsers reach it, by HTTPS. May be repeated.",
    ),
    click.option(
        "--console-certificate",
        type=_file,
        metavar="FILE",
        help="Its TLS certificate, in PEM. It is needed on any address but loopback.",
    ),
    click.option(
        "--console-key", type=_file, metavar="FILE", help="Its private key, if in another file."
    ),
)


@click.command()
@flags.together(flags.own_folder, flags.reading, flags.contributors)
@click.option(
    "--stock",
    type=click.IntRange(0),
    default=1000,
    show_default=True,
    metavar="MB",
    help="Prepare material while idle, until the stock has about this size. 0 prepares none.",
)
@flags.together(_console, flags.options)
def serve(folder: Path, **arguments: Any) -> None:
    """Stay up, and run the studies that this party has approved or requested.

    Every member of the consortium runs it, with the cards of all the others. Inputs come from the
    sources in DIR/policy.toml. It logs to standard error. Ctrl-C or SIGTERM stops it once the job
    under way has ended, and a second one stops it at once.

    \b
    Example:
      cotally serve --dir north --peer south.card --peer west.card
    """
    from cotally.service.folder import Folder

    # Before the slow imports, so that a request can be queued at once.
    lock = (owned := Folder.owned(folder)).claim()
    from cotally.cli.service import serve

    serve.serve(owned, lock, **arguments)


@click.command()
@flags.together(_study, _folder)
@click.option(
    "--runs",
    type=click.IntRange(1),
    metavar="N",
    help="How often peers may run it from now on.  [default: 1, or with --until any number]",
)
@click.option("--until", metavar="DATE", help="The last day, in UTC, or a time in ISO 8601.")
@click.option(
    "--param",
    "params",
    multiple=True,
    metavar="NAME=VALUE",
    help="Allow only this value of a parameter. May be repeated.",
)
@click.option(
    "--revoke",
    is_flag=True,
    help="End the approval, or turn down a pending study. STUDY may then be a digest.",
)
@reporting
def approve(**arguments: Any) -> Report:
    """Let peers run a study with this party's service.

    Read the study first, with `cotally plan --explain`. The approval is for this very file, and
    replaces any earlier one of it. This party's policy still holds.

    \b
    Example:
      cotally approve wages.study --dir south --runs 12
    """
    from cotally.cli.service import decisions

    return decisions.approve(**arguments)


@click.command()
@flags.together(_study, _folder, flags.params, flags.outputs)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Withdraw the request if its run has not begun by then. Without it, it waits.",
)
@reporting
def request(**arguments: Any) -> Report:
    """Have this party's service run a study, and show the result.

    This counts as this party's approval of the one run. A peer that has not approved the study
    gets it as pending, and the exit code is then 3.

    \b
    Example:
      cotally request wages.study --dir north --output mean=mean.csv
    """
    from cotally.cli.service import request

    return request.request(**arguments)


@click.command()
@_folder
@reporting
def resume(folder: Path) -> Report:
    """Let a service that has halted after cheating run jobs again.

    Find the cause first: each further run can give a cheater another answer.

    \b
    Example:
      cotally resume --dir north
    """
    from cotally.cli.service import decisions

    return decisions.resume(folder)


@click.command()
@flags.folder("A party's folder, or a copy of its record, head and card.")
@click.option(
    "--verify", is_flag=True, help="Check the chain and the signatures. Exit with 4 if altered."
)
@click.option(
    "--archive",
    "archives",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="An earlier runs.jsonl that was moved away. Repeat it for each, the oldest first.",
)
@click.option(
    "--head",
    "heads",
    multiple=True,
    metavar="NUMBER:SHA256",
    help="Verify, and require a line that was noted earlier. May be repeated.",
)
@reporting
def records(**arguments: Any) -> Report:
    """List a party's runs and approvals, or check that their record is unaltered.

    \b
    Example:
      cotally records --dir north --verify
    """
    from cotally.cli import records

    return records.records(**arguments)


@click.command()
@click.option("--listen", required=True, metavar="HOST:PORT", help="Where to accept connections.")
@flags.peers("The card of a party that may wait here. Repeat it for each.  [default: anyone may]")
def relay(listen: str, peers: tuple[Path, ...]) -> None:
    """Join the connections of parties that can only dial out.

    Those parties name it with `cotally init --relay`. It has no key and stores nothing, and can
    neither read nor alter what it passes on. Ctrl-C or SIGTERM stops it.

    \b
    Example:
      cotally relay --listen 0.0.0.0:443 --peer north.card --peer south.card
    """
    from cotally.cli import relay

    relay.relay(listen, peers)


COMMANDS = serve, approve, request, resume, records, relay
