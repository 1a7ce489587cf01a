"""Which outputs can hold values of single rows, rather than aggregates of many.

This goes by the program's form. A filter or a group on ordinary columns counts as many rows,
although the data may leave just one.
"""

from collections import defaultdict
from collections.abc import Mapping

from cotally.analysis.exposure import Cause, Exposure, joined
from cotally.analysis.rules.choice import exposure_of
from cotally.analysis.rules.step import POSITION, Step
from cotally.analysis.uses import Secret, secrets_in, use_of
from cotally.study.forms import Event, Form, Trace
from cotally.study.steps import RETURN, Operand, Reference, operands_of, outputs_of, references

_EACH_ROW = Cause("has a value for each row", None)
_ONE_ROW = Cause("has only one row to work on", None)


def single_rows(trace: Trace) -> dict[str, dict[str, Cause]]:
    """For each output, the inputs whose single rows it can show, with the reason."""
    walk = _Walk(trace.inputs)
    for event in trace.events:
        if event.step["op"] == RETURN:
            return {name: walk.shown_by(x) for name, x in outputs_of(event.step).items()}
        walk.take(event)
    return {}


class _Walk:
    def __init__(self, inputs: Mapping[str, object]) -> None:
        self._exposures: dict[Reference, Exposure] = defaultdict(Exposure)
        self._sharing: dict[int, list[Secret]] = defaultdict(list)
        for name, form in inputs.items():
            if isinstance(form, Form):
                self._set(Secret(name, form), _of_input(name, form))

    def shown_by(self, output: Operand) -> dict[str, Cause]:
        found = joined(self._exposures[each] for each in references(output))
        return {**dict.fromkeys(found.axes, _EACH_ROW), **found.singled}

    def take(self, event: Event) -> None:
        used = set(references(operands_of(event.step)))
        if not any(self._exposures[each] for each in used):
            for each in references(event.step.get("gives")):
                if isinstance(form := event.values[each], Form):
                    self._set(Secret(each, form), Exposure())
            return
        use = use_of(event)
        # A study that was made by hand could put a secret where the rules do not look.
        seen = {each.reference for each in secrets_in(use.operands)}
        unseen = [Secret(x, event.values[x]) for x in used - seen if self._exposures[x]]  # type: ignore[arg-type]
        if unseen or "fails" in event.step:
            use = use._replace(name="", args=[*use.args, *unseen])
        step = Step(use, self._exposures, event.location)
        for result in step.use.results:
            self._set(result, exposure_of(step, result.form))
        if event.writes:
            target = next(secrets_in(step.use.args))
            self._write(target, exposure_of(step, target.form), step.cause(POSITION))

    def _set(self, secret: Secret, exposure: Exposure) -> None:
        self._exposures[secret.reference] = exposure
        self._sharing[secret.form.storage].append(secret)

    def _write(self, target: Secret, new: Exposure, cause: Cause) -> None:
        """A table's groups and locators see all of a write, and an array's views some part."""
        for other in self._sharing[target.form.storage]:
            known = self._exposures[other.reference]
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
