"""`mpc.iterate` and `mpc.reveal`, in a program and on plain data."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from cotally.frontend.recorder import Held, active, holds
from cotally.lower.core.graph import current, refuse
from cotally.lower.loops import iteration
from cotally.study.steps import ITERATE

_T = TypeVar("_T")


def iterate(
    step: Callable[[Any], Any],
    start: Any,
    until: Callable[[Any, Any], Any] | None = None,
    *,
    max_steps: int,
) -> tuple[Any, Any]:
    """Repeats `state = step(state)`, at most `max_steps` times or until `until(old, new)` holds.

    Returns the last state, and whether `until` held. A state is an array or a tuple of arrays.
    With `until`, every party learns the number of steps. In a program both functions are called
    only once, so they must change nothing outside themselves.
    """
    is_tuple = isinstance(start, tuple)
    first = list(start) if is_tuple else [start]

    def state_of(arrays: Sequence[Any]) -> Any:
        if not is_tuple:
            return arrays[0]
        return start._make(arrays) if hasattr(start, "_make") else tuple(arrays)

    def body(*old: Any) -> tuple[list[Any], Any]:
        new = step(state_of([x.copy() for x in old] if until else old))
        if is_tuple != isinstance(new, tuple) or (is_tuple and len(new) != len(old)):
            wanted = f"a tuple of {len(old)}" if is_tuple else "one array"
            raise refuse(f"each step of mpc.iterate must give {wanted}, as its start is")
        arrays = list(map(_as_array, new if is_tuple else [new]))
        return arrays, until(state_of(old), state_of(arrays)) if until else False

    if recorder := active():
        last, done = recorder.step(ITERATE, (list(map(_as_array, first)), body, max_steps))
    else:
        if holds(first):
            current()  # Refuses a secret outside its program.
        last, done = _on_plain_values(list(map(_as_array, first)), body, max_steps)
    return state_of(last), done


def reveal(x: _T) -> _T:
    """Returns `x`, which every party learns during the run. It is an array or a tuple of them."""
    if isinstance(x, tuple):
        return cast(_T, getattr(x, "_make", tuple)(map(reveal, x)))
    if not holds(x):
        return x
    current()
    return cast(_T, cast(Any, active()).step("mpc.reveal", (x,)))


def _as_array(x: Any) -> Any:
    if isinstance(x, Held):
        return x
    if hasattr(x, "iloc"):
        raise refuse(iteration.ONLY_ARRAYS)
    recorder = active()
    return recorder.step("np.array", [x]) if recorder and holds(x) else np.array(x)[()]


def _on_plain_values(
    state: list[Any], body: iteration.Body, max_steps: int
) -> tuple[list[Any], bool]:
    for _ in range(iteration.checked_steps(max_steps)):
        new, done = body(*state)
        for old, x in zip(state, new, strict=True):
            iteration.check_shape(np.shape(old), np.shape(x))
        if np.ndim(done) or np.asarray(done).dtype != bool:
            raise refuse(iteration.ONE_TRUTH)
        state = new
        if done:
            break
    return state, bool(done)
