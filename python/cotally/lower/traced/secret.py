"""The array that a program is traced on: it answers as NumPy's does, or refuses."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from cotally.lower.arrays import creation
from cotally.lower.arrays.variables import Variable
from cotally.lower.core import indexing
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.layout import Shape
from cotally.lower.numbers.values import Value
from cotally.lower.permutation import subscripts
from cotally.lower.traced import advice, dispatch
from cotally.lower.traced.functions import VIEWS
from cotally.lower.traced.lifting import (
    OwnFunctions,
    Symbol,
    Tabular,
    holds_secret,
    holds_table,
    lift,
)

_Method = Callable[..., Any]
# These give a 0-dimensional array where the others give a scalar.
_ARRAY_MAKERS = frozenset(
    {
        "array",
        "asarray",
        "asanyarray",
        "where",
        "full",
        "full_like",
        "zeros_like",
        "ones_like",
        "empty_like",
    }
)


def apply(name: str, args: Sequence[object], kwargs: Mapping[str, object]) -> Any:
    """Calls the NumPy function of this name on arguments that hold secrets."""
    arguments = (*args, *kwargs.values())
    if name == "isscalar":
        return isinstance(arguments[0], Secret) and arguments[0]._is_scalar
    if (own := OwnFunctions.among(arguments)) is not None:
        return own._apply(name, args, kwargs)
    if holds_table(arguments) or (name in ("where", "select") and _holds_text(arguments)):
        return current().handlers.on_labels(name, args, kwargs)
    result = dispatch.call(name, args, kwargs)
    shares = name in VIEWS or not kwargs.get("copy", True)
    viewed = (x for x in arguments if isinstance(x, Secret) and not x._is_scalar)
    base = next((x._variable for x in viewed), None) if shares else None
    make = _Cell if name in _ARRAY_MAKERS or base else Secret

    def wrapped(x: object) -> object:
        if isinstance(x, Variable):
            return Secret(x)
        return make(Variable(x, base)) if isinstance(x, Value) else x

    if isinstance(result, list | tuple):
        return type(result)(map(wrapped, result))
    return wrapped(result)


def _holds_text(x: object) -> bool:
    return any(map(_holds_text, x)) if isinstance(x, list | tuple) else isinstance(x, str)


def _method(name: str) -> _Method:
    return lambda *args, **kwargs: apply(name, args, kwargs)


def _operators(name: str) -> tuple[_Method, _Method, _Method]:
    """The plain, reflected and in-place forms."""

    def in_place(self: Secret, other: object) -> Any:
        result = apply(name, (self, other), {})
        if self._is_scalar:  # NumPy's scalars cannot change, so the name is rebound.
            return result
        if result.shape != self.shape:
            raise ValueError(f"a result of shape {result.shape} does not fit in {self.shape}")
        self[...] = result
        return self

    return _method(name), lambda self, other: apply(name, (other, self), {}), in_place


def _refused(message: str) -> Callable[..., NoReturn]:
    def method(*args: object, **kwargs: object) -> NoReturn:
        raise refuse(message)

    return method


def _whole(name: str) -> _Method:
    return lambda self: apply(name, (self,), {}).astype(int)


def _is_array(entry: object) -> bool:
    """Whether this part of an index makes NumPy copy."""
    if isinstance(entry, Secret):
        return not entry._is_scalar
    return not (entry is ... or isinstance(entry, slice | int | np.integer | None))


def _in_place(name: str) -> _Method:
    return lambda self, *args, **kwargs: self.fill(apply(name, (self, *args), kwargs))


class Secret(Symbol):
    __slots__ = ()
    __pandas_priority__ = 10_000  # pandas then leaves `series * secret` to the secret.

    @property
    def shape(self) -> Shape:
        return self._variable.last_value.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return self._variable.last_value.size

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(creation.dtype_of(self._variable.last_value))

    @property
    def _is_scalar(self) -> bool:
        return self.ndim == 0

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: object, **kwargs: object) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return apply(name, args, kwargs)

    def __array_function__(
        self, function: _Method, types: object, args: Sequence[object], kwargs: Mapping[str, object]
    ) -> Any:
        # With its module, so that np.linalg.trace is not taken for np.trace.
        name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
        return apply(name, args, kwargs)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a secret scalar has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Secret]:
        return (self[at] for at in range(len(self)))

    def __getitem__(self, key: object) -> Secret:
        parsed = self._parse(key)
        value = self._variable.read()
        picked = value.moved(lambda ints: subscripts.pick(ints, parsed))
        entries = key if isinstance(key, tuple) else (key,)
        is_element = picked.ndim == 0 and all(entry is not ... for entry in entries)
        copies = parsed.arrays if isinstance(parsed, indexing.Key) else any(map(_is_array, entries))
        if copies or is_element or self._is_scalar:
            return Secret(Variable(picked))
        return _Cell(Variable(picked, self._variable, parsed))

    def __setitem__(self, key: object, new: object) -> None:
        if self._is_scalar:
            raise TypeError("a secret scalar does not support item assignment")
        if isinstance(key, Tabular):
            key = Secret(Variable(lift(key)))
        if isinstance(key, Secret) and key.dtype == bool:
            new = self._replaced_where(key, new)
            key = ...
        self._variable.write(self._parse(key), lift(new))

    def _replaced_where(self, mask: Secret, new: object) -> Any:
        if mask.shape != self.shape[: mask.ndim]:
            raise IndexError(f"a mask of shape {mask.shape} does not match {self.shape}")
        spare = self.ndim - mask.ndim
        if lift(new).ndim > spare:
            raise refuse(
                "how many elements a secret mask picks is secret, so each must get the same "
                "value; write x = np.where(mask, new, x)"
            )
        spread = mask.reshape(mask.shape + (1,) * spare)
        return apply("where", (spread, new, self), {})

    def _parse(self, key: object) -> subscripts.Key:
        entries = key if isinstance(key, tuple) else (key,)
        if not any(map(holds_secret, entries)):
            return indexing.parse(entries, self.shape)
        from cotally.lower.arrays.sorting import as_index  # Late, to keep start-up short.
        from cotally.lower.permutation import secret_keys

        lifted = [as_index(lift(x)) if holds_secret(x) else x for x in entries]
        return secret_keys.parse(lifted, self.shape)

    def __mul__(self, other: object) -> Any:
        if isinstance(other, list | tuple) and self._is_scalar and self.dtype != float:
            raise refuse("Python would repeat this list a secret number of times; use np.array")
        return apply("multiply", (self, other), {})

    __rmul__ = __mul__

    def reshape(self, *shape: object, **kwargs: object) -> Any:
        return apply("reshape", (self, shape[0] if len(shape) == 1 else shape), kwargs)

    def transpose(self, *axes: object) -> Any:
        return apply("transpose", (self, axes[0] if len(axes) == 1 else axes or None), {})

    def flatten(self, *args: object, **kwargs: object) -> Any:
        return apply("ravel", (self.copy(), *args), kwargs)

    def fill(self, value: object) -> None:
        self[...] = value

    def item(self) -> Any:
        return self.reshape(())[()]

    def tolist(self) -> Any:
        return [row.tolist() for row in self] if self.ndim else self[()]

    def __round__(self, digits: int | None = None) -> Any:
        if self.dtype == bool:
            return round(self.astype(int), digits)
        return self.round().astype(int) if digits is None else self.round(digits)

    def __deepcopy__(self, memo: object) -> Any:
        return self.copy()

    def __repr__(self) -> str:
        value = self._variable.last_value
        span = "" if value.kind == "element" else f" from {value.low} to {value.high},"
        span += "" if value.missing is None else " or missing,"
        return f"<secret {value.kind}{span} of shape {self.shape}>"

    def __format__(self, specification: str) -> str:
        if specification:
            raise refuse("a secret has no digits to format; return it, and format the result")
        return repr(self)

    def __getattr__(self, name: str) -> NoReturn:
        # Not a refusal yet: libraries ask for attributes only to see whether they are there.
        raise AttributeError(advice.for_attribute(name))

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __imul__ = _operators("multiply")[2]
    __matmul__, __rmatmul__, __imatmul__ = _operators("matmul")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("power")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __divmod__, __rdivmod__ = _operators("divmod")[:2]
    __lt__, __le__ = _method("less"), _method("less_equal")
    __gt__, __ge__ = _method("greater"), _method("greater_equal")
    __eq__, __ne__ = _method("equal"), _method("not_equal")
    __neg__, __pos__ = _method("negative"), _method("positive")
    __abs__, __invert__ = _method("absolute"), _method("invert")

    sum, mean, prod, cumsum = _method("sum"), _method("mean"), _method("prod"), _method("cumsum")
    min, max, argmin, argmax = _method("min"), _method("max"), _method("argmin"), _method("argmax")
    any, all, clip, dot = _method("any"), _method("all"), _method("clip"), _method("dot")
    ravel, squeeze, swapaxes = _method("ravel"), _method("squeeze"), _method("swapaxes")
    take, repeat, diagonal = _method("take"), _method("repeat"), _method("diagonal")
    trace, astype = _method("trace"), _method("astype")
    round, cumprod = _method("round"), _method("cumprod")
    var, std = _method("var"), _method("std")
    sort, partition = _in_place("sort"), _in_place("partition")
    searchsorted = _method("searchsorted")
    argsort, argpartition = _method("argsort"), _method("argpartition")
    copy = __copy__ = _method("copy")
    T, mT = property(_method("transpose")), property(_method("matrix_transpose"))

    __lshift__, __rlshift__, __ilshift__ = _operators("left_shift")
    __rshift__, __rrshift__, __irshift__ = _operators("right_shift")
    __floor__, __ceil__, __trunc__ = _whole("floor"), _whole("ceil"), _whole("trunc")

    __bool__ = _refused(
        "Python cannot branch on a secret. For if and else write np.where(condition, a, b); "
        "for and, or, not write &, |, ~; for max and min write np.maximum(a, b) or x.max(), and "
        "np.minimum(a, b) or x.min(); for a < x < b write (a < x) & (x < b). For sorted(x) "
        "write np.sort(x)"
    )
    __int__ = __float__ = __complex__ = _refused(
        "a secret cannot become a plain number, or be stored in a plain array. Write "
        "x.astype(int) or x.astype(float); build an array with np.stack([...]), or fill one "
        "made by np.zeros_like(x, shape=...)"
    )
    __index__ = _refused(
        "a secret cannot be a length, a count, the end of a slice, or an index into a list or a "
        "plain array. For table[i] write mpc.lookup(table, i), and for x[:i].sum() write "
        "x.sum(where=np.arange(len(x)) < i)"
    )
    __array__ = _refused(
        "a secret cannot become a plain array. Write np.stack([...]) for a list of secrets, "
        "np.concatenate for np.r_, np.dot(a, x) for a.dot(x), mpc.lookup(a, i) for a[i], "
        "and np.where(mask, a, 0) for a[mask]"
    )
    __contains__ = _refused("`in` would branch on a secret; write (x == value).any()")
    __hash__ = _refused("a secret cannot be in a set or be a key; write (x == a) | (x == b)")
    __reduce_ex__ = _refused("a secret cannot be saved; return it as an output")


class _Cell(Secret):
    """An array even when it has no axes, so that `+=` changes it under all its names."""

    __slots__ = ()

    @property
    def _is_scalar(self) -> bool:
        return False
