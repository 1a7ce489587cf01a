"""Refuses randomness without a seed in a program, since it would become a public constant.

Fresh entropy and the global generators' functions are caught at the call. Generators that were
made earlier are compared before and after.
"""

import functools
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context, ContextVar
from types import FrameType, ModuleType
from typing import Any

from cotally.frontend import interpose
from cotally.frontend.generators import State, is_generator, reachable, state_of
from cotally.frontend.recorder import active
from cotally.lower.core.graph import current, refuse

_REASON = (
    "is random and has no seed. It would be drawn once, as the program is compiled, and become a "
    "constant that every party knows, so it hides nothing. For public random numbers, give a seed "
    "inside the function, as in np.random.default_rng(1). For secret noise, let each party give "
    "its own as an input"
)
_ENTROPY = {name: getattr(os, name) for name in ("urandom", "getrandom") if hasattr(os, name)}
_DRAW_NOTHING = {"getstate", "setstate", "get_state", "set_state"}
# These draw for whoever calls them.
_GO_BETWEENS = {__name__, interpose.__name__, "random", "secrets", "statistics", "uuid"}
_HOUSEKEEPERS = {"copy", "tempfile", "numpy.random._pickle"}
_NUMPYS_GLOBAL = "NumPy's global generator, which pandas' sample and SciPy's rvs also use,"


class _Watch:
    def __init__(self) -> None:
        self.generators: dict[int, tuple[str, Any, State]] = {}
        self.seeded: set[int] = set()

    def add(self, name: str, generator: Any) -> None:
        self.generators.setdefault(id(generator), (name, generator, state_of(generator)))

    def check(self, key: int) -> None:
        if key in self.seeded or key not in self.generators:
            return
        name, generator, before = self.generators[key]
        after, definition = state_of(generator), current().definition
        if after == before or (before.entropy is not None and after.entropy is None):
            return  # Unused, or given a seed meanwhile.
        if not any(state.is_seeded(definition.file) for state in (before, after)):
            raise refuse(f"{name} {_REASON}", at=definition)


_watch: ContextVar[_Watch | None] = ContextVar("watch", default=None)


@contextmanager
def randomness_refused(function: Callable[..., object]) -> Iterator[None]:
    """Must be within `interpose.interposing`."""
    watch, definition = _Watch(), current().definition
    for name, found in reachable(function):
        if is_generator(found):
            watch.add(f"the generator behind {name or 'a default value'}", found)
        elif any(found is source for source in _ENTROPY.values()):
            raise refuse(f"{name} {_REASON}", at=definition)
    token = _watch.set(watch)
    try:
        interpose.watch(os, _ENTROPY, _from_os)
        interpose.when_imported("random", _watch_python)
        interpose.when_imported("numpy.random", _watch_numpy)
        yield
    finally:
        _watch.reset(token)
    for key in watch.generators:
        watch.check(key)


def _guarded(original: Any, label: str, is_unseeded: Callable[..., bool]) -> Any:
    @functools.wraps(original)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        if _watch.get() and _is_for_the_program() and is_unseeded(*args, **kwargs):
            raise refuse(f"{label} {_REASON}")
        return original(*args, **kwargs)

    return guarded


def _entropy(original: Any) -> Any:
    return _guarded(original, "This call", lambda *_, **__: True)


def _from_os(_name: str, original: Any, _frame: FrameType) -> Any:
    return _entropy(original) if _is_for_the_program() else original


def _from_global(label: str, generator: Callable[[], object]) -> interpose.Answer:
    def is_unseeded(*_args: object, **_kwargs: object) -> bool:
        watch = _watch.get()
        if watch and id(generator()) not in watch.seeded:
            if not state_of(generator()).is_seeded(current().definition.file):
                return True
            watch.seeded.add(id(generator()))
        return False

    def lacks_a_seed(*args: object, **kwargs: object) -> bool:
        if watch := _watch.get():
            # What was drawn out of sight so far must not pass for seeded.
            watch.check(id(generator()))
            watch.seeded.add(id(generator()))
        return [*args, kwargs.get("a", kwargs.get("seed"))][0] is None

    def answer(name: str, original: Any, _frame: FrameType) -> Any:
        draws = name == "seed" or (hasattr(original, "__self__") and name not in _DRAW_NOTHING)
        if not draws or not _is_for_the_program():
            return original
        if name == "seed":
            return _guarded(original, f"{label}.seed()", lacks_a_seed)
        return _guarded(original, f"{label}.{name}", is_unseeded)

    return answer


_FROM_PYTHON = _from_global("random", lambda: sys.modules["random"].getstate.__self__)
_FROM_NUMPY = _from_global("np.random", lambda: sys.modules["numpy.random"].get_bit_generator())


def _watch_python(random: ModuleType) -> None:
    def seeding(original: Any) -> Any:
        return _guarded(original, "random.Random()", lambda _, a=None, version=2: a is None)

    interpose.watch(random, random.__all__, _FROM_PYTHON)
    # `secrets`, SystemRandom and NumPy's generators all get their entropy here.
    interpose.replace(random, "_urandom", _entropy)
    interpose.replace(random.Random, "seed", seeding)


def _watch_numpy(module: ModuleType) -> None:
    interpose.watch(module, module.__all__, _FROM_NUMPY)
    interpose.replace(module.mtrand, "_MT19937", _LegacyCore)
    if watch := _watch.get():
        watch.add(_NUMPYS_GLOBAL, module.get_bit_generator())


class _LegacyCore:
    """Stands in for MT19937 in `RandomState`, which takes entropy even if it has a seed."""

    def __init__(self, original: type) -> None:
        self._original = original

    def __instancecheck__(self, found: object) -> bool:
        return isinstance(found, self._original)

    def __call__(self, *args: object) -> object:
        made = Context().run(self._original, *args)
        if (watch := _watch.get()) and _is_for_the_program():
            watch.add("a RandomState", made)
        return made


def _is_for_the_program() -> bool:
    """Not so if a library is being imported, or wants a name for a file or a copy to fill in."""
    if not (recorder := active()):
        return False
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    asker = next(frame for frame in frames if frame.f_globals.get("__name__") not in _GO_BETWEENS)
    if recorder.callers.is_own(asker):
        return True
    is_housekeeper = asker.f_globals.get("__name__") in _HOUSEKEEPERS
    return not is_housekeeper and not recorder.callers.is_importing(asker)
