"""Statistical tests, curves and models. Each also works on plain data.

They are written as a program would write them, with NumPy and pandas, so a study records their
steps and nothing here needs lowering of its own.
"""

from cotally.stats.comparing import chi2, ttest
from cotally.stats.hazards import cox
from cotally.stats.linear import glm
from cotally.stats.ranking import auc
from cotally.stats.survival import kaplan_meier, logrank

__all__ = ["auc", "chi2", "cox", "glm", "kaplan_meier", "logrank", "ttest"]
