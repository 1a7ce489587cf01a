"""Refuses randomness without a seed while tracing, since it would become a public constant.

Fresh entropy and the global generators' functions are caught at the call. Generators that were
made earlier are compared before and after.
"""

import functools
import os
import random
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import Context, ContextVar
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from itertools import takewhile
from types import ModuleType
from typing import Any

from cotally.compiler.generators import State, is_generator, reachable, state_of
from cotally.compiler.graph import current, refuse
from cotally.compiler.locations import is_library

_REASON = (
    "is random and has no seed. It would be drawn once, as the program is compiled, and become a "
    "constant that every party knows, so it hides nothing. For public random numbers, give a seed "
    "inside the function, as in np.random.default_rng(1). For secret noise, let each party give "
    "its own as an input"
)
_ENTROPY = [getattr(os, name) for name in ("urandom", "getrandom") if hasattr(os, name)]
_DRAW_NOTHING = {"seed", "getstate", "setstate", "get_state", "set_state"}
# These draw for whoever calls them.
_GO_BETWEENS = {__name__, "random", "secrets", "statistics", "uuid"}
_HOUSEKEEPERS = {"copy", "tempfile", "numpy.random._pickle"}
_INSTALLED = re.compile(r"/(site|dist)-packages/")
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
_lock = threading.RLock()
_tracers = 0
_undo = ExitStack()


@contextmanager
def randomness_refused(function: Callable[..., object]) -> Iterator[None]:
    watch, definition = _Watch(), current().definition
    for name, found in reachable(function):
        if is_generator(found):
            watch.add(f"the generator behind {name or 'a default value'}", found)
        elif any(found is source for source in _ENTROPY):
            raise refuse(f"{name} {_REASON}", at=definition)
    with _watching(watch):
        yield
    for key in watch.generators:
        watch.check(key)


@contextmanager
def _watching(watch: _Watch) -> Iterator[None]:
    """Several threads may trace at once: the last to finish restores everything."""
    global _tracers
    token = _watch.set(watch)
    with _lock:
        _tracers += 1
        if _tracers == 1:
            _patch_python()
    try:
        if "numpy.random" in sys.modules:
            _watch_numpy()
        yield
    finally:
        _watch.reset(token)
        with _lock:
            _tracers -= 1
            if _tracers == 0:
                _undo.close()


def _replace(owner: object, name: str, stand_in: object) -> None:
    _undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, stand_in)


def _guard(owner: object, name: str, label: str, is_unseeded: Callable[..., bool]) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        if _watch.get() and _is_for_the_program() and is_unseeded(*args, **kwargs):
            raise refuse(f"{label} {_REASON}")
        return original(*args, **kwargs)

    _replace(owner, name, guarded)


def _guard_global(module: ModuleType, label: str, generator: Callable[[], object]) -> None:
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

    _guard(module, "seed", f"{label}.seed()", lacks_a_seed)
    for name in module.__all__:
        if name not in _DRAW_NOTHING and hasattr(getattr(module, name), "__self__"):
            _guard(module, name, f"{label}.{name}", is_unseeded)


def _patch_python() -> None:
    for source in _ENTROPY:
        _guard(os, source.__name__, "This call", lambda *_, **__: True)
    # `secrets`, SystemRandom and NumPy's generators all get their entropy here.
    _guard(random, "_urandom", "This call", lambda _: True)
    _guard(random.Random, "seed", "random.Random()", lambda _, a=None, version=2: a is None)
    _guard_global(random, "random", lambda: random.getstate.__self__)  # type: ignore[attr-defined]
    sys.meta_path.insert(0, finder := _AwaitingNumpy())
    _undo.callback(sys.meta_path.remove, finder)


def _watch_numpy() -> None:
    module = import_module("numpy.random")  # Waits, if another thread is importing it.
    with _lock:
        if _tracers and not isinstance(module.mtrand._MT19937, _LegacyCore):
            _replace(module.mtrand, "_MT19937", _LegacyCore(module.MT19937))
            _guard_global(module, "np.random", module.get_bit_generator)
    if watch := _watch.get():
        watch.add(_NUMPYS_GLOBAL, module.get_bit_generator())


class _AwaitingNumpy:
    """Watches `numpy.random` once it is imported. Importing it here would slow every start."""

    def find_spec(self, name: str, path: Any = None, target: object = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name == "numpy.random" else None
        if spec:
            execute = spec.loader.exec_module

            def execute_and_watch(module: ModuleType) -> None:
                execute(module)
                _watch_numpy()

            spec.loader.exec_module = execute_and_watch
        return spec  # type: ignore[no-any-return]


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
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    asker = next(frame for frame in frames if frame.f_globals.get("__name__") not in _GO_BETWEENS)
    if asker.f_code.co_filename == current().definition.file:
        return True
    if asker.f_globals.get("__name__") in _HOUSEKEEPERS:
        return False
    is_installed = is_library(asker.f_globals.get("__name__")) or _INSTALLED.search(
        asker.f_code.co_filename
    )
    inner = takewhile(lambda frame: frame.f_code.co_filename != current().definition.file, frames)
    return not (is_installed and any("importlib._boot" in f.f_code.co_filename for f in inner))
