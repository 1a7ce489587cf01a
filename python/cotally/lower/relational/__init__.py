"""pandas on secret tables.

**Columns.** A `Column` is a `Value`, with its missing bits, and a kind that says what the numbers
mean: numbers (booleans too), a category (positions in public labels), dates, times and their
differences (days; see `clocks`), text (see `texts`), or keys (hashes). The `Value` alone is the
whole column, so whatever moves rows moves only that, or for text its limbs. A category may also
keep its one-hot digits, which `categories` works out when they are gone.

**Rows.** A `RowSet` has a public length, a secret `present` bit for each row, and an index. A
filter only clears bits. Hidden rows and missing cells hold numbers that are inside the column's
range but mean nothing, so every reduction masks them, and `outputs` blanks them. The index is
`Numbered` (records, whose numbers are never output), `Labelled` (public labels, perhaps in a secret
order) or `Keyed` (secret labels). After a merge, `RowSet.order` may hold a sort that is put off
until something depends on it. Rows that are not in pandas' order are `unordered`, and refuse
whatever depends on that.

**Groups without rows** are hidden rows too, in a set marked `of_groups`. Where that set must have a
public length, `require_all` adds a check in place of a refusal. `optional` does so for columns.

**Tables.** A `DataFrame` is a `RowSet` and columns by name, and a `Series` is the same with one
column. Their own attributes start with `_`, since any other name may be a column's. An `Array`
stands for NumPy's arrays and scalars where a `Secret` cannot. A `RowArray` is an array with a
`RowSet` along some of its axes, and `matrices` has NumPy's functions for it.

**Methods** are added from any module with `registry.method`, and pandas' functions with
`registry.function`; `interface` imports those modules. Arguments are read by pandas' own signature,
and one that the handler does not name is refused. `groupby` asks each of `grouping.STRATEGIES` for
a `Grouping` that suits the keys, and `statistics` works on any such.
"""
