"""A Python function as a program's body."""

from __future__ import annotations

import inspect
import linecache
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cotally.errors import Error, ProgramError
from cotally.frontend.callers import Callers, definition_of
from cotally.frontend.handles import Symbol, handle_for
from cotally.frontend.interpose import interposing
from cotally.frontend.randomness import randomness_refused
from cotally.frontend.recorder import Recorder, cannot_take_secrets
from cotally.lower.core.graph import refuse
from cotally.lower.interpreter import Interpreter
from cotally.study.declaration import Declaration, declare
from cotally.study.locations import Location
from cotally.study.steps import RETURN, Step
from cotally.text import listed
from cotally.types import Align, Declared, Param

_NO_SYMBOL = ". That is a parameter or a row count; write n * pd.Timedelta(days=1) or the like"


def declare_function(
    function: Callable[..., Any],
    inputs: Mapping[str, Declared | Param],
    parties: Sequence[str] | None,
    precision: int,
    field: int | None,
    align: Align | None = None,
) -> Declaration:
    name = str(getattr(function, "__name__", "program"))
    declaration = declare(name, Function(function), inputs, parties, precision, field, align)
    try:
        inspect.signature(function).bind(**inputs)
    except (TypeError, ValueError) as mismatch:
        raise ProgramError(
            f"the parameters of {name} must be its inputs, {listed(inputs)}: {mismatch}"
        ) from None
    return declaration


@dataclass(frozen=True)
class Function:
    function: Callable[..., Any]
    as_read: bytes | None = None  # The program's file, as the command read it.
    elsewhere: Sequence[Step] = ()  # See `Recorder`.
    on_recorded: Callable[[Recorder], None] = field(default=lambda _: None)

    digest = None

    @property
    def location(self) -> Location:
        return definition_of(self.function)

    def text(self) -> bytes:
        """The file that defines the function, or else its cell of a notebook, or else nothing."""
        if self.as_read is not None:
            return self.as_read
        function = inspect.unwrap(self.function)
        with suppress(OSError, TypeError):
            return Path(inspect.getfile(function)).read_bytes()
        with suppress(OSError, TypeError):
            return "".join(inspect.findsource(function)[0]).encode()
        return b""

    def for_submissions(self) -> str:
        linecache.checkcache(self.location.file)
        if not (lines := linecache.getlines(self.location.file)):
            raise ProgramError(
                "submissions are bound to a program's text, so it must be in a file, or be a study"
            )
        return "".join(lines).rstrip()

    def lower(self, interpreter: Interpreter) -> object:
        graph, callers = interpreter.graph, Callers(self.function, sys._getframe())
        recorder = Recorder(interpreter, callers, handle_for, self.elsewhere)
        given = {name: handle_for(recorder, name) for name in interpreter.inputs}
        graph.between_steps = callers.line
        try:
            with recorder.recording(), interposing(self.function):
                with randomness_refused(self.function):
                    returned = self.function(**given)
                recorder.catch_up()
                outputs = recorder.encode(
                    dict(returned) if isinstance(returned, Mapping) else returned
                )
        except Exception as error:
            if graph.refusal is None and isinstance(error, Error):
                raise
            where, library = callers.blame(error)
            reason = f"{type(error).__name__}: {error}"
            reason += _NO_SYMBOL * (Symbol.__name__ in reason)
            reason += f"\n{cannot_take_secrets(library)}" if library else ""
            cause = None if error is graph.refusal else error
            raise graph.refusal or refuse(reason, at=where) from cause
        finally:
            graph.between_steps = lambda: None
        if graph.refusal:
            raise graph.refusal
        recorder.steps.append({"op": RETURN, "args": [outputs]})
        self.on_recorded(recorder)
        return interpreter.finish(outputs)
