"""Gives a program that is called on plain data the field's operators for `mpc.BinaryElement`."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from cotally.lower.binary.element_arrays import BinaryArray, from_binary, to_binary
from cotally.study.declaration import Declaration
from cotally.types import BinaryElement


def with_binary_elements(
    declaration: Declaration,
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
) -> Any:
    """Calls the function. Binary elements come back as integers, as from a run."""
    inputs = declaration.inputs.items()
    if names := [name for name, declared in inputs if isinstance(declared.type, BinaryElement)]:
        bound = inspect.signature(function).bind(*args, **kwargs)
        args = [
            to_binary(x) if n in names else x for n, x in zip(bound.arguments, args, strict=False)
        ]
        kwargs = {name: to_binary(x) if name in names else x for name, x in kwargs.items()}
    results = function(*args, **kwargs)
    if isinstance(results, dict) and any(isinstance(x, BinaryArray) for x in results.values()):
        return {k: from_binary(x) if isinstance(x, BinaryArray) else x for k, x in results.items()}
    return results
