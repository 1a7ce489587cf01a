"""What a program uses each column for.

A column is followed through the steps that only carry it along. Any step that is not known here
counts as an aggregate of all the columns that it gets, so the result errs on the side of refusal.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

from cotally.analysis import uses
from cotally.analysis.rules import operations
from cotally.analysis.uses import Function, Secret, leaves_of, secrets_in, use_of
from cotally.policy.file import Use
from cotally.study.forms import TAKES, Event, Form, Origin, Trace
from cotally.study.steps import Reference, operands_of, references

_Content: TypeAlias = dict[Hashable, set[Origin]]  # By column, or under None.

_BY_CELL = operations.ALIGNED | operations.MAPPED | operations.MATCHING | {"cut", "astype"}
_COUNTS = ("count", "size", "shape")
# These keep a table's columns by name. The columns that they are told to go by need this much.
_CARRYING = {
    **dict.fromkeys(("copy", "loc", "drop", "reset_index", "query", TAKES), None),
    **{"dropna": Use.JOIN, "drop_duplicates": Use.JOIN, "sort_values": Use.GROUP},
}


def needs_of(trace: Trace) -> dict[Origin, dict[Use, Event]]:
    """For each column, the first step that needs each use."""
    walk = _Walk(trace.inputs)
    for event in trace.events:
        walk.take(event)
    return walk.needs


class _Walk:
    def __init__(self, inputs: Mapping[str, object]) -> None:
        self.needs: dict[Origin, dict[Use, Event]] = defaultdict(dict)
        # By storage, so that a table's locators and groups see what is written to it.
        self._contents: dict[int, _Content] = defaultdict(lambda: defaultdict(set))
        self._aggregated: dict[Reference, list[Hashable]] = {}  # Of groups: which columns.
        self._handed: set[int] = set()  # The copies that `assign` gives to its functions.
        for name, form in inputs.items():
            if isinstance(form, Form):
                for column in form.columns or [None]:
                    origin = Origin(name, None if column is None else str(column))
                    self._contents[form.storage][column].add(origin)

    def take(self, event: Event) -> None:
        forms = {x: event.values[x] for x in references(operands_of(event.step))}
        given = [Secret(x, form) for x, form in forms.items() if isinstance(form, Form)]
        if not self._of(given):
            return
        use, self._event = use_of(event), event
        is_plain = {x.reference for x in given} <= {x.reference for x in secrets_in(use.operands)}
        is_plain = is_plain and "fails" not in event.step
        is_question = not (use.results or event.writes or event.is_check or use.name == "return")
        if not is_question and not (is_plain and use.args and self._follows(use, event.writes)):
            self._need(Use.AGGREGATE, self._of(given))

    def _follows(self, use: uses.Use, writes: bool) -> bool:
        """False for a step that is not known."""
        if use.name == TAKES:
            use = use._replace(args=use.args[1:])
            self._handed |= {x.form.storage for x in use.results} - {use.args[0].form.storage}
        if use.name == "merge" and len(use.args) > 1:
            return self._merge(use)
        table, rest = use.args[0], use.operands[1:]
        kind = table.form.kind if isinstance(table, Secret) else None
        if writes:
            is_column = use.name == "setitem" and kind == "frame" and isinstance(rest[0], str)
            if is_column := is_column and table.form.storage not in self._handed:
                self._content(table)[rest[0]] |= self._of(rest[1])
            return is_column
        if len(use.results) != 1:
            return False
        if use.name == "getitem" and kind in ("frame", "series", "groups"):
            return self._subscript(table, rest[0], use.results[0])
        if kind == "groups":
            return self._by_group(use)
        if kind in ("frame", "series") and self._on_table(use):
            return True
        return self._on_series(use)

    def _on_table(self, use: uses.Use) -> bool:
        table, rest, (result,) = use.args[0], use.operands[1:], use.results
        if use.name in _COUNTS and result.form.shape != table.form.shape[:1]:
            self._need(Use.JOIN, self._of(table))
        elif use.name == "groupby":
            keys = _names(use.argument(1, "by"))
            self._need(Use.GROUP, self._of(rest) | self._named(table, keys))
            self._aggregated[result.reference] = [
                name for name in table.form.columns or [None] if name not in keys
            ]
        elif use.name == "value_counts":
            self._need(Use.GROUP, self._named(table, _names(use.argument(1, "subset")) or None))
        elif use.name == "pivot_table" and (values := _names(use.argument(1, "values"))):
            self._need(Use.AGGREGATE, self._named(table, values) | self._of(rest))
            self._need(Use.GROUP, self._named(table, _names(rest)))
        elif use.name == "rename" and _has_names(result, len(table.form.columns)):
            pairs = zip(table.form.columns or [None], result.form.columns or [None], strict=True)
            for old, new in pairs:
                self._content(result)[new] |= self._content(table)[old]
        elif use.name == "assign" and result.form.kind == "frame":
            self._assign(use)
        elif use.name in _CARRYING and result.form.kind == table.form.kind:
            if need := _CARRYING[use.name]:
                names = set(_names(rest)) & set(table.form.columns)
                self._need(need, self._named(table, names or None))
            self._need(Use.GROUP, self._of(rest))
            self._carry(table, result)
        else:
            return False
        return True

    def _assign(self, use: uses.Use) -> None:
        """A function gets the columns that are set before it, where they cannot be followed."""
        self._carry(use.args[0], use.results[0])
        earlier: set[Origin] = set()
        for name, value in use.kwargs.items():
            if isinstance(value, Function):
                self._need(Use.AGGREGATE, earlier)
            earlier |= self._of(value)
            self._content(use.results[0])[name] |= self._of(value)

    def _on_series(self, use: uses.Use) -> bool:
        given, (result,) = [x for x in secrets_in(use.operands) if self._of(x)], use.results
        if any(x.form.kind != "series" for x in given):
            return False
        if use.name == "crosstab" and len(use.args) == 2 and "values" not in use.kwargs:
            self._need(Use.GROUP, self._of(given))
        elif use.name in ("isna", "notna"):
            self._need(Use.JOIN, self._of(given))
        elif use.name == "isin" and len(use.args) == 2:
            self._match(self._of(use.args[0]), self._of(use.args[1]), use.args)
        elif use.name in _BY_CELL and result.form.kind == "series":
            self._need(Use.GROUP, self._of(given))
            if not result.form.is_mask:
                self._content(result)[None] |= self._of(given)
        else:
            return False
        return True

    def _subscript(self, table: Secret, key: Any, result: Secret) -> bool:
        rows, names = key if isinstance(key, tuple) and len(key) == 2 else (key, key)
        if table.form.columns and not result.form.columns:
            if not isinstance(names, str) or names not in table.form.columns:
                return False
            self._content(result)[None] |= self._content(table)[names]
            self._aggregated[result.reference] = [None]
        elif result.form.kind != table.form.kind:
            return False
        elif table.form.kind == "groups":
            if isinstance(key, list) and all(isinstance(name, str) for name in key):
                self._aggregated[result.reference] = key
        elif set(result.form.columns) <= set(table.form.columns):
            self._carry(table, result)
        else:
            return False
        self._need(Use.GROUP, self._of([rows, names]))
        return True

    def _by_group(self, use: uses.Use) -> bool:
        groups = use.args[0]
        if (names := self._aggregated.get(groups.reference)) is None or self._of(use.operands[1:]):
            return False
        if use.name == "value_counts":
            self._need(Use.GROUP, self._named(groups, names))
            return True
        jobs: list[tuple[Any, Any]] = [(name, use.name) for name in names]
        if use.name == "agg":
            jobs = statistics_in(use, names if groups.form.columns else None)
        elif use.name not in operations.AGGREGATING:
            return False
        for name, function in jobs:
            is_count = isinstance(function, str) and function in _COUNTS
            need = Use.JOIN if is_count else Use.AGGREGATE
            is_known = isinstance(name, str) and name in groups.form.columns
            self._need(need, self._named(groups, [name] if is_known else None))
        return bool(jobs) or use.name == "size"

    def _merge(self, use: uses.Use) -> bool:
        tables, (result,) = use.args[:2], use.results
        if any(isinstance(x, Secret) and x.form.kind != "frame" for x in tables):
            return False
        left, right = (getattr(getattr(x, "form", x), "columns", ()) for x in tables)
        both = set(left) & set(right)
        keys = (
            _names([use.argument(*x) for x in ((3, "on"), (4, "left_on"), (5, "right_on"))]) or both
        )
        ours, theirs = (self._named(x, keys) if isinstance(x, Secret) else set() for x in tables)
        self._match(ours, theirs, tables)
        for table in secrets_in(tables):
            for old, origins in self._content(table).items():
                for new in result.form.columns:
                    if new == old or (old in both and str(new).startswith(str(old))):
                        self._content(result)[new] |= origins
        return True

    def _match(self, ours: set[Origin], theirs: set[Origin], sides: list[Any]) -> None:
        """A match with given values is a filter, and one within a table makes groups."""
        is_join = all(isinstance(x, Secret) for x in sides)
        is_join = is_join and {x.input for x in ours}.isdisjoint(x.input for x in theirs)
        self._need(Use.JOIN if is_join else Use.GROUP, ours | theirs)

    def _carry(self, table: Secret, result: Secret) -> None:
        for name in result.form.columns or [None]:
            self._content(result)[name] |= self._content(table)[name]

    def _content(self, x: Secret) -> _Content:
        return self._contents[x.form.storage]

    def _named(self, table: Secret, names: Iterable[Hashable] | None) -> set[Origin]:
        """None stands for all columns."""
        content = self._content(table)
        chosen = content if names is None else names
        return set[Origin]().union(*(content.get(name, ()) for name in chosen))

    def _of(self, operands: object) -> set[Origin]:
        return set[Origin]().union(*(self._named(x, None) for x in secrets_in(operands)))

    def _need(self, use: Use, origins: Iterable[Origin]) -> None:
        for origin in origins:
            self.needs[origin].setdefault(use, self._event)


def statistics_in(use: uses.Use, columns: list[Hashable] | None) -> list[tuple[Any, Any]]:
    """The column and the function of each result of an `agg`. A Series has no `columns`."""

    def each(functions: Any) -> list[Any]:
        return list(functions) if isinstance(functions, list) else [functions]

    if (given := use.argument(1, "func")) is None:
        named = use.kwargs.values()
        if columns is None:
            return [(None, function) for function in named]
        pairs = [(x.column, x.aggfunc) if hasattr(x, "aggfunc") else x for x in named]
        return [x if isinstance(x, tuple) and len(x) == 2 else (None, x) for x in pairs]
    if isinstance(given, Mapping) and columns is not None:
        return [(name, f) for name, functions in given.items() for f in each(functions)]
    return [(name, f) for name in columns or [None] for f in each(given)]


def _names(operands: object) -> list[str]:
    return [x for x in leaves_of(operands) if isinstance(x, str)]


def _has_names(table: Secret, count: int) -> bool:
    """Other names than text would escape `_names`."""
    return len(table.form.columns) == count and all(isinstance(x, str) for x in table.form.columns)
