"""`status`: the keys, material and budgets in a folder, and the state of its service."""

from __future__ import annotations

from pathlib import Path

from cotally import _engine
from cotally.cli.report import Report
from cotally.cli.service.wording import paragraphs, trouble
from cotally.errors import InputError
from cotally.party import budgets
from cotally.service import health
from cotally.service.folder import Folder
from cotally.text import byte_size, columns, listed


def status(folder: Path, check: bool = False) -> Report:
    keys, left = in_stock(folder), budgets.left(folder)
    rows = [("Input", "Epsilon left"), *((name, f"{x:.10g}") for name, x in left.items())]
    served, of_budgets = health.survey(Folder(folder)), [columns(rows, right=[1])] * bool(left)
    return Report(
        data=lambda: {**keys.data(), "budgets": left, **served},
        text=lambda: "\n\n".join([*paragraphs(served), keys.text(), *of_budgets]),
        failure=trouble(served["service"]) if check else None,
    )


def in_stock(folder: Path) -> Report:
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}")
    # The `state` of a local run has a folder for each party.
    folders = [folder, *sorted(path.parent for path in folder.glob("*/stock"))]
    keys = [key for each in folders for key in _engine.survey(each)]
    return Report(
        data=lambda: {"keys": keys},
        text=lambda: "\n\n".join(map(_describe, keys)) or "Nothing is in stock.",
    )


def _describe(key: _engine.StoredKey) -> str:
    others = [party for party in key["parties"] if party != key["party"]]
    lines = [
        f"{key['party']} with {listed(others)}: {key['protocol']}, "
        f"{key['field_bits']}-bit field, security {key['security']}"
    ]
    if key["copied"]:
        lines.append("  Copied or restored. The next run retires this key and its material.")
    elif key["in_use"]:
        lines.append("  In use. Unless a run is under way, the next one retires this key.")
    rows = [(f"  {kind}", f"{count:,}") for kind, count in key["material"].items() if count]
    rows += [("  key's life left", f"{key['life']:.0%}"), ("  on disk", byte_size(key["bytes"]))]
    return "\n".join([*lines, columns(rows, right=[1])])
