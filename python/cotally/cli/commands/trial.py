"""Commands that try a program on one machine."""

from typing import Any

import click

from cotally.cli import flags
from cotally.cli.report import Report, reporting


@click.command()
@flags.together(flags.program, flags.inputs, flags.params, flags.outputs)
@flags.together(flags.options, flags.state)
@reporting
def run(**arguments: Any) -> Report:
    """Run all parties on this machine, with the real protocols.

    Each party is a process, and they talk over TLS on loopback. This machine sees every input, so
    use `party` where the data must stay apart.

    \b
    Example:
      cotally run clinics.py --input visits@north=north.csv:visits \\
                             --input visits@south=south.csv:visits
    """
    from cotally.cli import local

    return local.run(**arguments)


@click.command()
@flags.together(flags.program, flags.inputs, flags.params, flags.outputs)
@flags.together(flags.options, flags.state)
@reporting
def simulate(**arguments: Any) -> Report:
    """Run the compiled program in the clear, for quick debugging.

    It takes the flags of `run` and gives the same outputs, with no cryptography.

    \b
    Example:
      cotally simulate millionaires.py --input a=5 --input b=7
    """
    from cotally.cli import local

    return local.simulate(**arguments)


@click.command()
@flags.together(flags.program, flags.inputs)
@reporting
def check(**arguments: Any) -> Report:
    """Check one owner's inputs against the program, alone and offline.

    A bad cell is named by file, row and column. Nothing is sent anywhere.

    \b
    Example:
      cotally check clinics.py --input visits@north=north.csv:visits
    """
    from cotally.cli import offline

    return offline.check(**arguments)


@click.command()
@flags.program
@flags.together(flags.sizes, flags.params, flags.explain, flags.options, flags.state)
@reporting
def plan(**arguments: Any) -> Report:
    """Show who learns what, and what a run will cost.

    It lists each output with its range, all else that is revealed, and the cost by source line.
    No data is needed.

    \b
    Example:
      cotally plan clinics.py --size visits=1000 --network 50Mbit,100ms
    """
    from cotally.cli import offline

    return offline.plan(**arguments)


@click.command(name="compile")
@flags.together(flags.program, flags.sizes, flags.out("The study."))
@reporting
def compile_study(**arguments: Any) -> Report:
    """Write a Python program as a study, which others can run without executing your code.

    Every command takes a study in place of the program. It serves any row counts, but for those
    that --size fixes. A function that uses a row count as a Python number needs that.

    \b
    Example:
      cotally compile clinics.py --out clinics.study
    """
    from cotally.cli import offline

    return offline.compile_study(**arguments)


COMMANDS = run, simulate, check, plan, compile_study
