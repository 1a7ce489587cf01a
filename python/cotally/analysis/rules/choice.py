"""Which rule is whose. An operation that has none singles rows out."""

from collections.abc import Callable

from cotally.analysis.exposure import Exposure
from cotally.analysis.rules import aggregates, bands, elementwise, operations, subscripts
from cotally.analysis.rules.step import NEIGHBOURS, ORDER, POSITION, UNKNOWN, Step
from cotally.study.forms import TAKES, Form

_Rule = Callable[[Step, Form], Exposure]
_RULES: dict[str, _Rule] = {
    **dict.fromkeys(operations.ALIGNED, elementwise.aligned),
    **dict.fromkeys(operations.MAPPED, elementwise.mapped),
    **dict.fromkeys(operations.MATCHING, elementwise.matching),
    **dict.fromkeys(operations.KEPT, elementwise.kept),
    **dict.fromkeys(operations.TRANSPOSING, elementwise.transposing),
    **dict.fromkeys(operations.JOINING, elementwise.joining),
    **dict.fromkeys(operations.MAKING, elementwise.making),
    **dict.fromkeys(operations.AGGREGATING, aggregates.aggregating),
    **dict.fromkeys(operations.COUNTING, aggregates.counting),
    **dict.fromkeys(operations.SELECTING, aggregates.selecting),
    **dict.fromkeys(operations.NEIGHBOURING, lambda step, _: step.singling(NEIGHBOURS)),
    **dict.fromkeys(
        ("head", "tail", "take", "iter", "tolist", "item"), lambda x, _: x.singling(POSITION)
    ),
    **dict.fromkeys(("astype", "Categorical"), elementwise.converting),
    **dict.fromkeys(("cumsum", "cumprod", "nancumsum", "diff"), elementwise.along_an_axis),
    **dict.fromkeys(("searchsorted", "interp"), bands.searching),
    **{"cut": bands.cut, "qcut": bands.qcut, "mode": lambda step, _: step.singling(ORDER)},
    **dict.fromkeys(("resolution", "scale", "noisy"), lambda *_: Exposure()),
    "reset_index": elementwise.numbering,
    **dict.fromkeys(("copy", "loc", "iloc", "reveal"), elementwise.same),
    **dict.fromkeys(("agg", "apply"), aggregates.agg),
    **dict.fromkeys(("merge", "join"), elementwise.merging),
    **dict.fromkeys(("drop_duplicates", "duplicated"), elementwise.deduplicating),
    **{
        "getitem": subscripts.getitem,
        "setitem": subscripts.setitem,
        "assign": subscripts.assign,
        "query": subscripts.query,
    },
    **{
        "groupby": subscripts.groupby,
        "resample": subscripts.groupby,
        "transform": aggregates.transform,
        "drop": elementwise.dropping,
        "linalg.norm": aggregates.norm,
    },
    **{"to": lambda step, _: step.all, TAKES: subscripts.takes},
}


def exposure_of(step: Step, result: Form) -> Exposure:
    """Of a result, or of the operand that the step wrote to."""
    rule = _RULES.get(step.use.name)
    return rule(step, result) if rule else step.singling(UNKNOWN)
