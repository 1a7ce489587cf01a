"""How well a score tells cases from controls."""

from typing import Any

import numpy as np

from cotally.stats.columns import as_flags, complete


def auc(label: Any, score: Any) -> Any:
    """The area under the ROC curve: the chance that a row whose label is 1 has a higher score than
    one whose label is 0. Ties count half. It is missing unless both labels occur.
    """
    rows = complete(label=label, score=score)
    is_case = as_flags(rows["label"], "label")
    cases, controls = is_case.sum(), (~is_case).sum()
    wins = rows["score"].rank()[is_case].sum() - cases * (cases + 1) / 2
    pairs = cases * controls
    return np.where(pairs > 0, wins / np.maximum(pairs, 1), np.nan)[()]
