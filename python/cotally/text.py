"""Plain text for people: lists, columns and quantities."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import repeat

# Controls, invisible marks such as those that reorder text, surrogates, and separators of lines.
_UNSAFE_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
_NOT_IN_XML = "\ufffe\uffff"
_JOINERS = "\u200c\u200d"  # Persian, the scripts of India and emoji are spelt with them.


def legible(text: str) -> str:
    """One line that shows as it reads: what could steer a terminal is spelt out, as `\\x1b`."""
    return text if text.isprintable() else "".join(map(_spelt_out, text))


def legible_lines(text: str) -> str:
    """The same for text whose line breaks are meant."""
    return "\n".join(map(legible, text.split("\n")))


def without_passwords(message: str) -> str:
    """For a message that may quote a URL that was given in the wrong place."""
    message = re.sub(r"(\w\w:/{1,2})[^\s:/]*:.*@", r"\1***@", message)
    return re.sub(r"(?i)([?&;]\w*(?:password|pwd)=)\S*", r"\1***", message)


def _spelt_out(character: str) -> str:
    is_unsafe = unicodedata.category(character) in _UNSAFE_CATEGORIES or character in _NOT_IN_XML
    return ascii(character)[1:-1] if is_unsafe and character not in _JOINERS else character


def listed(words: Iterable[object], last: str = "and") -> str:
    *others, final = [legible(str(word)) for word in words] or ["none"]
    return f"{', '.join(others)} {last} {final}" if others else final


def columns(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> str:
    """Aligns the cells, those of the columns in `right` to the right. Nothing is cut short."""
    aligned = []
    for place, column in enumerate(zip(*rows, strict=True)):
        cells, pad = [*map(legible, column)], str.rjust if place in right else str.ljust
        aligned.append(map(pad, cells, repeat(max(map(len, cells)))))
    return "\n".join("  ".join(row).rstrip() for row in zip(*aligned, strict=True))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def byte_size(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.3g} ms"
    if seconds < 120:
        return f"{seconds:.3g} s"
    if seconds < 7200:
        return f"{seconds / 60:.3g} min"
    return f"{seconds / 3600:,.1f} h"
