"""The `cotally` command: its start, and how errors become messages and exit codes."""

import gc
import io
import os
import sys
import warnings

import click

from cotally.cli.commands import cotally
from cotally.cli.console import complain, explain, guard_streams, say
from cotally.errors import Error
from cotally.text import without_passwords

_INTERRUPTED = 130


def main() -> int:
    # The engine does the arithmetic, and idle BLAS threads slow the start and make forks unsafe.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.set_threshold(200_000)  # Imports make about that many objects, and none is garbage.
    guard_streams()
    warnings.showwarning = _show_warning
    try:
        return cotally.main(prog_name="cotally", standalone_mode=False) or 0
    except click.ClickException as misuse:
        misuse.show(shown := io.StringIO())
        say(without_passwords(shown.getvalue()).rstrip())
        return misuse.exit_code
    except (click.Abort, KeyboardInterrupt):
        say("Interrupted.")
        return _INTERRUPTED
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        complain("Error", explain(error))
        return error.exit_code if isinstance(error, Error) else 1
    finally:
        gc.freeze()  # Or the exit spends a tenth of a small job's time on collecting NumPy.


def _show_warning(message: Warning | str, *_where: object, **_more: object) -> None:
    complain("Warning", message)
