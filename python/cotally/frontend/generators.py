"""Finds the random generators that a function can reach, and tells whether each was given a seed.

They were mostly made before cotally could watch, so all is read from their state.
"""

import gc
import inspect
import linecache
import pickle
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from cotally.frontend.callers import is_library

_MOST_OBJECTS = 20_000
_MOST_ITEMS = 1000  # A longer list holds data.

# The Mersenne Twister, as `random` and NumPy's `RandomState` have it.
_WORDS, _OFFSET, _MATRIX, _TOP, _MASK = 624, 397, 0x9908B0DF, 1 << 31, (1 << 32) - 1
_MOST_TWISTS = 200  # Each gives 624 words.


def reachable(function: object) -> Iterator[tuple[str, object]]:
    """What the function's code names, and what that holds in turn, each with the first name."""
    queue, seen = deque([("", function)]), {id(function): function}
    while queue and len(seen) < _MOST_OBJECTS:
        name, found = queue.popleft()
        yield name, found
        for inner_name, inner in _parts(found):
            if gc.is_tracked(inner) and id(inner) not in seen:
                seen[id(inner)] = inner
                queue.append((inner_name or name, inner))


def is_generator(found: object) -> bool:
    numpys = getattr(sys.modules.get("numpy.random"), "BitGenerator", ())
    return issubclass(type(found), (_pythons(), numpys))


def _pythons() -> Any:
    """Importing it would slow every start, and until it is imported there is none."""
    return getattr(sys.modules.get("random"), "Random", ())


class State(NamedTuple):
    """Changes whenever its generator is used."""

    entropy: object  # What NumPy began with. It forgets that at a call of `seed`.
    words: Sequence[int]  # Of a Mersenne Twister.
    rest: object

    def is_seeded(self, program_file: str) -> bool:
        if self.entropy is None:
            return not self.words or _has_short_key(self.words)
        # Without a seed, NumPy takes 128 bits from the system. So long a seed must be written out.
        if not isinstance(self.entropy, int) or not 96 < self.entropy.bit_length() <= 128:
            return True
        source = "".join(linecache.getlines(program_file)).replace("_", "").lower()
        return str(self.entropy) in source or f"{self.entropy:x}" in source


def state_of(generator: Any) -> State:
    if isinstance(generator, _pythons()):
        *words, position = _pythons().getstate(generator)[1]
        return State(None, words, position)
    state, seeds = generator.state, generator.seed_seq
    words = state["state"]["key"].tolist() if state["bit_generator"] == "MT19937" else []
    rest = pickle.dumps(state), getattr(seeds, "n_children_spawned", 0)
    return State(getattr(seeds, "entropy", None), words, rest)


def _parts(found: object) -> Iterable[tuple[str, object]]:
    kind = type(found)
    if isinstance(found, FunctionType):
        return [] if is_library(found.__globals__.get("__name__")) else _named_by(found)
    if issubclass(kind, type):
        is_own = not is_library(getattr(found, "__module__", None))
        inner = [*vars(found).values(), *getattr(found, "__bases__", ())] if is_own else []
    elif isinstance(found, MethodType | BuiltinMethodType):
        inner = [found.__self__, getattr(found, "__func__", None)]
    elif issubclass(kind, ModuleType) or inspect.isframe(found) or "cython" in kind.__name__:
        inner = []
    else:
        is_data = isinstance(found, list | tuple | set | dict) and len(found) > _MOST_ITEMS
        inner = [] if is_data else gc.get_referents(found)
    return [("", each) for each in inner]


def _named_by(function: FunctionType) -> Iterator[tuple[str, object]]:
    names = [*dict.fromkeys(_names(function.__code__))]
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    found = [(name, each) for name, cell in cells for each in gc.get_referents(cell)]
    found += [(name, function.__globals__[name]) for name in names if name in function.__globals__]
    found += [(name, sys.modules[name]) for name in names if name in sys.modules]
    found += [("", each) for each in (function.__defaults__, function.__kwdefaults__)]
    opened = set()
    for name, each in found:  # It grows by the attributes of the user's own modules.
        yield name, each
        if isinstance(each, ModuleType) and not is_library(each.__name__) and each not in opened:
            opened.add(each)
            found += [(inner, vars(each)[inner]) for inner in names if inner in vars(each)]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _has_short_key(state: Sequence[int]) -> bool:
    """A seed is repeated to fill a key of 624 words. Without one, the system fills it.

    Seeding and drawing can both be undone, so this steps back until it sees a key that repeats.
    """
    start = [19650218]
    for i in range(1, _WORDS):
        start.append((_mixed(start[-1], 1812433253) + i) & _MASK)
    words = [*state]
    for _ in range(_MOST_TWISTS):
        if words[2] == (_mixed(words[1], 1812433253) + 2) & _MASK:  # NumPy's way with one word.
            return True
        half = {
            i: (words[i] + i ^ _mixed(words[i - 1], 1566083941)) & _MASK for i in range(3, _WORDS)
        }
        key = {
            (half[i] - (start[i] ^ _mixed(half[i - 1], 1664525))) & _MASK for i in range(4, _WORDS)
        }
        if len(key) < _WORDS // 2:
            return True
        _untwist(words)
    return False


def _mixed(word: int, factor: int) -> int:
    return (word ^ word >> 30) * factor


def _untwist(words: list[int]) -> None:
    def joined(i: int) -> int:
        """The top bit of the earlier word i, and the rest of the earlier word i + 1."""
        shifted = words[i] ^ words[(i + _OFFSET) % _WORDS]
        return (shifted ^ _MATRIX) << 1 | 1 if shifted & _TOP else shifted << 1

    for i in reversed(range(_WORDS)):
        words[i] = joined(i) & _TOP | joined(i - 1) & (_TOP - 1)
