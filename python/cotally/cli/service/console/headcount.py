"""Who has submitted to a study. Only the planner's process imports this."""

from pathlib import Path
from typing import Any

from cotally.cli.service.sources import source_of
from cotally.party.configuration import Configuration
from cotally.party.stamps import now
from cotally.party.turnout import turnout
from cotally.study.declaration import Declaration


def headcount(study: Declaration, own: Configuration) -> dict[str, Any]:
    names = filter(study.is_submitted, study.inputs)
    found = turnout(study, own, {name: Path(source_of(own.folder, name)) for name in names})
    inputs = {
        name: each._asdict()
        | {"submitted": [(x.name, x.receipt, x.time and str(x.time)) for x in each.submitted]}
        for name, each in found.items()
    }
    return {"time": now(), "inputs": inputs}
