"""The operations, by what they do to the rows of their operands."""

import numpy as np

from cotally.study import steps


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Each row of the result comes from that row of each operand.
ALIGNED = frozenset(
    {
        *(name for name, x in vars(np).items() if isinstance(x, np.ufunc) and not x.signature),
        *{*steps.COMPARISONS, *steps.ARITHMETIC, *steps.UNARY} - {"matmul"},
        *(f"r{name}" for name in (*steps.ARITHMETIC, "div")),
    }
) | _names("where select clip between mask fillna nan_to_num check_range Series DataFrame eval")
ALIGNED |= _names("erf erfc expit")
# Each comes from that row of the first operand, and the others say how.
MAPPED = _names(
    """isna notna isposinf isneginf digitize get_dummies
    to_datetime to_numeric to_timedelta from_bytes to_bytes dt str cat codes date day day_name
    from_binary to_binary
    day_of_week day_of_year dayofweek dayofyear days days_in_month daysinmonth hour is_leap_year
    is_month_end is_month_start microsecond microseconds minute month month_name nanosecond
    nanoseconds normalize quarter second seconds total_seconds tz_convert tz_localize weekday year
    to_period to_timestamp start_time isocalendar
    lower upper title capitalize strip lstrip rstrip slice len stats.as_category"""
)
# The same, but on an identifier these can ask for one row.
MATCHING = _names("isin map replace lookup startswith endswith contains match fullmatch")
# The rows stay rows, though they may move, be hidden, or lie along another axis.
KEPT = _names(
    """array asarray asanyarray to_numpy values to_frame index sort sort_values sort_index dropna
    set_index rename rename_axis droplevel add_prefix add_suffix select_dtypes columns=
    name= name_labels reshape ravel flatten squeeze expand_dims atleast_1d atleast_2d atleast_3d
    broadcast_to moveaxis flip flipud fliplr hsplit split array_split delitem pop items"""
)
TRANSPOSING = _names("T mT transpose matrix_transpose swapaxes")
JOINING = _names("concatenate concat stack hstack vstack dstack column_stack append")
# Only the shape of their operand counts.
MAKING = _names("zeros_like ones_like empty_like full_like")
# Every row counts alike, and none can be told from the result.
AGGREGATING = _names(
    """sum nansum mean nanmean average prod nanprod var nanvar std nanstd sem any all count size
    shape product
    count_nonzero nunique array_equal cov corr corrcoef matmul dot inner vdot vecdot tensordot
    linalg.lstsq polyfit stats.efron"""
)
# The same for each group.
COUNTING = _names("value_counts histogram bincount crosstab pivot_table")
# Each row takes from its neighbours, so a later sum may count a few rows often, or leave only two.
NEIGHBOURING = _names("shift pct_change ffill bfill rolling merge_asof")
# The result is some row's own value, or says which row that is.
SELECTING = _names(
    """min max nanmin nanmax ptp argmin argmax idxmin idxmax median nanmedian quantile nanquantile
    percentile nanpercentile first last describe nlargest nsmallest"""
)
