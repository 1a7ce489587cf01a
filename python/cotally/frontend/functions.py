"""cotally's own functions. In a program they are steps, and on plain data they run at once."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

from cotally.frontend.recorder import active, holds
from cotally.lower.core.graph import current
from cotally.lower.traced import helpers

_P = ParamSpec("_P")
_T = TypeVar("_T")


def recorded(
    function: Callable[_P, _T], prefix: str = "", always: bool = False
) -> Callable[_P, _T]:
    """With `always`, it gives a secret in a program even if its arguments are plain."""

    @functools.wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        recorder = active()
        if recorder and (always or holds((args, kwargs))):
            return cast(_T, recorder.step(f"mpc.{prefix}{function.__name__}", args, kwargs))
        if holds((args, kwargs)):
            current()  # Refuses a secret outside its program.
        return function(*args, **kwargs)

    return call


to = recorded(helpers.to, always=True)
lookup = recorded(helpers.lookup)
check_range = recorded(helpers.check_range)
