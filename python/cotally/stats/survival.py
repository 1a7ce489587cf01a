"""Survival curves, and the test of whether groups share one.

Both count the events and the exits at each duration, and then work on those counts alone.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cotally.frontend.recorder import holds
from cotally.lower.core.graph import refuse
from cotally.stats import tails
from cotally.stats.columns import as_category, as_flags, complete
from cotally.stats.whole import whole

_MOST_GROUPS = 50
_ONE, _FINE = 2**44, 2**68  # These leave 1/n and 1/n² six digits, up to 17 million rows.


def kaplan_meier(duration: Any, event: Any, at: Sequence[float]) -> Any:
    """The estimated chance to have had no event up to and including each of the public times `at`.

    A row whose `event` is 0 is censored. After the last duration the curve stays level.
    """
    if (
        holds(at)
        or np.ndim(at) != 1
        or np.asarray(at).dtype.kind not in "iuf"
        or np.isnan(at).any()
    ):
        raise refuse("at must be a plain list of numbers, such as [365, 730], in duration's unit")
    rows = _followed(duration=duration, event=event)
    by_time = rows.assign(exits=1).groupby("duration")[["event", "exits"]].sum()
    at_risk = _still_there(by_time["exits"], rows)
    with np.errstate(divide="ignore"):  # The logarithm is -inf once nobody is left.
        steps = np.log(np.maximum(at_risk - by_time["event"], 0)) - np.log(np.maximum(at_risk, 1))
    logs = steps.cumsum().reindex(pd.Index(at, name="time"), method="ffill", fill_value=0)
    curve = np.exp(np.minimum(logs, 0))
    return (curve + np.where(rows["event"].count() > 0, 0, np.nan)).rename("survival")


def logrank(duration: Any, event: Any, group: Any) -> dict[str, Any]:
    """The log-rank test of whether all groups have one survival curve: its `statistic`, and `p`.

    A group with nobody at risk at any event does not count. Both are missing unless two groups do.
    """
    rows = _followed(duration=duration, event=event, group=group)
    group = as_category(rows["group"])
    if (count := len(group.cat.categories)) > _MOST_GROUPS:
        raise refuse(
            f"logrank takes at most {_MOST_GROUPS} groups, and this column can have {count}; "
            "declare a narrower range, or write .astype(pd.CategoricalDtype([...]))"
        )
    if count < 2:
        return {"statistic": np.nan, "p": np.nan}
    members = [group == label for label in group.cat.categories]
    flags = [*members, *(each & rows["event"] for each in members)]
    by_time = pd.DataFrame(dict(enumerate(flags))).groupby(rows["duration"]).sum()
    by_time = whole(by_time.to_numpy())
    at_risk, events = _still_there(by_time[:, :count], rows), by_time[:, count:]
    # With fewer than two at risk, every term has a factor of 0.
    everyone, failed = at_risk.sum(axis=1, keepdims=True), events.sum(axis=1, keepdims=True)
    split, size = failed * (everyone - failed), np.maximum(everyone, 2)

    # Division is the cost, so each time has just one. Whole numbers then multiply with no rounding.
    by_pairs = _FINE // (size * (size - 1))
    by_size, weight = by_pairs * (size - 1), np.clip(split * by_pairs // (_FINE // _ONE), 0, _ONE)
    excess = ((events * everyone - at_risk * failed) * by_size).sum(axis=0) / _FINE
    shared = (at_risk * weight).T @ (at_risk * by_size) * (1 - np.eye(count, dtype=int))
    shared = shared / (_ONE * _FINE)
    variance = np.diag(shared.sum(axis=1)) - shared
    # The excesses add up to 0, so this makes the matrix regular, and leaves the statistic as it is.
    counts = (split * at_risk).sum(axis=0) > 0
    variance = variance + np.outer(counts, counts) + np.diag(~counts)
    df = counts.sum() - 1
    statistic = np.where(df >= 1, np.maximum(excess @ np.linalg.solve(variance, excess), 0), np.nan)
    return {"statistic": statistic[()], "p": tails.chi_squared(statistic, df, count - 1)}


def _followed(**columns: Any) -> Any:
    rows = complete(**columns)
    if getattr(rows["duration"].dtype, "kind", None) not in ("i", "u", "f"):
        raise refuse("duration must be numbers; for a difference of dates write .dt.days")
    return rows.assign(event=as_flags(rows["event"], "event"))


def _still_there(exits: Any, rows: Any) -> Any:
    """How many have not left before each time. The clip only tells the compiler the range."""
    return np.clip(exits.sum(axis=0) - exits.cumsum(axis=0) + exits, 0, rows["event"].count())
