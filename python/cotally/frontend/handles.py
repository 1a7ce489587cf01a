"""What a program holds in place of its secrets and parameters. Each use of one is a step."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import FunctionType
from typing import Any, ClassVar, NamedTuple, NoReturn

import numpy as np

from cotally.frontend.recorder import ROW_COUNT, Held, Recorder, recorder_of
from cotally.lower.core.graph import refuse
from cotally.lower.operations import PARTS_OF_DATES
from cotally.lower.traced.lifting import Traced
from cotally.lower.traced.secret import Secret
from cotally.study import steps
from cotally.study.steps import Reference
from cotally.text import listed

_Method = Callable[..., Any]
# A secret refuses these, or answers only to be printed.
_QUESTIONS = (
    *("bool", "int", "float", "complex", "index", "bytes", "array", "hash", "reduce_ex"),
    *("str", "format"),
)


class EighResult(NamedTuple):
    eigenvalues: Any
    eigenvectors: Any


def handle_for(recorder: Recorder, reference: Reference) -> Held:
    value = recorder.interpreter.values[reference]
    kind: Any = type(value)
    return (_class_for(kind) if isinstance(value, Traced) else Symbol)(recorder, reference)


def _step(op: str) -> _Method:
    return lambda self, *args: recorder_of(self).step(op, (self, *args))


def _in_place(op: str) -> _Method:
    def method(self: Held, other: object) -> Any:
        result, values = (
            recorder_of(self).step(op, (self, other)),
            self._recorder.interpreter.values,
        )
        return self if values[result._reference] is values[self._reference] else result

    return method


def _reflected(op: str) -> _Method:
    return lambda self, other: recorder_of(self).step(op, (other, self))


def _question(name: str) -> _Method:
    def ask(value: object, *args: object, **kwargs: object) -> Any:
        return getattr(type(value), name)(value, *args, **kwargs)

    return lambda self, *args, **kwargs: self._recorder.ask(ask, self, *args, **kwargs)


def _array_ufunc(self: Held, ufunc: np.ufunc, method: str, *args: object, **kwargs: object) -> Any:
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    return recorder_of(self).step(f"np.{name}", args, kwargs)


def _array_function(
    self: Held,
    function: _Method,
    _types: object,
    args: Sequence[object],
    kwargs: Mapping[str, object],
) -> Any:
    # With its module, so that np.linalg.trace is not taken for np.trace.
    name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
    result = recorder_of(self).step(f"np.{name}", args, kwargs)
    return EighResult(*result) if name == "linalg.eigh" else result


def _length(self: Held) -> int:
    length = recorder_of(self).step("len", (self,))
    return length.__index__()  # type: ignore[no-any-return]


def _elements(self: Any) -> Iterator[Any]:
    """One at a time, since a loop over an array sees what it writes."""
    return (self[at] for at in range(len(self)))


def _copy(self: Held, _memo: object = None) -> Any:
    return recorder_of(self).step(".copy()", (self,))


_BINARY = (*steps.ARITHMETIC, "divmod")
_OPERATORS: dict[str, _Method] = {
    **{f"__{op}__": _step(op) for op in (*steps.COMPARISONS, *_BINARY, *steps.UNARY)},
    **{f"__r{op}__": _reflected(op) for op in _BINARY},
    **{"__array_ufunc__": _array_ufunc, "__array_function__": _array_function},
}
_PROTOCOLS: dict[str, _Method] = {
    **_OPERATORS,
    **{f"__{op}__": _step(op) for op in steps.CONTAINERS},
    **{f"__{op}__": _in_place(op) for op in steps.IN_PLACE},
    **{f"__{name}__": _question(f"__{name}__") for name in _QUESTIONS},
    **{"__len__": _length, "__copy__": _copy, "__deepcopy__": _copy},
}


class Handle(Held):
    """Of a secret. It has those of Python's protocols that the secret's own class has."""

    __slots__ = ()
    _kind: ClassVar[type[Traced]]
    _pandas: ClassVar[type | None]

    def __getattr__(self, name: str) -> Any:
        if self._recorder.ask(self._kind._is_column, self, name):
            return recorder_of(self).step("getitem", (self, name))
        if not name[0].isalpha() or not name.isascii():
            raise AttributeError(f"a secret has no attribute {name!r}")
        if self._pandas and name in _EXPANDED and hasattr(self._pandas, name):
            return functools.partial(_EXPANDED[name], self)
        if name == "to_bytes" and issubclass(self._kind, Secret):
            return functools.partial(_to_bytes, self)
        if isinstance(getattr(self._kind, name, None), FunctionType):
            return lambda *args, **kwargs: recorder_of(self).step(
                f".{name}()", (self, *args), kwargs
            )
        return recorder_of(self).attribute(self, name)

    def __setattr__(self, name: str, x: object) -> None:
        if self._recorder.ask(self._kind._is_column, self, name):
            recorder_of(self).step("setitem", (self, name, x))
        else:
            recorder_of(self).step(f".{name}=", (self, x))

    __repr__ = _question("__repr__")


@functools.cache
def _class_for(kind: type[Traced]) -> type[Handle]:
    own = {name for each in kind.__mro__[:-1] for name in vars(each)}
    members: dict[str, Any] = {
        name: getattr(kind, name) and method for name, method in _PROTOCOLS.items() if name in own
    }
    pandas = getattr(kind, "_pandas", None)
    if "__iter__" in members and not pandas:
        members["__iter__"] = _elements
    if "__pandas_priority__" in own:
        members["__pandas_priority__"] = kind.__pandas_priority__  # type: ignore[attr-defined]
    members |= {"__slots__": (), "_kind": kind, "_pandas": pandas}
    return type(kind.__name__, (Handle,), members)


def _to_bytes(x: Handle, length: int = 1, byteorder: str = "big", *, signed: bool = False) -> Any:
    return recorder_of(x).step("mpc.to_bytes", (x, length, byteorder), {"signed": signed})


def _pipe(table: Handle, func: Any, *args: object, **kwargs: object) -> Any:
    if isinstance(func, tuple):
        return func[0](*args, **{**kwargs, func[1]: table})
    return func(table, *args, **kwargs)


def _with_expression(name: str) -> _Method:
    def method(table: Handle, expr: str, **kwargs: object) -> Any:
        from cotally.frontend import queries

        recorder = recorder_of(table)
        function = queries.function_of(expr, recorder.callers.own_frame())
        return recorder.step(f".{name}()", (table, function), kwargs)

    return method


# These run the program's own code, so a study holds only the steps that they take.
_EXPANDED = {"pipe": _pipe, "query": _with_expression("query"), "eval": _with_expression("eval")}


class Symbol(Held):
    """A parameter, a row count, or what is worked out from those alone."""

    __slots__ = ()
    __pandas_priority__ = 5000

    def __getattr__(self, name: str) -> Any:
        if name in PARTS_OF_DATES:
            return recorder_of(self).attribute(self, name)
        if name.startswith("_"):
            raise AttributeError(name)
        return self._refused()

    def __repr__(self) -> str:
        return "<a public value that can differ from run to run>"

    def _refused(self, *args: object, **kwargs: object) -> NoReturn:
        names = sorted(self._recorder.causes[self._reference] - {ROW_COUNT})
        if not names:
            raise refuse(
                "the function uses a row count in Python here, so its study can serve only one "
                "size. Give that with --size NAME=ROWS, or in Python with sizes"
            )
        raise refuse(
            f"the parameter {listed(names)} can differ from run to run, so Python cannot see it. "
            "Use it in arithmetic, in comparisons and with secrets; for if and else write "
            "np.where(condition, a, b), and for a length of time n * pd.Timedelta(days=1)"
        )

    __getitem__ = _step("getitem")
    __len__ = __iter__ = __contains__ = _refused


for _name, _method in _OPERATORS.items():
    setattr(Symbol, _name, _method)
for _name in _QUESTIONS:
    setattr(Symbol, f"__{_name}__", Symbol._refused)
