"""How the arguments of a NumPy function on secrets reach the code for it."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from cotally.lower.core.graph import Node, current, refuse
from cotally.lower.numbers import deviations, missing, zeros
from cotally.lower.numbers.values import MAKE_FINITE, Value
from cotally.lower.traced import advice
from cotally.lower.traced.functions import FUNCTIONS, Handler, handler_of
from cotally.lower.traced.lifting import holds_secret, lift

_INSTEAD_OF_KEYWORD = {
    "out": "assign the result, and write a = a + x for a += x where a is a public array",
    "dtype": "secrets never overflow; to change their kind write x.astype(int)",
    "where": "write np.where(condition, x, other) first",
}
_NUMPY_DEFAULTS = {"out": None, "dtype": None, "order": "C"}
_PLAIN_REDUCTION = {"a", "axis", "keepdims", "ddof"}

# A handler's annotations say which of its arguments may be secret.
_LIFTERS: dict[object, Callable[[Any], object]] = {
    Value: lift,
    Value | None: lambda x: None if x is None else lift(x),
    Sequence[Value]: lambda arrays: [lift(array) for array in arrays],
}


def call(name: str, args: Sequence[object], kwargs: Mapping[str, object]) -> Any:
    if name not in FUNCTIONS:
        raise refuse(advice.for_function(name))
    handler = handler_of(name)
    parameters = _parameters(handler)
    positional = [key for key, p in parameters.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
    if len(args) > len(positional):
        raise refuse(f"on secrets, {name} takes only ({', '.join(positional)}) by position")

    def prepared(key: str, argument: object) -> Any:
        if key not in parameters:
            instead = _INSTEAD_OF_KEYWORD.get(key, f"it takes only ({', '.join(parameters)})")
            raise refuse(f"{key}= is not supported in {name} on secrets; {instead}")
        if lifter := _LIFTERS.get(parameters[key].annotation):
            lifted = lifter(argument)
            if not missing.is_aware(handler) and missing.masks_in(lifted):
                raise refuse(
                    f"np.{name} is not supported on values that may be missing; "
                    "replace them first, with np.nan_to_num(x) or np.where(np.isnan(x), 0, x)"
                )
            if not missing.is_aware(handler) and isinstance(lifted, Value) and lifted.infinities:
                raise refuse(
                    f"np.{name} is not supported on values that may be infinite; {MAKE_FINITE}"
                )
            return lifted
        if holds_secret(argument):
            raise refuse(f"the argument {key!r} of {name} must be public, not secret")
        return argument

    given = {key: prepared(key, x) for key, x in zip(positional, args, strict=False)}
    keywords = {key: prepared(key, x) for key, x in kwargs.items() if not changes_nothing(key, x)}
    result = handler(*given.values(), **keywords)
    given |= keywords
    if isinstance(result, Value):
        result = zeros.followed(name, given, result)
    if name in deviations.CENTRES | deviations.SPREADS and given.keys() <= _PLAIN_REDUCTION:
        deviations.record_statistic(name, given["a"], given.get("axis"), result)
    if isinstance(result, Value) and isinstance(result.ints.source, Node):
        current().results.setdefault(result.ints.source, (f"np.{name}", result.denominator))
    return result


def changes_nothing(key: str, x: object) -> bool:
    if key == "copy":  # It decides only what shares memory, which the caller follows.
        return True
    return key in _NUMPY_DEFAULTS and isinstance(x, str | None) and x == _NUMPY_DEFAULTS[key]


@functools.cache
def _parameters(handler: Handler) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(handler).parameters
