"""`Text` as integers. Sealed files and submissions depend on this form, so it never changes.

Each byte of the UTF-8 is raised by 1, which UTF-8 leaves room for, and zeros fill the rest. Read
as a big-endian number, this *code* is ordered as the code points are, and tells "a" from "a\\0".
A code can be wider than any field, so it is cut into *limbs* of a few bytes, the highest first.
"""

from __future__ import annotations

from typing import Any

MOST_BYTES = 500
LIMB_BYTES = 5

_RAISED = bytes([*range(1, 256), 0])
_LOWERED = bytes([255, *range(255)])


def code_of(utf8: bytes, max_bytes: int) -> int:
    return int.from_bytes(utf8.translate(_RAISED).ljust(max_bytes, b"\0"))


def text_of(code: int, max_bytes: int) -> str | None:
    """None for a code that no text has."""
    try:
        return code.to_bytes(max_bytes).rstrip(b"\0").translate(_LOWERED).decode()
    except (OverflowError, UnicodeDecodeError):
        return None


def limb_bits(max_bytes: int) -> list[int]:
    return [8 * min(LIMB_BYTES, max_bytes - start) for start in range(0, max_bytes, LIMB_BYTES)]


def limb_of(codes: Any, max_bytes: int, at: int) -> Any:
    """Of one code, or of an array of Python's integers."""
    bits = limb_bits(max_bytes)
    return codes >> sum(bits[at + 1 :]) & (1 << bits[at]) - 1


def limbs_of(codes: Any, max_bytes: int) -> list[Any]:
    return [limb_of(codes, max_bytes, at) for at in range(len(limb_bits(max_bytes)))]
