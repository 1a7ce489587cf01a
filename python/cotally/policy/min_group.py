"""Proves that a program shows a table only through cells that can be suppressed, or refuses it.

All aggregates of the table must have the same rows and groups, so that no two cells overlap. Every
party runs this on what the owners have announced. `docs/spec/policies.md` has the argument.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from cotally.analysis import loops
from cotally.analysis.uses import Function, Secret, Use, secrets_in, use_of
from cotally.lower.traced.compiled import Compiled
from cotally.policy import selections
from cotally.policy.needs import statistics_in
from cotally.policy.terms import Cell, Frame, Groups, NotProven, Rows, Series, Term
from cotally.policy.wording import step_named
from cotally.study.declaration import Declaration
from cotally.study.forms import CARRIES, TAKES, Event, Form, Trace
from cotally.study.min_groups import Aggregate, MinGroup, Owner, Statistic, Suppression, Unsafe
from cotally.study.steps import ITERATE, RETURN, Reference, operands_of, references
from cotally.types import Table

_STATISTICS = ("size", "count", "sum", "mean", "var", "std")
_FEWEST_FOR_SPREAD = 3  # A mean and a variance give away two values.
_OPENING = {
    RETURN: "returns rows, and not aggregates of them",
    "mpc.to": "returns rows, and not aggregates of them",
    "mpc.seal": "seals rows, which a later run could open with no policy",
}


def with_suppression(
    declaration: Declaration, plain: Compiled, lower: Callable[..., Compiled]
) -> Compiled:
    """Lowers the program again. The proof must be of the steps that will run."""
    suppression = _suppression_for(declaration, plain.trace)
    compiled = lower(suppression=suppression)
    if _suppression_for(declaration, compiled.trace) != suppression:
        slot = next(iter(declaration.min_groups))
        problem = "the program takes other steps once its small cells are missing"
        raise Unsafe(slot.name, [slot.owner], problem)
    return compiled


def _suppression_for(declaration: Declaration, trace: Trace) -> Suppression:
    by_input: dict[str, dict[str, MinGroup]] = defaultdict(dict)
    for slot in filter(declaration.min_groups.__contains__, declaration.slots()):
        by_input[slot.name][slot.owner] = declaration.min_groups[slot]
    groups: dict[Reference, str] = {}
    aggregates: dict[Reference, tuple[Aggregate, ...]] = defaultdict(tuple)
    has_merge = False
    for name, owners in by_input.items():
        walk = _Walk(declaration, name, owners, trace)
        for event, is_repeated in zip(trace.events, _in_loops(trace), strict=True):
            try:
                walk.take(event, is_repeated)
            except NotProven as problem:
                step = step_named(event, declaration)
                raise Unsafe(name, [*owners], f"{step} {problem}") from None
        has_merge |= walk.has_merge
        groups |= dict.fromkeys(walk.groups, name)
        for result, aggregate in walk.finished().items():
            aggregates[result] += (aggregate,)
    return Suppression(groups, dict(aggregates), has_merge)


def _in_loops(trace: Trace) -> list[bool]:
    """For each event, whether it is in the body of an `mpc.iterate`. That is recorded once."""
    starts: dict[Reference | None, int] = {}
    found = [False] * len(trace.events)
    for at, event in enumerate(trace.events):
        if event.step["op"] == CARRIES:
            starts |= {result.reference: at for result in use_of(event).results}
        elif event.step["op"] == ITERATE:
            start = starts.get(loops.first_of(event), 0)
            found[start:at] = [True] * (at - start)
    return found


class _Walk:
    def __init__(
        self, declaration: Declaration, name: str, owners: Mapping[str, MinGroup], trace: Trace
    ) -> None:
        self.groups: set[Reference] = set()
        self.has_merge = False
        self._name, self._owners, self._declaration = name, owners, declaration
        self._is_pooled = len(declaration.owners(name)) > 1
        table, form = declaration.inputs[name].type, trace.inputs[name]
        assert isinstance(table, Table)
        assert isinstance(form, Form)
        every = Rows(None, frozenset())
        columns: dict[Hashable, Series] = {
            x: Series(every, frozenset([Cell(x, x, "itself")])) for x in table.columns
        }
        self._terms: dict[Reference, Term] = {name: Frame(every, columns)}
        self._storages = {form.storage}
        self._ddofs: set[int] = set()
        self._cells: tuple[Rows, frozenset[Cell], Event] | None = None  # Of the first aggregate.
        self._aggregates: dict[Reference, tuple[Aggregate, list[str]]] = {}

    def take(self, event: Event, is_repeated: bool) -> None:
        op, used = event.step["op"], set(references(operands_of(event.step)))
        ours = {x for x in used if getattr(event.values[x], "storage", None) in self._storages}
        if op == "mpc.noisy" and not used.isdisjoint(self._aggregates):
            raise NotProven(
                "cannot hide which cells are suppressed; leave out the noise, or set epsilon"
            )
        if not ours:
            return
        if is_repeated:
            raise NotProven("is in a loop, whose steps could have other rows; aggregate before it")
        use = use_of(event)
        if op in _OPENING:
            raise NotProven(_OPENING[op])
        if event.is_check and use.name != "merge":
            raise NotProven("can stop the run, and so tell everyone something about a single row")
        has_function = any(isinstance(x, Function) for x in use.operands)
        is_question = len(use.operands) == 1 or use.name == "contains"  # Such as for its columns.
        if is_question and not (use.results or event.writes or has_function):
            return
        self.has_merge |= use.name == "merge"
        seen = {x.reference for x in secrets_in(use.operands)}
        if "fails" in event.step or not ours <= seen & self._terms.keys():
            raise selections.unknown(use._replace(name=""))
        if event.writes and use.name != "setitem":
            raise NotProven("changes rows in place; give the result a name of its own")
        found = self._term_of(use, event)
        for result in use.results if found else ():
            self._terms[result.reference] = found  # type: ignore[assignment]
            self._storages.add(result.form.storage)
            if isinstance(found, Groups):
                self.groups.add(result.reference)

    def finished(self) -> dict[Reference, Aggregate]:
        """A sum beside a mean shows a count too, and so do variances with both divisors."""
        names = {name for _, each in self._aggregates.values() for name in each}
        counts = ("size", "count", *["sum"] * ("mean" in names))
        counts += ("var", "std") * (len(self._ddofs) > 1)
        return {
            result: aggregate._replace(
                statistics=tuple(
                    x._replace(shows_count=name in counts)
                    for x, name in zip(aggregate.statistics, functions, strict=True)
                )
            )
            for result, (aggregate, functions) in self._aggregates.items()
        }

    def _term(self, x: object) -> Term | None:
        if isinstance(x, Function) and len(x.gives) == 1:
            x = x.gives[0]
        return self._terms.get(x.reference) if isinstance(x, Secret) else None

    def _term_of(self, use: Use, event: Event) -> Term | None:
        first = self._term(use.args[0]) if use.args else None
        if use.name == TAKES:
            source, results = use.args[1], use.results
            table = self._term(source)
            table = getattr(table, "frame", table)
            if len(results) != 1 or not isinstance(table, Frame | Series):
                raise NotProven('hands rows to a function; name the statistic, as in .agg("mean")')
            if results[0].form.storage == source.form.storage:
                return table
            # `assign` hands over a copy. The step itself is looked at after its function.
            if isinstance(table, Frame) and results[0].form.columns == source.form.columns:
                return Frame(table.rows, dict(table.columns), is_fixed=True)
            raise selections.unknown(use)
        if use.name in (*_STATISTICS, "agg") and isinstance(first, Series | Frame | Groups):
            self._aggregate(first, use, event)
            return None
        return selections.term_of(use, self._term, self._is_pooled)

    def _aggregate(self, source: Series | Frame | Groups, use: Use, event: Event) -> None:
        table = source.table if isinstance(source, Groups) else source
        keys = source.keys if isinstance(source, Groups) else frozenset[Cell]()
        jobs = _jobs(source, use)
        rows, other_keys, earlier = self._cells = self._cells or (table.rows, keys, event)
        if (rows, other_keys) != (table.rows, keys):
            raise NotProven(
                f"has other rows or groups than {step_named(earlier, self._declaration)}, so the "
                "difference of the two could be one row. Take all aggregates from one filter and "
                "one groupby, and work out totals from their results"
            )
        for name, function in jobs:
            if function in ("var", "std"):
                self._ddofs.add(1 if use.name == "agg" else use.kwargs.get("ddof", 1))
            if function != "size":
                series = table if isinstance(table, Series) else table.columns[name]
                self._check(series, function, rows, keys)
        result = use.results[0].reference
        aggregate = Aggregate(
            self._name,
            use.args[0].reference,
            tuple(Statistic(name, function == "size", False) for name, function in jobs),
            tuple(self._owner(name, rows, keys) for name in self._owners),
        )
        self._aggregates[result] = aggregate, [function for _, function in jobs]

    def _check(self, series: Series, function: str, rows: Rows, keys: frozenset[Cell]) -> None:
        cell, *more = series.cells
        if cell.column is None:
            raise NotProven(
                "aggregates the other table's column, whose owner could fill it with weights that "
                "pick out one row; aggregate this table's columns, or take the size"
            )
        if more or cell.shape != "itself":
            raise NotProven(
                "aggregates something other than a column as it is, which could be zero in all "
                "rows but one; group by the condition, or do the arithmetic on the results"
            )
        least = min(each.rows for each in self._owners.values())
        if function in ("var", "std") and least < _FEWEST_FOR_SPREAD:
            raise NotProven("would give away both values of a group of two")
        odd = [x for x in rows.conditions if x.shape == "other"]
        odd += [x for x in keys if x.shape in ("other", "range")]
        if function != "count" and any(x.column == cell.column for x in odd):
            raise NotProven(
                f"aggregates {cell.column!r} over rows that are picked by that column, which could "
                "set one row among known values; pick them only by bounds or by pd.cut"
            )

    def _owner(self, name: str, rows: Rows, keys: frozenset[Cell]) -> Owner:
        least, labels = self._owners[name]
        allows_none = self._is_pooled and all(x.column in labels for x in keys)
        masks = [x.reference for x in rows.conditions if x.column in labels]
        if not allows_none or len(masks) == len(rows.conditions):
            return Owner(name, least, allows_none, None)
        return Owner(name, least, True, tuple(sorted(filter(None, masks))))


def _jobs(source: Series | Frame | Groups, use: Use) -> list[tuple[Any, str]]:
    """The column and the statistic of each part of the result."""
    table = source.table if isinstance(source, Groups) else source
    columns = None if isinstance(table, Series) else list(source.columns)  # type: ignore[union-attr]
    if use.name == "agg":
        jobs = statistics_in(use, columns)
        is_plain = len(use.operands) == 2 or use.argument(1, "func") is None
    else:
        jobs = [(name, use.name) for name in columns or [None]]
        ddof = use.kwargs.get("ddof", 1)
        is_plain = len(use.args) == 1 and use.kwargs.keys() <= {"ddof"} and type(ddof) is int
        is_plain = is_plain and ddof in (0, 1)
    for name, function in jobs:
        if not isinstance(function, str) or function not in _STATISTICS:
            raise selections.unknown(use._replace(name=function if type(function) is str else ""))
        is_known = columns is None or (type(name) is str and name in table.columns)  # type: ignore[union-attr]
        is_plain = is_plain and (is_known or use.name == "size")
    if not is_plain or not jobs or len(use.results) != 1:
        raise NotProven("takes no options here; select the columns first")
    return jobs[:1] if use.name == "size" else jobs
