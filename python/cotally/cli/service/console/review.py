"""What an approver is shown of a study. Only the planner's process imports this."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cotally.api import disclosure
from cotally.api.plan import Plan
from cotally.cli.service.console.tasks import Task
from cotally.cli.service.sources import sources_for
from cotally.errors import Error, InputError
from cotally.io.cells.reading import Reading
from cotally.io.parameters import stand_in
from cotally.party.job import Job
from cotally.party.policies import Enforcer
from cotally.study.declaration import Declaration, Slot
from cotally.text import byte_size, duration, listed

_STAND_IN_ROWS = 1000
_MOST_BYTES = 2 * 10**6


def review(study: Declaration, task: Task) -> dict[str, Any]:
    if len(json.dumps(found := _review(study, task))) > _MOST_BYTES:
        raise InputError("its plan is too long to be shown in full")
    return found


def _review(study: Declaration, task: Task) -> dict[str, Any]:
    """With an `error` if it cannot be planned, and then still with the fields to try again."""
    typed_sizes = dict(task.sizes)
    typed = {name: x for name, x in task.params if name in study.params}
    for_all = typed_sizes.get("*", str(_STAND_IN_ROWS))
    sizes = {
        slot: typed_sizes.get(study.label(slot), for_all)
        for slot in study.sized_slots()
        if slot not in study.sizes
    }
    defaults = {name: stand_in(each) for name, each in study.params.items()}
    found = {
        "name": study.name,
        "parties": study.parties,
        "sizes": [
            {"label": study.label(slot), "words": _size_in_words(study, slot), "value": text}
            for slot, text in sizes.items()
        ],
        "params": [
            {"name": name, "value": typed.get(name, str(x)), "has_default": name in study.values}
            for name, x in defaults.items()
        ],
    }
    try:
        study = replace(study, values=defaults).given(typed, "", Reading.of({}, task.options))
        counts = {x: int(n) if n.isdecimal() and len(n) < 20 else n for x, n in sizes.items()}
        return found | _planned(task, study, study.rows(counts, ""))
    except Error as error:
        return found | {"error": str(error)}


def _size_in_words(study: Declaration, slot: Slot) -> str:
    if study.is_submitted(slot.name):
        return f"Contributors to {slot.name}"
    return f"Rows of {slot.name}" + (f" at {slot.owner}" if slot.owner else "")


def _planned(task: Task, study: Declaration, rows: Mapping[Slot, int]) -> dict[str, Any]:
    job, refusal, remarks = None, None, []
    try:
        enforcer = Enforcer(task.folder, task.party, study)
        with enforcer.naming_owners():
            job = Job(enforcer.with_min_groups(study, {}), rows, task.options)
        enforcer.check(job)
        sources_for(study, task.folder, task.party)
        remarks = enforcer.remarks()
    except Error as error:
        refusal = str(error)
    job = job or Job(study, rows, task.options)
    plan = Plan(job)
    facts = plan.to_dict()
    return {
        "values": dict(study.values),
        "outputs": [
            {
                "name": each.name,
                "learners": disclosure.learners(each),
                "sources": listed(each.origins) if each.origins else "no input",
                "row_level": bool(job.single_rows.outputs[each.name]),
            }
            for each in job.compiled.reveals
        ],
        "besides": disclosure.besides_outputs(job),
        "steps": plan.explain().split("\n\n"),
        "refusal": refusal and refusal.replace(f"{task.folder}/", ""),
        "remarks": [each.replace(f"{task.folder}/", "") for each in remarks],
        "cost": [
            ("Time", f"about {duration(facts['seconds'])}"),
            ("Sent by a party", f"about {byte_size(facts['bytes_sent'])}"),
            ("Memory", f"about {byte_size(facts['peak_mb'] * 1e6)}"),
        ],
        "summary": plan.summary(),
    }
