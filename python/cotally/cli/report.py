"""What a command has to show when it is done."""

import functools
import json
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

from cotally.cli import flags
from cotally.cli.console import say
from cotally.errors import Error


@dataclass(frozen=True)
class Report:
    """The result in both forms, of which only the one that is shown gets made."""

    data: Callable[[], Mapping[str, object]]
    text: Callable[[], str]
    remark: str = ""  # For people, and no part of the result.
    failure: Error | None = None  # Raised once the result is safely shown.
    beside_a_file: bool = False  # Standard output carries a file, so this goes to standard error.

    def show(self, as_json: bool) -> None:
        shown = json.dumps(self.data(), allow_nan=False) if as_json else self.text()
        print(shown, file=sys.stderr if self.beside_a_file else sys.stdout, flush=True)
        if self.remark and not as_json:
            say(f"\n{self.remark}")
        if self.failure:
            raise self.failure


def reporting(work: Callable[..., Report]) -> flags.Command:
    """Prints the work's report, and keeps all else, such as a program's prints, off that stream."""

    @flags.as_json
    @functools.wraps(work)
    def command(as_json: bool, **arguments: Any) -> None:
        with redirect_stdout(sys.stderr):
            report = work(**arguments)
        report.show(as_json)

    return command
