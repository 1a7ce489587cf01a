"""Plain values as operands, and back. Decoding builds only the types that are listed here."""

import binascii
import datetime
import json
import math
import operator
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Set
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from cotally.study.steps import NotPlain, Operand, Placeholder
from cotally.types.instants import zone_named

# Gives the operand for what is no plain value, or None to leave it to `encode`.
Encoder: TypeAlias = Callable[[object], Operand | None]
Decoder: TypeAlias = Callable[[str, Any], object]

_PLAIN = frozenset({type(None), bool, str})
_WRITTEN_OUT = 2**256
_MOST_BITS = 2**16
_MOST_DIGITS = 10_000
_MOST_ITEMS = 2**24
_NUMBERS = re.compile(r"[<|](b1|[iu][1248]|f[248]|c8|c16|[mM]8(\[\d*[A-Za-z]{1,2}\])?)")
_NUMPYS_TYPES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex128", "datetime64", "timedelta64", "object_"),
    *("str_", "number", "integer", "signedinteger", "unsignedinteger", "floating", "inexact"),
)
_TYPES: dict[str, type] = {
    **{each.__name__: each for each in (bool, int, float, complex, str, object)},
    **{f"np.{name}": getattr(np, name) for name in _NUMPYS_TYPES},
}
_TYPE_NAMES = {kind: name for name, kind in _TYPES.items()}
_OTHER_NAMES = (np.intc, np.uintc, np.longlong, np.ulonglong)  # Of types among those.


def encode(x: Any, other: Encoder) -> Operand:
    kind = type(x)
    if kind in _PLAIN or (kind is int and abs(x) < _WRITTEN_OUT):
        return x
    if kind is list:
        return [encode(item, other) for item in x]
    if kind is float and math.isfinite(x):
        return x
    if (found := other(x)) is not None:
        return found
    if kind.__module__.partition(".")[0] == "pandas" or _is_a_table(x):
        from cotally.study import tables

        return tables.encode(x, lambda part: encode(part, other))
    if isinstance(x, np.ndarray | np.generic | np.dtype | np.ufunc):
        return _encode_numpy(x, other)
    single = _encode_single(x)
    return _encode_several(x, lambda part: encode(part, other)) if single is None else single


def is_named(function: object) -> bool:
    """Whether `encode` can hold that callable by its name."""
    if isinstance(function, np.ufunc):
        return vars(np).get(function.__name__) is function
    return isinstance(function, type) and (function in _TYPE_NAMES or function in _OTHER_NAMES)


def _is_a_table(x: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(x, pandas.Series | pandas.DataFrame)


def _encode_single(x: Any) -> Operand | None:
    match x:
        case int():
            return {"int": hex(x)}
        case float():
            return {"float": float.__repr__(x)}
        case str():
            return str.__str__(x)
        case bytes() | bytearray():
            return {"bytes": _in_base64(x)}
        case Fraction():
            return {"fraction": [hex(x.numerator), hex(x.denominator)]}
        case Decimal():
            return {"decimal": str(x)}
        case complex():
            return {"complex": [repr(x.real), repr(x.imag)]}
        case datetime.datetime():
            local = x.replace(tzinfo=None).isoformat()
            return {"datetime": [local, x.fold, x.tzinfo and _encode_single(x.tzinfo)]}
        case datetime.date():
            return {"date": x.isoformat()}
        case datetime.time():
            return {"time": x.isoformat()}
        case datetime.timedelta():
            return {"timedelta": [x.days, x.seconds, x.microseconds]}
        case datetime.tzinfo():
            return _encode_zone(x)
        case re.Pattern() if isinstance(x.pattern, str):
            return {"pattern": [x.pattern, x.flags]}
        case re.Match() if isinstance(x.string, str):
            return {"match": [_encode_single(x.re), x.string, x.start()]}
        case type() if is_named(x):
            x = x if x in _TYPE_NAMES else np.dtype(np.dtype(x).str).type
            return {"type": _TYPE_NAMES[x]}
    return {"ellipsis": None} if x is ... else None


def _encode_zone(zone: datetime.tzinfo) -> Operand:
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):  # The second is pytz's.
        return {"zone": name}
    if (offset := zone.utcoffset(None)) is None:
        raise NotPlain(zone)
    return {"zone": int(offset.total_seconds())}


def _encode_several(x: Any, part: Callable[[object], Operand]) -> Operand:
    match x:
        case tuple():
            return {"tuple": [*map(part, x)]}
        case slice() | range():
            return {type(x).__name__: [part(x.start), part(x.stop), part(x.step)]}
        case Mapping():
            pairs = [[part(key), part(item)] for key, item in x.items()]
            if hasattr(x, "__missing__"):
                return {"defaulting": [pairs, part(x.__getitem__)]}
            return {"dict": pairs}
        case set() | frozenset():
            # Their own order differs from one process to the next.
            return {"set": sorted(map(part, x), key=json.dumps)}
        case list() | Set():
            return [*map(part, x)]
        case Placeholder():
            raise NotPlain(x)
    if hasattr(type(x), "__array__"):
        return part(np.asarray(x))
    if hasattr(type(x), "__index__"):
        return part(operator.index(x))
    if isinstance(x, Iterable) and len(items := [*islice(x, _MOST_ITEMS)]) < _MOST_ITEMS:
        return part(items)
    raise NotPlain(x)


def _encode_numpy(x: Any, other: Encoder) -> Operand:
    if isinstance(x, np.ufunc) and is_named(x):
        return {"ufunc": x.__name__}
    if isinstance(x, np.dtype) and x.kind != "V":
        return {"dtype": x.str}
    if isinstance(x, np.generic):
        return {"scalar": _encode_numpy(np.asarray(x), other)}
    if type(x) not in (np.ndarray, np.memmap):  # A mask, or a matrix's products, would be lost.
        raise NotPlain(x)
    if x.dtype.kind in "OUST":
        kind = "objects" if x.dtype.kind in "OT" else "strings"
        return {kind: [list(x.shape), encode(x.ravel().tolist(), other)]}
    stored = x.dtype.newbyteorder("<")
    if not _NUMBERS.fullmatch(stored.str):
        raise NotPlain(x.dtype)
    data = _in_base64(x.astype(stored, copy=False).tobytes())
    return {"array": [list(x.shape), stored.str, data]}


def decode(operand: Operand, other: Decoder) -> Any:
    """An operand that `encode` cannot have given raises some exception, or is harmless."""
    if isinstance(operand, list):
        return [decode(x, other) if isinstance(x, list | dict) else x for x in operand]
    if not isinstance(operand, dict):
        return operand
    ((tag, content),) = operand.items()
    if single := _SINGLE.get(tag):
        return single(content)
    if several := _SEVERAL.get(tag):
        if not isinstance(content, list) and tag != "scalar":  # A range could make it huge.
            raise ValueError(f"a {tag} must be written out")
        return several(decode(content, other))
    if tag.startswith("pd."):
        from cotally.study import tables

        return tables.decode(tag, decode(content, other))
    return other(tag, content)


def _in_base64(data: bytes | bytearray) -> str:
    return binascii.b2a_base64(data, newline=False).decode()


def _whole(digits: str) -> int:
    if 4 * len(digits) > _MOST_BITS:
        raise ValueError(f"an integer may have up to {_MOST_BITS:,} bits")
    return int(digits, 16)


def _decimal(text: str) -> Decimal:
    number = Decimal(text[:_MOST_DIGITS])
    if len(text) > _MOST_DIGITS or (number.is_finite() and abs(number.adjusted()) > _MOST_DIGITS):
        raise ValueError(f"a decimal may have up to {_MOST_DIGITS:,} digits")
    return number


def _zone(name: str | int) -> datetime.tzinfo:
    if isinstance(name, str):
        return zone_named(name)
    return datetime.timezone(datetime.timedelta(seconds=name))


def _array(content: list[Any]) -> Any:
    shape, dtype, data = content
    if not _NUMBERS.fullmatch(dtype):
        raise ValueError("an array must hold numbers or times")
    raw = bytearray(binascii.a2b_base64(data, strict_mode=True))
    # NumPy would keep a byte such as 255 in a boolean.
    flat = np.frombuffer(raw, np.uint8) != 0 if dtype == "|b1" else np.frombuffer(raw, dtype)
    return flat.reshape(shape)


def _objects(content: list[Any]) -> Any:
    shape, items = content
    return np.fromiter(items, object, len(items)).reshape(shape)


def _range(parts: list[int]) -> range:
    if (found := range(*parts))[_MOST_ITEMS:]:
        raise ValueError(f"a range may have up to {_MOST_ITEMS:,} numbers; write np.arange")
    return found


def _ufunc(name: str) -> np.ufunc:
    if not isinstance(found := vars(np).get(name), np.ufunc):
        raise ValueError("NumPy has no such ufunc")
    return found


class _Defaulting(dict[Any, Any]):
    def __init__(self, pairs: Iterable[Any], lookup: Callable[[Any], Any]) -> None:
        super().__init__(pairs)
        self.otherwise = [lookup]

    def __missing__(self, key: object) -> Any:
        return self.otherwise[0](key)


_SINGLE: dict[str, Callable[[Any], object]] = {
    "int": _whole,
    "float": float,
    "bytes": lambda data: binascii.a2b_base64(data, strict_mode=True),
    "fraction": lambda terms: Fraction(*map(_whole, terms)),
    "decimal": _decimal,
    "complex": lambda parts: complex(*map(float, parts)),
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "timedelta": lambda parts: datetime.timedelta(*parts),
    "zone": _zone,
    "pattern": lambda parts: re.compile(parts[0], parts[1] & ~re.DEBUG),
    "type": _TYPES.__getitem__,
    "ellipsis": lambda _: ...,
    "ufunc": _ufunc,
    "dtype": lambda name: np.dtype(str(name)),
    "array": _array,
}
_SEVERAL: dict[str, Callable[[Any], object]] = {
    "tuple": tuple,
    "slice": lambda parts: slice(*parts),
    "range": _range,
    "dict": dict,
    "defaulting": lambda parts: _Defaulting(*parts),
    "set": set,
    "match": lambda parts: re.Pattern.search(*parts),
    "scalar": lambda array: np.ndarray.__getitem__(array, ()),
    "objects": _objects,
    "strings": lambda parts: np.array(parts[1]).reshape(parts[0]),
    "datetime": lambda parts: datetime.datetime.fromisoformat(parts[0]).replace(
        fold=parts[1], tzinfo=parts[2]
    ),
}
