"""The commands, their flags and their help.

Each imports its work only when it runs, so that `--help` and `init` need not load NumPy.
"""

from importlib import import_module

import click

from cotally import _engine

_MODULES = "trial", "deployed", "standing", "collecting", "blocks"


class _Commands(click.Group):
    """Imports the modules in turn, and no further than the command that is asked for."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        self._load(until=cmd_name)
        return super().get_command(ctx, cmd_name)

    def list_commands(self, ctx: click.Context) -> list[str]:
        self._load(until=None)
        return super().list_commands(ctx)

    def _load(self, until: str | None) -> None:
        for module in _MODULES:
            if until not in self.commands:
                for command in import_module(f"{__name__}.{module}").COMMANDS:
                    self.add_command(command)


@click.group(
    cls=_Commands,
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
