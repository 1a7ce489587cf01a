"""While services are idle, they make again the material that a study's last run took."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace

from cotally import _engine
from cotally.party.job import Job
from cotally.party.observer import Observer
from cotally.party.records import Record
from cotally.service.limits import has_disk_for
from cotally.service.settings import Settings
from cotally.service.state import Refill
from cotally.study.declaration import Declaration, Slot
from cotally.study.min_groups import MinGroup


def refill_for(job: Job, estimate: _engine.Estimate, sender: str) -> Refill:
    parties, costs = job.declaration.parties, estimate["instructions"]
    # A share and its MAC for each part of an item. A gate's bits have a key and a MAC by peer.
    elements = sum(6 * x["triples"] + 2 * x["bits"] + 3 * len(parties) * x["inputs"] for x in costs)
    blocks = sum(6 * len(parties) * x["gates"] for x in costs)
    return Refill(
        params=json.dumps(dict(job.declaration.values)),
        rows=[(*slot, count) for slot, count in job.rows.items()],
        min_groups=[
            (*slot, x.rows, sorted(x.labels)) for slot, x in job.declaration.min_groups.items()
        ],
        field_bits=job.compiled.field_bits,
        bytes=elements * job.compiled.field_bits // 8 + 16 * blocks,
        parties=sorted(parties),
        sender=sender,
    )


def has_room_for(settings: Settings, refill: Refill) -> bool:
    held = sum(key["bytes"] for key in _engine.survey(settings.folder.partys))
    fits = held + refill["bytes"] < settings.stock_bytes
    return fits and has_disk_for(settings.folder, refill["bytes"])


def prepare(
    settings: Settings,
    declaration: Declaration,
    refill: Refill,
    job: str,
    begin: Callable[[], None],
) -> None:
    """The sizes are those that this party saw in the run, so no peer can choose them now."""
    own, options = settings.among(declaration.parties), settings.options
    rows = {Slot(name, owner): count for name, owner, count in refill["rows"]}
    least = {Slot(a, b): MinGroup(n, frozenset(labels)) for a, b, n, labels in refill["min_groups"]}
    declaration = replace(declaration, min_groups=least)
    code = Job(declaration, rows, options, least_field=refill["field_bits"]).compiled.code
    with Record("prepare", declaration, {own.party: own.folder}, own.cards, {"job": job}):
        session = own.connect(settings.listen, options, Observer())
        begin()
        session.prepare(code, 1)
