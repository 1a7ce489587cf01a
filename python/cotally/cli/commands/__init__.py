"""The commands, their flags and their help.

Each imports its work only when it runs, so that `--help` and `init` need not load NumPy.
"""

import click

from cotally import _engine
from cotally.cli.commands import blocks, collecting, deployed, standing, trial


@click.group(
    commands=[
        *trial.COMMANDS,
        *deployed.COMMANDS,
        *standing.COMMANDS,
        *collecting.COMMANDS,
        *blocks.COMMANDS,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(_engine.VERSION, message="%(prog)s %(version)s")
def cotally() -> None:
    """Compute on several organisations' private data, with none seeing another's.

    Try a program on one machine with `simulate`, `plan` and `run`. To run it between machines,
    its author calls `compile` and sends the others the study. Each party calls `init` once, sends
    the others its card, and then calls `party`, or stays up with `serve`.

    \b
    Exit codes:
      2  the program or an input is refused
      3  a peer is unreachable, silent, unknown, or runs another program
      4  cheating was detected
    """
