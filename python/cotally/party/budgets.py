"""What a party has spent of each input's epsilon.

Every run that spends adds a numbered file to `DIR/budget`, with the totals so far. A file is there
whole or not at all, and is never replaced.
"""

import json
import os
import re
import time
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from cotally.errors import ProgramError
from cotally.io import storing
from cotally.policy.file import Policy, load
from cotally.types import owners_of

if TYPE_CHECKING:
    from cotally.party.job import Job

_FOLDER, _FORMAT, _VERSION = "budget", "cotally budget", 1
_NAME = re.compile(r"(\d+)\.json")
_AMOUNT = re.compile(r"\d+(/[1-9]\d*)?")
# Beyond this a total is rounded up, so that its fraction cannot grow from run to run.
_FINEST = 10**30


def left(folder: Path) -> dict[str, float]:
    """For each input to which the folder's policy gives an epsilon."""
    policy = load(folder)
    limits = {k: x.epsilon for k, x in policy.inputs.items() if x.epsilon} if policy else {}
    spent = _latest(folder)[1] if limits else {}
    return {name: max(float(limit - spent.get(name, 0)), 0.0) for name, limit in limits.items()}


def check(policy: Policy | None, party: str, job: "Job") -> None:
    """Refuses a job that the budgets cannot pay for, and spends nothing."""
    if policy and (costs := _costs(policy, party, job)):
        _totals(policy, _latest(policy.path.parent)[1], costs)


def spend(policy: Policy | None, party: str, job: "Job") -> None:
    """On return the job's epsilon is gone for good, whatever becomes of its run."""
    if not policy or not (costs := _costs(policy, party, job)):
        return
    folder = policy.path.parent
    try:
        storing.make_folder(folder / _FOLDER)
        with storing.locked(folder / _FOLDER):
            number, spent = _latest(folder)
            entry = {
                "format": _FORMAT,
                "version": _VERSION,
                "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
                "program": job.declaration.name,
                "cost": {name: str(x) for name, x in costs.items()},
                "spent": {name: str(x) for name, x in _totals(policy, spent, costs).items()},
            }
            path = folder / _FOLDER / f"{number + 1:08}.json"
            storing.write_whole(
                path, f"{json.dumps(entry)}\n".encode(), private=True, replace=False
            )
    except OSError as error:
        raise ProgramError(
            f"cannot record the budget in {folder / _FOLDER}, so nothing runs: {error.strerror}"
        ) from None


def _costs(policy: Policy, party: str, job: "Job") -> dict[str, Fraction]:
    costs = {}
    for name, declared in job.declaration.inputs.items():
        rule, loss = policy.inputs.get(name), job.compiled.privacy.inputs[name]
        if not (rule and rule.epsilon) or party not in (owners_of(declared) or [party]):
            continue
        if loss.epsilon is None:
            raise policy.refusal(
                name, "epsilon", f"only noisy results may leave, but {loss.escape}"
            )
        if loss.epsilon:
            costs[name] = loss.epsilon
    return costs


def _totals(
    policy: Policy, spent: Mapping[str, Fraction], costs: Mapping[str, Fraction]
) -> dict[str, Fraction]:
    totals = dict(spent)
    for name, cost in costs.items():
        limit, before = policy.inputs[name].epsilon or 0, spent.get(name, 0)
        total = before + cost
        if total > limit:
            raise policy.refusal(
                name,
                "epsilon",
                f"it would spend {float(cost):.10g}, and {float(max(limit - before, 0)):.10g} is "
                f"left of the budget of {float(limit):.10g}",
            )
        is_fine = total.denominator > _FINEST
        totals[name] = Fraction(-(-total * _FINEST // 1), _FINEST) if is_fine else total
    return totals


def _latest(folder: Path) -> tuple[int, dict[str, Fraction]]:
    """The last file's number and totals. What cannot be read never counts as unspent."""
    path = folder / _FOLDER
    try:
        names = os.listdir(path) if os.path.lexists(path) else []
        numbered = [(int(found[1]), name) for name in names if (found := _NAME.fullmatch(name))]
        if not numbered:
            return 0, {}
        number, name = max(numbered)
        path /= name
        entry = json.loads(path.read_bytes())
        if (entry["format"], entry["version"]) != (_FORMAT, _VERSION):
            raise ProgramError(f"{path} is no budget of version 1; it may need a newer cotally")
        if not all(map(_AMOUNT.fullmatch, entry["spent"].values())):
            raise ValueError
        return number, {name: Fraction(x) for name, x in entry["spent"].items()}
    except OSError as error:
        raise ProgramError(f"cannot read the budget {path}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ProgramError(
            f"the budget {path} is damaged, so nothing more can be spent; restore it from a backup"
        ) from None
