"""Rules for steps that keep the rows as rows."""

from collections.abc import Mapping, Sequence
from typing import Any

from cotally.analysis.exposure import Exposure, joined
from cotally.analysis.rules.step import IDENTIFIER, NEIGHBOURS, POSITION, UNKNOWN, Step
from cotally.analysis.uses import Secret, leaves_of, secrets_in
from cotally.study.forms import Form


def aligned(step: Step, result: Form) -> Exposure:
    operands = step.use.operands
    by_label = result.kind == "series" and any(isinstance(x, Mapping) for x in step.use.args[1:])
    if by_label or step.has_pattern(operands):
        return step.singling(POSITION)
    if step.use.name in ("eq", "ne") and _asks_for_a_row(step, operands):
        return step.singling(IDENTIFIER)
    return step.placed(result, operands, POSITION)


def _asks_for_a_row(step: Step, operands: Sequence[Any]) -> bool:
    """Many rows of an input hold 0, whatever their range. But `x - 7 == 0` is `x == 7`."""
    rows = [x for x in operands if isinstance(x, Secret) and step.of(x).axes]
    others = [x for x in operands if not step.of(x).axes]
    is_zero = all(isinstance(x, int | float) and x == 0 for x in others)
    is_harmless = not others or (is_zero and all(x.reference in step.as_given for x in rows))
    return any(x.form.identifiers for x in rows) and not is_harmless


def converting(step: Step, result: Form) -> Exposure:
    """Declared categories are identifiers that are asked for."""
    types = leaves_of(step.use.operands[1:])
    has_labels = step.use.name == "Categorical" or any(hasattr(x, "categories") for x in types)
    is_identifier = any(each.form.identifiers for each in secrets_in(step.first))
    return step.singling(IDENTIFIER) if has_labels and is_identifier else mapped(step, result)


def numbering(step: Step, result: Form) -> Exposure:
    """`reset_index` can make a column of the rows' positions."""
    found, old = step.placed(result, step.first, POSITION), step.first.form
    new = result.columns[: len(result.columns) - max(len(old.columns), 1)] * old.is_numbered
    positions = found.singling(step.cause(POSITION)).singled
    return Exposure(found.axes, found.singled, dict.fromkeys(new, positions))


def along_an_axis(step: Step, result: Form) -> Exposure:
    """Such as `cumsum`, which keeps rows apart only if it runs within each."""
    axis, ndim = step.use.kwargs.get("axis"), len(result.shape)
    is_within = type(axis) is int and ndim > 1 and axis % ndim - ndim not in step.all.axes.values()
    return mapped(step, result) if is_within else step.singling(NEIGHBOURS)


def mapped(step: Step, result: Form) -> Exposure:
    return step.placed(result, step.use.operands, POSITION)


def matching(step: Step, result: Form) -> Exposure:
    if _asks_for_a_row(step, step.use.args[:2] if len(step.use.args) > 1 else step.use.operands):
        return step.singling(IDENTIFIER)
    if result.kind == "array" and step.use.name == "lookup" and step.of(step.first).axes:
        return step.singling(POSITION)
    rows = step.use.operands[1] if step.use.name == "lookup" else step.first
    if not step.of(rows).axes:  # Given values are looked for among the rows.
        return step.singling(IDENTIFIER)
    own = step.placed(result, rows, POSITION)
    return joined([own, step.all.along(min(own.axes.values(), default=-1))])


def kept(step: Step, result: Form) -> Exposure:
    if step.use.name in ("ravel", "flatten", "reshape") and len(result.shape) == 1:
        return step.all.along(-1)
    if step.use.name in ("array", "asarray") and not isinstance(step.first, Secret):
        return joining(step, result)
    return step.placed(result, step.use.operands, POSITION)


def same(step: Step, _result: Form) -> Exposure:
    return step.of(step.first)


def transposing(step: Step, result: Form) -> Exposure:
    if len(result.shape) != 2 or result.kind != "array" or any(step.use.operands[1:]):
        return (
            step.placed(result, step.first, POSITION)
            if result.kind == "array"
            else step.singling(UNKNOWN)
        )
    found = step.all
    return Exposure({name: -3 - axis for name, axis in found.axes.items()}, found.singled)


def joining(step: Step, result: Form) -> Exposure:
    parts = step.use.args[:2] if step.use.name == "append" else step.first
    parts = list(parts.values()) if isinstance(parts, Mapping) else parts
    if not isinstance(parts, list | tuple):
        return step.singling(UNKNOWN)
    if step.has_pattern(parts):
        return step.singling(POSITION)
    counts = [max((count for _, _, count in step.lengths(each)), default=0) for each in parts]
    if all(counts) and len(counts) > 1 and result.shape[:1] == (sum(counts),):
        return step.all.along(-len(result.shape))
    return step.placed(result, parts, POSITION)


def making(step: Step, result: Form) -> Exposure:
    filler = step.of(step.use.operands[1:]).singling(step.cause(UNKNOWN))
    return Exposure(step.placed(result, step.first, None).axes, filler.singled)


def merging(step: Step, result: Form) -> Exposure:
    """A table that is no input's rows says which identifiers to keep."""
    tables = step.use.operands[:2]
    named = [step.use.kwargs.get(key) for key in ("on", "left_on", "right_on")]
    keys = {x for x in leaves_of(named + step.use.args[2:]) if isinstance(x, str | int)}
    for own, other in (tables, tables[::-1]):
        if step.of(own).axes and not step.of(other).axes:
            theirs = (
                other.form.columns if isinstance(other, Secret) else getattr(other, "columns", ())
            )
            shared = keys & set(own.form.columns) or set(own.form.columns) & set(theirs)
            by_number = (step.use.name == "join" and not keys) or step.use.kwargs.get("left_index")
            if by_number or not shared or shared & own.form.identifiers:
                return step.singling(IDENTIFIER)
    return step.all.along(-len(result.shape))


def dropping(step: Step, result: Form) -> Exposure:
    kwargs = step.use.kwargs
    is_across = kwargs.get("axis") in (1, "columns") or (
        len(step.use.args) == 1 and "labels" not in kwargs
    )
    return mapped(step, result) if is_across and "index" not in kwargs else step.singling(POSITION)


def deduplicating(step: Step, result: Form) -> Exposure:
    """By a column of few values, only a few rows are left."""
    form, subset = step.first.form, step.use.argument(1, "subset")
    names = form.identifiers if subset is None else form.identifiers & set(leaves_of(subset))
    return mapped(step, result) if names else step.singling(POSITION)
