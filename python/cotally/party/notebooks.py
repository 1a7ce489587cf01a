"""HTML for a notebook. Whatever a program or its data supplies stays text."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cotally.text import legible, legible_lines

_MOST_ROWS, _MOST_COLUMNS = 60, 20


def page(parts: Iterable[str]) -> str:
    """The classes keep MathJax from reading what lies between two dollar signs as TeX."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def heading(text: str) -> str:
    return f"<p><strong>{html.escape(legible(text))}</strong></p>"


def verbatim(text: str) -> str:
    return f'<pre style="white-space: pre-wrap">{html.escape(legible_lines(text))}</pre>'


def table(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> str:
    """The first row is the header."""

    def cell(tag: str, place: int, text: str) -> str:
        side = "right" if place in right else "left"
        return f'<{tag} style="text-align: {side}">{html.escape(legible(text))}</{tag}>'

    header, *body = (
        f"<tr>{''.join(cell('td' if number else 'th', *each) for each in enumerate(row))}</tr>"
        for number, row in enumerate(rows)
    )
    return f"<table><thead>{header}</thead><tbody>{''.join(body)}</tbody></table>"


def shown(value: Any) -> str:
    """An output. A long table is cut in the middle, as pandas cuts it."""
    if isinstance(value, list | tuple) and any(map(_has_table, value)):
        value = dict(enumerate(value))
    if isinstance(value, Mapping):
        parts = (heading(str(name)) + shown(each) for name, each in value.items())
        return f'<div style="margin-left: 1.5em">{"".join(parts)}</div>'
    if not _has_table(value):
        return verbatim(str(value))
    frame = value if value.ndim == 2 else value.to_frame("" if value.name is None else value.name)
    limits = {"max_rows": _MOST_ROWS, "max_cols": _MOST_COLUMNS, "show_dimensions": "truncate"}
    return legible_lines(frame.to_html(escape=True, border=0, **limits))


def _has_table(x: object) -> bool:
    if isinstance(x, Mapping | list | tuple):
        return any(map(_has_table, x.values() if isinstance(x, Mapping) else x))
    return hasattr(x, "iloc")
