"""Values and nested lists of them, as typed on the command line."""

from __future__ import annotations

import json
import os
import re

from cotally.errors import InputError
from cotally.io.cells.cells import shown
from cotally.io.cells.notation import parse_number
from cotally.io.cells.suffixes import KNOWN

_ITEM = re.compile(r"[^\s\[\],]+")
_WORDS = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^\s\[\],][^\[\],]*))""")
_FILE = re.compile(f"(?:{'|'.join(map(re.escape, sorted(KNOWN)))})(?::|$)", re.IGNORECASE)


def parse_literal(text: str) -> object | None:
    """Gives the numbers still as text, or None if `text` is to be taken for a file's name."""
    if "," not in text and parse_number(text, ".") is not None:
        return text
    if names_a_file(text):
        return None
    if text.lstrip().startswith("["):
        return _parse_list(text)
    if not text.strip():
        raise InputError("the value is empty")
    if "," in text and re.fullmatch(r"[-+\d.,\s()]+", text):
        raise InputError(
            f"the commas in {shown(text)} are ambiguous: write a number as 1234.5, "
            "and a list as [1,2,3]"
        )
    return None


def _parse_list(text: str) -> object:
    if split := re.search(r"\d+,0\d\d\b", text):
        raise InputError(f"write {split[0]} without a thousands separator: commas separate items")
    if (items := nested_items(text, spaces=False)) is None:
        raise InputError(
            f"{shown(text)} is not a list such as [1,2,3] or [[1,2],[3,4]]. "
            "If it has spaces, quote it for the shell"
        )
    return items


def parse_words(text: str, is_list: bool) -> object | None:
    """Gives a label, date or key, or lists of them, or None if `text` is a file's name."""
    if is_list and text.lstrip().startswith("[") and not names_a_file(text):
        if (items := nested_items(text, spaces=True)) is None:
            raise InputError('the value is not a list such as [north,south] or ["a, b",c]')
        return items
    # Only by its suffix, so that a key never turns into a file that happens to have its name.
    return None if has_file_suffix(text) or (is_list and names_a_file(text)) else text


def has_file_suffix(text: str) -> bool:
    return bool(_FILE.search(text))


def names_a_file(text: str) -> bool:
    paths = (os.path.expanduser(text[: end.start()]) for end in re.finditer(":|$", text))
    return any(map(os.path.exists, paths))


def nested_items(text: str, spaces: bool) -> object | None:
    """Lists of texts, or None if the brackets are wrong. With `spaces`, items may be quoted."""
    pattern = _WORDS if spaces else _ITEM
    quoted = pattern.sub(lambda item: json.dumps(item[item.lastindex or 0]), text)
    try:
        items: object = json.loads(re.sub(r'(?<=["\]])\s*,\s*\]', "]", quoted))
    except (ValueError, RecursionError):
        return None
    return items
