"""Runs a cryptographic function on plain values: compiled as for secrets, and simulated."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, cast

from cotally import _engine
from cotally.frontend.functions import recorded
from cotally.frontend.recorder import active
from cotally.lower.built_in import BuiltIn
from cotally.lower.compiler import compile_program
from cotally.study.declaration import declare

_P = ParamSpec("_P")
_programs_field: ContextVar[int | None] = ContextVar("field", default=None)


@contextmanager
def in_field(field: int | None) -> Iterator[None]:
    """For a program that is called on plain data."""
    token = _programs_field.set(field)
    try:
        yield
    finally:
        _programs_field.reset(token)


def also_on_plain_values(function: Callable[_P, Any]) -> Callable[_P, Any]:
    """`function` gives a secret or a tuple of them, and takes the keyword `field`."""
    as_step = recorded(function, "crypto.", always=True)

    @functools.wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> Any:
        if active():
            return as_step(*args, **kwargs)
        field = cast(int | None, kwargs.get("field")) or _programs_field.get()
        return _simulated(lambda: function(*args, **kwargs), field)

    return call


def _simulated(compute: Callable[[], Any], field: int | None) -> Any:
    def outputs() -> dict[str, Any]:
        results = compute()
        parts = results if isinstance(results, tuple) else (results,)
        return {str(at): part for at, part in enumerate(parts)}

    program = declare("clear", BuiltIn(outputs), {}, ("a", "b"), 0, field)
    compiled = compile_program(program, security=40, rows={})
    try:
        results = tuple(compiled.decode(compiled.code.simulate([])).values())
    except _engine.RequirementFailed as failed:
        raise compiled.failure(*failed.args) from None
    return results if len(results) > 1 else results[0]
