"""Rules for steps that make few values of many rows."""

from typing import Any

import numpy as np

from cotally.analysis.exposure import Exposure
from cotally.analysis.rules import elementwise, operations
from cotally.analysis.rules.step import ORDER, POSITION, Step
from cotally.analysis.uses import Function, Secret, leaves_of, secrets_in
from cotally.study.forms import Form


def aggregating(step: Step, result: Form) -> Exposure:
    if step.has_pattern(step.use.operands):
        return step.singling(POSITION)
    if isinstance(step.first, Secret) and step.first.form.kind == "groups":
        return _by_group(step, result)
    return step.placed(result, step.use.operands, None)


def _by_group(step: Step, result: Form) -> Exposure:
    """With fewer than two rows to a group on average, a group is as good as a row."""
    groups = (
        result.shape[0]
        if step.use.name not in ("crosstab", "pivot_table")
        else np.prod(result.shape)
    )
    fewest = min((count for _, _, count in step.lengths(step.use.operands)), default=0)
    return step.all.along(-len(result.shape)) if 2 * groups > fewest else step.all.aggregated()


def counting(step: Step, result: Form) -> Exposure:
    how = step.use.argument(4 if step.use.name == "pivot_table" else 5, "aggfunc")
    if not _all_aggregate(how):
        return step.singling(ORDER)
    rows = [x for key, x in step.use.kwargs.items() if key != "bins"]
    rows += step.use.args[: 1 if step.use.name == "histogram" else None]
    return step.singling(POSITION) if step.has_pattern(rows) else _by_group(step, result)


def _all_aggregate(functions: object) -> bool:
    """A function's own steps speak for it."""
    names = {each for each in leaves_of(functions) if isinstance(each, str)}
    return names <= operations.AGGREGATING


def _function_in(named: Any) -> object:
    """Of `total=("pay", "sum")`."""
    return named[1:] if isinstance(named, tuple) else getattr(named, "aggfunc", named)


def agg(step: Step, result: Form) -> Exposure:
    form, functions = step.first.form, step.use.operands[1:]
    if not _all_aggregate([step.use.args[1:], [*map(_function_in, step.use.kwargs.values())]]):
        return selecting(step, result)
    if form.kind == "groups":
        return _by_group(step, result)
    if (
        step.use.name == "apply"
        and not any(secrets_in(functions))
        and isinstance(functions[0], Function)
    ):
        return elementwise.matching(step, result)
    return step.placed(result, step.use.operands, None)


def transform(step: Step, result: Form) -> Exposure:
    is_plain = _all_aggregate(step.use.operands[1:])
    return elementwise.mapped(step, result) if is_plain else step.singling(ORDER)


def selecting(step: Step, result: Form) -> Exposure:
    """Along another axis, or for each key, it leaves a value for each row."""
    is_top = step.use.name in ("nlargest", "nsmallest")
    is_grouped = isinstance(step.first, Secret) and step.first.form.kind == "groups"
    is_across = isinstance(step.first, Secret) and len(step.first.form.shape) > 1
    # A list of quantiles could give as many values as there are rows, all of one row.
    is_list = is_grouped and step.use.name == "quantile" and np.ndim(step.use.argument(1, "q"))
    if is_top or is_list or not (is_grouped or is_across):
        return step.singling(ORDER)
    return step.placed(result, step.use.operands, ORDER)


def norm(step: Step, result: Form) -> Exposure:
    order = step.use.argument(1, "ord")
    is_sum = order in (None, "fro", 2) or (order == 1 and len(step.first.form.shape) == 1)
    return aggregating(step, result) if is_sum else selecting(step, result)
