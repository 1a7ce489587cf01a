"""Which outputs can hold values of single rows, rather than aggregates of many.

This goes by the program's form. A filter or a group on ordinary columns counts as many rows,
although the data may leave just one.
"""

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from cotally.analysis import loops
from cotally.analysis.exposure import Cause, Exposure, joined
from cotally.analysis.rules.choice import exposure_of
from cotally.analysis.rules.step import POSITION, UNKNOWN, Step
from cotally.analysis.uses import Secret, contents_of, secrets_in, use_of
from cotally.study.forms import CARRIES, Event, Form, Trace
from cotally.study.locations import Location
from cotally.study.steps import ITERATE, RETURN, Reference, operands_of, references

_EACH_ROW = Cause("has a value for each row", None)
_ONE_ROW = Cause("has only one row to work on", None)
_PICKING = ("getitem", "loc", "query", "copy", "dropna", "to_numpy", "values")


class SingleRows(NamedTuple):
    """The inputs whose single rows can be shown, each with the reason."""

    outputs: dict[str, dict[str, Cause]]
    checks: dict[Location | None, dict[str, Cause]]  # By whether the run stops there.
    opened: dict[Location | None, dict[str, Cause]]  # By `reveal`, or a loop's number of steps.


def single_rows(trace: Trace) -> SingleRows:
    walk = _Walk(trace.inputs)
    walk.through([event for event in trace.events if event.step["op"] != RETURN])
    contents = contents_of(trace) if trace.events else {}
    outputs = {name: walk.shown_by(x) for name, x in contents.items()}
    return SingleRows(outputs, walk.checks, walk.opened)


class _Walk:
    def __init__(self, inputs: Mapping[str, object]) -> None:
        self.checks: dict[Location | None, dict[str, Cause]] = {}
        self.opened: dict[Location | None, dict[str, Cause]] = {}
        self._exposures: dict[Reference, Exposure] = defaultdict(Exposure)
        self._sharing: dict[int, list[Secret]] = defaultdict(list)
        self._ranks: dict[Reference, Exposure] = {}  # See `_of_ranks`.
        self._as_given: set[Reference] = set(inputs)
        for name, form in inputs.items():
            if isinstance(form, Form):
                self._set(Secret(name, form), _of_input(name, form))

    def shown_by(self, contents: Iterable[Reference]) -> dict[str, Cause]:
        found = self._joined(contents)
        return {**dict.fromkeys(found.axes, _EACH_ROW), **found.singled}

    def through(self, events: Sequence[Event]) -> None:
        beginnings = {}
        for at, event in enumerate(events):
            if event.step["op"] == CARRIES:
                loop = use_of(event)
                beginnings[loop.results[0].reference] = at
                self._enter(loop.results, loops.state_of(self._step(event), loop.args[1]))
            elif event.step["op"] == ITERATE and (first := loops.first_of(event)) in beginnings:
                self._loop(events[beginnings[first] : at], event)
            else:
                self._take(event)

    def _loop(self, body: Sequence[Event], event: Event) -> None:
        """The body has been gone through once."""
        step = self._step(event)

        def again(state: Sequence[Exposure]) -> None:
            self._enter(use_of(body[0]).results, state)
            self.through(body[1:])

        ends = loops.results_of(step, again)
        for result, exposure in zip(step.use.results, ends, strict=True):
            self._set(result, exposure)
        if ends[-1].singled:
            self.opened.setdefault(event.location, {}).update(ends[-1].singled)

    def _enter(self, state: Sequence[Secret], exposures: Sequence[Exposure]) -> None:
        """What an earlier step of the loop made is gone."""
        first = int(state[0].reference)
        for sharing in self._sharing.values():
            while sharing and type(last := sharing[-1].reference) is int and last >= first:
                sharing.pop()
        for secret, exposure in zip(state, exposures, strict=True):
            self._set(secret, exposure)

    def _step(self, event: Event) -> Step:
        return Step(use_of(event), self._exposures, event.location, self._as_given)

    def _take(self, event: Event) -> None:
        used = list(references(operands_of(event.step)))
        if event.step["op"] == "mpc.reveal" and (shown := self.shown_by(used)):
            self.opened.setdefault(event.location, {}).update(shown)
        if event.is_check and (singled := self._joined(used).singled):
            self.checks.setdefault(event.location, {}).update(singled)
        given = ((each, event.values[each]) for each in references(event.step.get("gives")))
        results = [Secret(each, form) for each, form in given if isinstance(form, Form)]
        # A study that was made by hand could get an earlier value back, as from a label's name.
        storages = {getattr(event.values[each], "storage", None) for each in used}
        revived = [
            (result.reference, [each.reference for each in earlier])
            for result in results
            if result.form.storage not in storages
            and (earlier := self._sharing[result.form.storage])
        ]
        if any(self._exposures[each] for each in used):
            self._follow(event, set(used))
        else:
            for result in results:
                self._set(result, Exposure())
        # The bounds of a range may differ from row to row.
        is_range = event.is_check and event.step["op"] == "mpc.check_range"
        if is_range and (singled := self._joined(each.reference for each in results).singled):
            self.checks.setdefault(event.location, {}).update(singled)
        for reference, others in revived:
            cause = Cause(UNKNOWN, event.location)
            self._exposures[reference] = self._joined([reference, *others]).singling(cause)

    def _joined(self, values: Iterable[Reference]) -> Exposure:
        return joined(self._exposures[each] for each in values)

    def _follow(self, event: Event, used: set[Reference]) -> None:
        use = use_of(event)
        # A study that was made by hand could put a secret where the rules do not look.
        seen = {each.reference for each in secrets_in(use.operands)}
        unseen = [Secret(x, event.values[x]) for x in used - seen if self._exposures[x]]  # type: ignore[arg-type]
        if unseen or "fails" in event.step:
            use = use._replace(name="", args=[*use.args, *unseen])
        step = Step(use, self._exposures, event.location, self._as_given)
        if use.name in _PICKING and getattr(use.args[0], "reference", None) in self._as_given:
            self._as_given.update(each.reference for each in use.results)
        for result in step.use.results:
            found = self._of_ranks(step, result)
            self._set(result, exposure_of(step, result.form) if found is None else found)
        if event.writes:
            target = next(secrets_in(step.use.args))
            self._write(target, exposure_of(step, target.form), step.cause(POSITION))

    def _of_ranks(self, step: Step, result: Secret) -> Exposure | None:
        """Ranks can single out a row, but their sum over a filter only counts pairs of rows.

        So they are also followed as any other column would be, as far as such a sum.
        """
        first, name = next(iter(step.use.args), None), step.use.name
        if not isinstance(first, Secret) or first.form.kind != "series":
            return None
        if name == "rank" and len(step.use.operands) == 1:
            self._ranks[result.reference] = step.of(first)
        elif first.reference in self._ranks and name in ("getitem", "sum", "mean"):
            if any(x.reference == first.reference for x in secrets_in(step.use.operands[1:])):
                return None
            known = ChainMap({first.reference: self._ranks[first.reference]}, self._exposures)
            found = exposure_of(replace(step, exposures=known), result.form)
            if name != "getitem":
                return found
            self._ranks[result.reference] = found
        return None

    def _set(self, secret: Secret, exposure: Exposure) -> None:
        self._exposures[secret.reference] = exposure
        self._sharing[secret.form.storage].append(secret)

    def _write(self, target: Secret, new: Exposure, cause: Cause) -> None:
        """A table's groups and locators see all of a write, and an array's views some part."""
        for other in self._sharing[target.form.storage]:
            known = self._exposures[other.reference]
            self._as_given.discard(other.reference)
            self._ranks.pop(other.reference, None)
            if other.form.kind != "array":
                seen = Exposure(
                    {**new.axes, **known.axes}, {**new.singled, **known.singled}, new.by_column
                )
            elif known.axes:
                seen = joined([known, new.along(min(known.axes.values()))])
            else:
                seen = joined([known, new.singling(cause)])
            self._exposures[other.reference] = seen
        self._exposures[target.reference] = new


def _of_input(name: str, form: Form) -> Exposure:
    if not form.shape or form.shape[0] == 0:
        return Exposure()
    return (
        Exposure({name: -len(form.shape)}) if form.shape[0] > 1 else Exposure({}, {name: _ONE_ROW})
    )
