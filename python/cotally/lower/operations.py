"""Every operation that a study can name, and the code that lowers it.

A study may come from a stranger. So nothing here takes an attribute of a plain value or a private
one of a secret, and no name in a study reaches a function that is not listed.
"""

import datetime
import math
import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from importlib import import_module
from typing import Any

import numpy as np

from cotally.lower.core.graph import refuse
from cotally.lower.traced import secret
from cotally.lower.traced.functions import FUNCTIONS
from cotally.lower.traced.lifting import Traced, holds_secret
from cotally.study import steps

_OPERATORS: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(operator, f"__{name}__")
        for name in (*steps.COMPARISONS, *steps.ARITHMETIC, *steps.IN_PLACE)
    },
    **{"neg": operator.neg, "pos": operator.pos, "abs": abs, "invert": operator.invert},
    **{"round": round, "floor": math.floor, "ceil": math.ceil, "trunc": math.trunc},
    **{"getitem": operator.getitem, "setitem": operator.setitem, "delitem": operator.delitem},
    **{"len": len, "iter": iter, "contains": operator.contains, "divmod": divmod},
}
# By the module that has them, which is imported only if a study needs it.
_FUNCTIONS = {
    name: module
    for module, names in {
        "cotally.lower.traced.helpers": "to lookup check_range",
        "cotally.lower.traced.declared": "bounds resolution scale",
        "cotally.lower.loops.iteration": "iterate",
        "cotally.lower.loops.revealing": "reveal",
        "cotally.lower.noise.mechanism": "noisy",
        "cotally.lower.binary.conversions": "from_bytes to_bytes",
        "cotally.lower.binary.element_arrays": "from_binary to_binary",
        "cotally.lower.binary.circuits": "circuit",
        "cotally.lower.sealing.circuits": "seal",
        "cotally.lower.relational.methods.declared": "stats.as_category",
        "cotally.lower.relational.risk_sets": "stats.efron",
        "cotally.lower.binary.ciphers": "crypto.aes crypto.triple_des crypto.lowmc",
        "cotally.lower.crypto.functions": """crypto.mimc crypto.legendre crypto.legendre_bit
            crypto.cbc crypto.merkle_damgard crypto.tweaked crypto.naor_reingold crypto.encrypt
            crypto.decrypt crypto.expand_key""",
    }.items()
    for name in names.split()
}
_PUBLIC_NUMBERS = (int, float, Fraction, np.generic, np.ndarray, datetime.date, datetime.timedelta)
PARTS_OF_DATES = ("year", "month", "day", "hour", "minute", "second")
_MOST_PUBLIC_BITS = 4096


def perform(op: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    library, _, name = op.partition(".")
    if not library:
        return _member(name, args, kwargs)
    if library == "np":
        return _numpy(name, args, kwargs)
    if library == "pd":
        from cotally.lower.relational import interface

        return interface.call(name, args, kwargs)
    if library == "mpc" and name in _FUNCTIONS:
        return getattr(import_module(_FUNCTIONS[name]), name.rpartition(".")[2])(*args, **kwargs)
    if op in _OPERATORS and not kwargs:
        _check_operator(op, args)
        return _OPERATORS[op](*args)
    if op == "constant":
        (value,) = args
        return value
    if op == "name_labels":
        return _name_labels(*args)
    raise refuse(f"there is no operation {op}; the study may need a newer cotally")


def _member(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    owner, *rest = args
    if isinstance(owner, datetime.date) and name in PARTS_OF_DATES:
        return getattr(owner, name)
    if not isinstance(owner, Traced) or not owner._has_members or not name[:1].isalpha():
        raise AttributeError(f"this value has no attribute {name.rstrip('()=')!r}")
    if name.endswith("()"):
        return getattr(owner, name[:-2])(*rest, **kwargs)
    if not name.endswith("="):
        return getattr(owner, name)
    if type(owner).__setattr__ is object.__setattr__:
        raise AttributeError(f".{name[:-1]} cannot be set on a secret")
    return setattr(owner, name[:-1], *rest)


def _numpy(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    ufunc: Any = vars(np).get(name)
    is_public = not kwargs and not holds_secret(list(args))
    is_known = isinstance(ufunc, np.ufunc) and name in FUNCTIONS and len(args) == ufunc.nin
    if is_public and is_known and all(np.asarray(x).dtype.kind in "biuf" for x in args):
        return ufunc(*args)
    return secret.apply(name, args, kwargs)


def _check_operator(op: str, args: Sequence[Any]) -> None:
    """Without a secret it is Python's own, on parameters and row counts."""
    if op in steps.CONTAINERS or op in steps.IN_PLACE:
        if not isinstance(args[0], Traced) and (op, type(args[0])) != ("getitem", np.ndarray):
            raise TypeError("a parameter is a single value, which cannot be changed")
    elif op not in steps.COMPARISONS and not any(isinstance(x, Traced) for x in args):
        _check_public_arithmetic(op, args)


def _check_public_arithmetic(op: str, args: Sequence[Any]) -> None:
    if op == "invert" and isinstance(args[0], bool):
        raise refuse("~ makes a number of Python's True or False; write np.logical_not(...)")
    offset = getattr(sys.modules.get("pandas.tseries.offsets"), "BaseOffset", ())
    for x in args:
        if (
            not isinstance(x, (_PUBLIC_NUMBERS, offset))
            or getattr(x, "dtype", np.dtype(int)).kind in "OUS"
        ):
            raise refuse(
                f"arithmetic on a parameter takes numbers and times, not {type(x).__name__}"
            )
    sizes = [_bits(x) for x in args]
    if op in ("pow", "lshift", "round") and isinstance(count := args[-1], int | Fraction):
        sizes += [sizes[0] * abs(count) if op == "pow" else abs(count)] * (len(args) == 2)
    if max(sizes) > _MOST_PUBLIC_BITS:
        raise refuse(f"arithmetic on a parameter is limited to {_MOST_PUBLIC_BITS:,} bits")


def _bits(x: object) -> Any:
    if not isinstance(x, int | Fraction):
        return 0
    return max(x.numerator.bit_length(), x.denominator.bit_length())


def _name_labels(table: Any, axis: str, names: list[Any]) -> None:
    """For `table.columns.name = ...`."""
    if axis not in ("index", "columns"):
        raise ValueError("a table has an index and columns")
    _member(axis, [table], {}).names = names
