"""Instructions that stand for sorts and moves until all of a program's uses of them are known."""

SORT, PERMUTE = "deferred_sort", "deferred_permute"
AT_RANK, AFTER_RANK = "at_rank", "after_rank"
ALL = frozenset({SORT, PERMUTE, AT_RANK, AFTER_RANK})
