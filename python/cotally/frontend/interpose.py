"""Makes modules answer a program otherwise than anyone else, while its function runs.

NumPy's functions do not look for secrets inside a list, and pandas' never look. So the program gets
stand-ins for them. A module's own contents stay as they are: for that time it has a class which
sees who asks. Other threads, and modules that are being imported, get the originals.
"""

import functools
import inspect
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType, ModuleType
from typing import Any, TypeAlias, cast

import numpy as np

from cotally.frontend.recorder import Held, active, holds
from cotally.lower.traced.functions import FUNCTIONS

# Gives what a frame gets in place of a module's attribute, from its name and the original.
Answer: TypeAlias = Callable[[str, Any, FrameType], Any]

# Ufuncs are left alone: libraries rely on their type and their attributes.
_NUMPYS = frozenset(
    name
    for name in (*FUNCTIONS, "isscalar")
    if not isinstance(vars(np).get(name, np.add), np.ufunc)
)
_CLASSES = ("Series", "DataFrame", "Categorical")

_lock = threading.RLock()
_programs = 0
_undo = ExitStack()


@contextmanager
def interposing(function: Callable[..., object]) -> Iterator[None]:
    """Several threads may run a program at once: the last to finish restores everything."""
    global _programs
    with _lock:
        _programs += 1
    try:
        watch(np, _NUMPYS, _from_numpy)
        when_imported("pandas", lambda pandas: watch(pandas, pandas.__all__, _from_pandas))
        _rebind(inspect.unwrap(function))
        yield
    finally:
        with _lock:
            _programs -= 1
            if _programs == 0:
                _undo.close()


def watch(module: ModuleType, names: Collection[str], answer: Answer) -> None:
    with _lock:
        if _programs and type(module) is ModuleType:
            module.__class__ = _watched(frozenset(names), answer)
            _undo.callback(setattr, module, "__class__", ModuleType)


def replace(owner: object, name: str, wrap: Callable[[Any], object]) -> None:
    """For a private name that a library calls from within. The wrapper must mind who is asking."""
    with _lock:
        original = getattr(owner, name)
        if _programs and not hasattr(original, "_stands_in"):
            stand_in: Any = wrap(original)
            stand_in._stands_in = True
            setattr(owner, name, stand_in)
            _undo.callback(setattr, owner, name, original)


def when_imported(name: str, then: Callable[[ModuleType], None]) -> None:
    """Importing it here would slow the start of every program."""
    if name in sys.modules:
        __import__(name)  # Waits, if another thread is importing it.
        then(sys.modules[name])
        return
    with _lock:
        sys.meta_path.insert(0, finder := _Awaiting(name, then))
        _undo.callback(sys.meta_path.remove, finder)


class _Awaiting:
    def __init__(self, name: str, then: Callable[[ModuleType], None]) -> None:
        self._name, self._then = name, then

    def find_spec(self, name: str, path: Any = None, target: object = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name == self._name else None
        if spec:
            loader = spec.loader

            def execute(module: ModuleType) -> None:
                del loader.exec_module
                loader.exec_module(module)
                self._then(module)

            loader.exec_module = execute
        return spec  # type: ignore[no-any-return]


@functools.cache
def _watched(names: frozenset[str], answer: Answer) -> type[ModuleType]:
    lookup = ModuleType.__getattribute__

    class Watched(ModuleType):
        def __getattribute__(self, name: str) -> Any:
            if name in names and active():
                return answer(name, lookup(self, name), sys._getframe(1))
            return lookup(self, name)

    return Watched


def _is_for_the_program(frame: FrameType) -> bool:
    """`mpc.stats` counts as the program. A module being imported would keep the stand-in."""
    recorder = active()
    is_statistic = str(frame.f_globals.get("__name__")).startswith("cotally.stats.")
    if not recorder or not (is_statistic or recorder.callers.is_outside(frame)):
        return False
    return not recorder.callers.is_importing(frame)


def _from_numpy(name: str, original: Any, frame: FrameType) -> Any:
    return _function(f"np.{name}", original) if _is_for_the_program(frame) else original


def _from_pandas(_name: str, original: Any, frame: FrameType) -> Any:
    return _for_pandas(original) if _is_for_the_program(frame) else original


def _for_pandas(original: Any) -> Any:
    is_ours = inspect.isfunction(original) or inspect.isclass(original)
    if not is_ours or str(original.__module__).partition(".")[0] != "pandas":
        return original
    if inspect.isclass(original):
        return _class(cast(Any, original)) if original.__name__ in _CLASSES else original
    is_original = not hasattr(original, "_stands_in")
    return _function(f"pd.{original.__name__}", original) if is_original else original


def _call(op: str, original: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    recorder = active()
    if recorder and holds((args, kwargs)):
        return recorder.step(op, args, kwargs)
    return original(*args, **kwargs)


@functools.lru_cache(512)
def _function(op: str, original: Any) -> Any:
    @functools.wraps(original)
    def function(*args: Any, **kwargs: Any) -> Any:
        return _call(op, original, args, kwargs)

    function._stands_in = True  # type: ignore[attr-defined]
    return function


class _StandInClass(type):
    """Makes a secret table if there are secrets to put in it, and counts both as instances."""

    _original: type

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return _call(f"pd.{cls.__name__}", cls._original, args, kwargs)

    def __instancecheck__(cls, x: object) -> bool:
        if isinstance(x, Held):
            return getattr(type(x), "_pandas", None) is cls._original
        return isinstance(x, cls._original)

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls._original, name)


@functools.cache
def _class(original: Any) -> type:
    return _StandInClass(original.__name__, (), {"_original": original})


def _rebind(function: Callable[..., object]) -> None:
    """Reaches the program's own names from `from pandas import ...`."""
    with _lock:
        names = getattr(function, "__globals__", {})
        for name, original in list(names.items()):
            if (new := _for_pandas(original)) is not original:
                names[name] = new
                _undo.callback(names.__setitem__, name, original)
        for cell in getattr(function, "__closure__", None) or ():
            with suppress(ValueError):  # The cell is empty.
                if (new := _for_pandas(original := cell.cell_contents)) is not original:
                    cell.cell_contents = new
                    _undo.callback(setattr, cell, "cell_contents", original)
