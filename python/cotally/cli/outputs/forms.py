"""What can be made of an output, as far as is known before the run."""

from cotally.cli.outputs.formats import FORMATS, MOST_SHEET_COLUMNS, MOST_SHEET_ROWS
from cotally.lower.traced.compiled import Reveal
from cotally.text import listed

_NUMBERS = ("bool", "int", "real", "element")
# The names by which the results of `mpc.stats` are recognised.
SURVIVAL, TIME, FIT = "survival", "time", ("coef", "se", "p")
DRAWABLE = "a Series of numbers, a histogram, survival curves or a fit"


def why_not_written(reveal: Reveal, suffix: str) -> str | None:
    if reveal.kind == "sealed":
        return "it is sealed; name the file as in NAME.sealed" if suffix in FORMATS else None
    if suffix not in FORMATS:
        is_raw = reveal.kind == "bytes" and not reveal.shape
        return None if is_raw else f"its file must end in {listed(FORMATS, 'or')}"
    if suffix == ".json":
        return None
    if suffix == ".npy":
        if reveal.kind not in _NUMBERS:
            return "it is not an array of numbers; write it to .csv, .xlsx or .json"
        wide = _may_pass_64_bits(reveal)
        return "it may not fit in 64 bits; write it to .csv or .json" if wide else None
    if len(reveal.shape) > 2:
        return "it has more than two axes; write it to .npy or .json"
    if reveal.kind == "list" and not _is_histogram(reveal) and not _is_rectangular(reveal):
        return "its parts do not make one table; write it to .json"
    limits = zip(reveal.shape, (MOST_SHEET_ROWS, MOST_SHEET_COLUMNS), strict=False)
    if suffix == ".xlsx" and any(size > most for size, most in limits):
        return "it may be larger than a spreadsheet can be; write it to .csv"
    return None


def can_be_drawn(reveal: Reveal) -> bool:
    if reveal.kind == "series":
        return all(values.kind in (*_NUMBERS, "days") for values in reveal.parts[:1])
    if reveal.kind == "table":
        numbers = [part.name for part in reveal.parts if part.kind in _NUMBERS]
        is_by_time = reveal.index_names == (TIME,) and 0 < len(numbers) == len(reveal.parts)
        return is_by_time or set(FIT) <= set(numbers)
    return _is_histogram(reveal) or (bool(reveal.parts) and all(map(_is_curve, reveal.parts)))


def _is_curve(reveal: Reveal) -> bool:
    return reveal.kind == "series" and reveal.index_names == (TIME,) and can_be_drawn(reveal)


def _is_histogram(reveal: Reveal) -> bool:
    shapes = [part.shape if part.kind in _NUMBERS else () for part in reveal.parts]
    if reveal.kind != "list" or [*map(len, shapes)] != [1, 1]:
        return False
    return shapes[0][0] + 1 == shapes[1][0]


def _is_rectangular(reveal: Reveal) -> bool:
    parts = reveal.parts
    return all(
        part.kind not in ("series", "table", "list") and part.shape == parts[0].shape[:1]
        for part in parts
    )


def _may_pass_64_bits(reveal: Reveal) -> bool:
    if reveal.kind in ("bool", "real"):
        return False
    return (
        reveal.low is None or reveal.high is None or reveal.low < -(2**63) or reveal.high >= 2**63
    )
