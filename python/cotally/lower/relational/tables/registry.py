"""Which of pandas' methods and functions work on secrets, and how arguments reach their code.

A call is read by pandas' own signature. The first argument goes to the handler by position and the
others by name, `*args` and `**kwargs` as one argument each if the handler has those names. Any
other argument is refused, unless it has pandas' default.
"""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import pandas as pd
from pandas.api.extensions import no_default

from cotally.lower.core.graph import refuse
from cotally.lower.relational.tables import advice

Handler: TypeAlias = Callable[..., Any]
_H = TypeVar("_H", bound=Handler)

FUNCTIONS: dict[str, Handler] = {}


def unsupported(what: str, name: str) -> Exception:
    return refuse(f"{what} is not supported on secret tables; {advice.instead_of(name)}")


def method(*owners: Any, names: str = "") -> Callable[[_H], _H]:
    """Makes the handler a method of these classes, under its own name or under each of `names`."""

    def register(handler: _H) -> _H:
        for owner in owners:
            for name in names.split() or [handler.__name__]:
                original = getattr(owner._pandas, name)
                setattr(owner, name, _adapted(handler, original, f"{owner.__name__}.{name}"))
        return handler

    return register


def attribute(*owners: Any, names: str = "") -> Callable[[_H], _H]:
    """As `method`, for a property."""

    def register(handler: _H) -> _H:
        for owner in owners:
            for name in names.split() or [handler.__name__]:
                setattr(owner, name, property(handler))
        return handler

    return register


def function(names: str = "") -> Callable[[_H], _H]:
    """Makes the handler stand in for `pd.name`, whenever an argument holds a secret."""

    def register(handler: _H) -> _H:
        for name in names.split() or [handler.__name__]:
            FUNCTIONS[name] = _adapted(handler, getattr(pd, name), f"pd.{name}")
        return handler

    return register


def named(owner: object, name: str) -> Any:
    """The method or attribute that a program names in text, as in `agg("sum")`."""
    if name.startswith("_"):
        raise AttributeError(f"there is no aggregation {name!r}")
    return getattr(owner, name)


def only(title: str, keyword: str, given: object, *allowed: object) -> None:
    """Refuses a keyword's value unless it is one of these."""
    if not any(_is_same(given, each) for each in allowed):
        raise refuse(f"{keyword}={given!r} is not supported in {title} on secret tables")


def is_across(axis: object) -> bool:
    """Whether `axis` names the columns."""
    if axis not in (None, 0, 1, "index", "rows", "columns"):
        raise ValueError(f"No axis named {axis}")
    return axis in (1, "columns")


def _adapted(handler: Handler, original: Handler, title: str) -> Handler:
    def call(*args: object, **kwargs: object) -> Any:
        first, keywords = _arguments(handler, original, title, args, kwargs)
        if keywords.pop("inplace", False):
            return first._become(handler(first, **keywords))
        result = handler(first, **keywords)
        # A table that comes back unchanged is a copy, so that a write to one spares the other.
        return result._with() if result is first and hasattr(type(first), "_with") else result

    call.__name__ = call.__qualname__ = title
    return call


def _arguments(
    handler: Handler,
    original: Handler,
    title: str,
    args: Sequence[object],
    kwargs: Mapping[str, object],
) -> tuple[Any, dict[str, Any]]:
    ours, theirs = _signature(handler).parameters, _signature(original)
    given = dict(theirs.bind(*args, **kwargs).arguments)
    first = given.pop(next(iter(theirs.parameters)), None)
    keywords: dict[str, Any] = {}
    for name, x in given.items():
        parameter = theirs.parameters[name]
        if parameter.kind is parameter.VAR_KEYWORD:
            keywords |= {"kwargs": x} if "kwargs" in ours else x
        elif name == "copy" or x is no_default:  # Secrets are never views.
            continue
        elif name in ours or not _is_same(x, parameter.default):
            keywords[name] = x
    for name in keywords:
        if name not in ours and not (name == "inplace" and name in theirs.parameters):
            known = ", ".join(list(ours)[1:])
            instead = f"it takes only ({known})" if known else "it takes no arguments"
            raise refuse(f"{name}= is not supported in {title} on secret tables; {instead}")
    return first, keywords


def _is_same(x: object, default: object) -> bool:
    return x is default or (type(x) is type(default) and type(x) in (int, str) and x == default)


_signature = functools.cache(inspect.signature)
