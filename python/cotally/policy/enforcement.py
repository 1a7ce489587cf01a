"""Holds a program to a policy: first by its declarations, and then by what it compiles to."""

from collections.abc import Iterable, Iterator

from cotally.analysis.exposure import Cause
from cotally.analysis.rows import single_rows
from cotally.lower.traced.compiled import Compiled
from cotally.policy.file import Policy, Rule, Use
from cotally.policy.needs import needs_of
from cotally.policy.wording import step_named
from cotally.study.declaration import Declaration, Slot
from cotally.study.forms import Origin
from cotally.study.locations import Location
from cotally.study.min_groups import MinGroup
from cotally.types import Input, Table

_PURPOSES = {
    Use.JOIN: "matches rows",
    Use.GROUP: "filters or groups",
    Use.AGGREGATE: "may compute with its values",
}


def check_declarations(policy: Policy, declaration: Declaration, party: str) -> None:
    """Before any peer is told anything, such as a number of rows."""
    aligned = {slot.name for slot in declaration.aligned_tables()}
    unenforced = [
        name
        for name, each in declaration.inputs.items()
        if isinstance(each, Input) and not each.enforce and declaration.owners(name) != (party,)
    ]
    for slot, rule in _rules(policy, declaration, party):
        name, kind = slot.name, declaration.inputs[slot.name].type
        if isinstance(kind, Table) == (None in rule.uses):
            key, what = ("use", "a table") if isinstance(kind, Table) else ("columns", "no table")
            raise policy.refusal(name, key, f"the program declares {name} as {what}")
        for key in ("min_group", "epsilon"):
            if getattr(rule, key) and not slot.owner:
                raise policy.refusal(name, key, "it cannot be kept for sealed or submitted data")
            if getattr(rule, key) and name in aligned:
                raise policy.refusal(name, key, _aligning(declaration))
        if unenforced and (rule.min_group or rule.epsilon or {*rule.uses.values()} != {Use.ROWS}):
            problem = (
                f"{unenforced[0]} has enforce=False, so another party could input values beyond "
                "its ranges, and use them as weights that pick out one row"
            )
            raise policy.refusal(name, None, problem)
        if rule.epsilon and declaration.has_rows(name):
            problem = f"the number of rows of {name} would be known exactly; declare max_rows"
            raise policy.refusal(name, "epsilon", problem)
        if declaration.align and name in aligned:
            keys = (Origin(name, key) for key in declaration.align.on)
            _require_rows(policy, keys, _aligning(declaration))


def min_groups_of(policy: Policy, declaration: Declaration, party: str) -> dict[Slot, MinGroup]:
    """Peers hear only of columns that the program declares.

    Noise takes the place of suppression, whose exact answers no budget could count.
    """
    found = {}
    for slot, rule in _rules(policy, declaration, party):
        table = declaration.inputs[slot.name].type
        if rule.min_group and not rule.epsilon and isinstance(table, Table):
            labels = (x for x in table.columns if rule.uses.get(x) in (Use.GROUP, Use.ROWS))
            found[slot] = MinGroup(rule.min_group, frozenset(labels))
    return found


def check_compiled(
    policy: Policy, declaration: Declaration, party: str, compiled: Compiled
) -> None:
    """Compiling has already held it to any `min_group`."""
    rules = {slot.name: rule for slot, rule in _rules(policy, declaration, party)}
    used = [x for x in compiled.used if x.input in rules]
    # Without a column, all that a table gives is its number of rows.
    used = [x for x in used if x.column is not None or None in rules[x.input].uses]
    _check_uses(policy, declaration, compiled, used)
    # A smallest group and noise each have a proof, which goes further than the row-level mark.
    marked = [x for x in used if not (rules[x.input].min_group or rules[x.input].epsilon)]
    _check_rows(policy, declaration, compiled, marked)


def _rules(policy: Policy, declaration: Declaration, party: str) -> Iterator[tuple[Slot, Rule]]:
    """Sealed data may hold this party's own, so it needs a rule too. Submissions do not."""
    for slot in declaration.slots(party):
        if slot.name in policy.inputs:
            yield slot, policy.inputs[slot.name]
        elif not declaration.is_submitted(slot.name):
            problem = f"the program takes the input {slot.name}, which the policy does not list"
            raise policy.refusal(slot.name, None, problem)


def _check_uses(
    policy: Policy, declaration: Declaration, compiled: Compiled, used: list[Origin]
) -> None:
    needs = needs_of(compiled.trace)
    for origin in used:
        allowed = policy.inputs[origin.input].uses.get(origin.column)
        beyond = [(use, x) for use, x in needs.get(origin, {}).items() if use > (allowed or 0)]
        if allowed and not beyond:
            continue
        step = step_named(beyond[0][1], declaration) if beyond else "the program"
        problem = f"{origin} is not listed, so it cannot be used, but {step} uses it"
        if allowed:
            use = beyond[0][0]
            problem = f"{origin} is for {allowed} only, but {step} needs {use}: it {_PURPOSES[use]}"
        if origin.column and beyond and beyond[0][0] == Use.AGGREGATE:
            problem += ". If the step does not need this column, select the others before it"
        raise policy.refusal(origin.input, _key(origin), problem)


def _check_rows(
    policy: Policy, declaration: Declaration, compiled: Compiled, used: list[Origin]
) -> None:
    for origin in used:
        is_shared = len(declaration.owners(origin.input)) > 1 or declaration.has_rows(origin.input)
        if origin.column is None and not (is_shared or declaration.inputs[origin.input].shape):
            _require_rows(policy, [origin], f"{origin} is one value, so it has no aggregates")
    found = single_rows(compiled.trace)
    for reveal in compiled.reveals:
        # Whatever is sealed can be opened by a later run, in which it is nobody's input.
        what = f"the {'sealed ' * (reveal.kind == 'sealed')}output {reveal.name!r}"
        for name, cause in found.outputs.get(reveal.name, {}).items():
            origins = (x for x in reveal.origins if x.input == name and x in used)
            _require_rows(policy, origins, _showing(what, cause, None))
    for what, places in (("the check", found.checks), ("what is opened", found.opened)):
        for location, causes in places.items():
            for name, cause in causes.items():
                origins = (x for x in used if x.input == name)
                _require_rows(policy, origins, _showing(what, cause, location))


def _require_rows(policy: Policy, origins: Iterable[Origin], problem: str) -> None:
    for origin in origins:
        if policy.inputs[origin.input].uses.get(origin.column) != Use.ROWS:
            problem += f". For that, {origin} would have to be {Use.ROWS}"
            raise policy.refusal(origin.input, _key(origin), problem)


def _showing(what: str, cause: Cause, location: Location | None) -> str:
    subject = f"the step at {cause.location}" if cause.location else "it"
    place = f" at {location}" if location else ""
    return f"{what}{place} can show single rows, since {subject} {cause.what}"


def _aligning(declaration: Declaration) -> str:
    return (
        f"the mpc.Align at {declaration.body.location} tells the other owner which of its keys "
        "this party holds, which a merge would not"
    )


def _key(origin: Origin) -> str:
    return "use" if origin.column is None else f"columns.{origin.column}"
