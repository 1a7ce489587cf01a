"""A study's page, and the decisions that are made on it."""

import hashlib
import json
import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from threading import Lock
from typing import Any
from urllib.parse import urlencode

from starlette.responses import Response

from cotally.cli.service.console.names import name_of
from cotally.cli.service.console.pages import Refusal, Visit
from cotally.cli.service.console.reviews import WAIT_SECONDS
from cotally.cli.service.console.tasks import Task
from cotally.errors import Error
from cotally.party import budgets
from cotally.party.stamps import Approver, account, now
from cotally.policy import file as policies
from cotally.service import approvals
from cotally.service.state import Approval, State
from cotally.study.file import bytes_of

_DECIDING = Lock()


def study(visit: Visit) -> Response:
    return _page(visit, {"runs": "1"}, {})


def approve(visit: Visit) -> Response:
    """Only what the page showed, and only if nobody has decided on it since."""
    folder, digest = visit.settings.folder, visit.path["digest"]
    runs, until, problems = _terms(visit.form)
    with _DECIDING:
        state = _state(visit)
        review, data = _review(visit, state, 0), bytes_of(folder.study(digest))
        if (
            not (review and (shown := _shown(state, digest, review)))
            or visit.form.get("shown") != shown
            or hashlib.sha256(data).hexdigest() != digest
        ):
            raise Refusal(
                409,
                "Nothing was approved",
                "The study's approval, its file, the policy or the budget has changed since you "
                "opened its page. Open it again from the list of studies.",
            )
        if problems:
            return _page(visit, visit.form, problems)
        values = enumerate(review["values"].items())
        fixed = {name: x for at, (name, x) in values if f"any-{at}" not in visit.form}
        approval = Approval(
            name=review["name"], runs=runs, until=until, params=json.dumps(fixed), by=_by(visit)
        )
        approvals.approve(folder, digest, data, approval)
    visit.settings.log(f"console: {visit.session.user} has approved {digest}")
    return visit.go_to("?done=approved")


def revoke(visit: Visit) -> Response:
    digest = visit.path["digest"]
    with _DECIDING:
        done = "revoked" if digest in _state(visit)["approvals"] else "declined"
        approvals.revoke(visit.settings.folder, digest, _by(visit))
    visit.settings.log(f"console: {visit.session.user} has {done} {digest}")
    return visit.go_to(f"?done={done}")


def decline(visit: Visit) -> Response:
    """Only the pending request, so that saying no to other values ends no approval."""
    folder, digest = visit.settings.folder, visit.path["digest"]
    with _DECIDING:
        is_approved = digest in _state(visit)["approvals"]
        (approvals.decline if is_approved else approvals.revoke)(folder, digest, _by(visit))
    visit.settings.log(f"console: {visit.session.user} has declined {digest}")
    return visit.go_to("?done=declined")


def _page(visit: Visit, typed: Mapping[str, str], problems: Mapping[str, str]) -> Response:
    folder, digest, state = visit.settings.folder, visit.path["digest"], _state(visit)
    review, approval = _review(visit, state, WAIT_SECONDS), state["approvals"].get(digest)
    pending = state["pending"].get(digest)
    return visit.show(
        "study.html",
        400 if problems else 200,
        digest=digest,
        name=review["name"] if review and "name" in review else name_of(folder, digest),
        file=str(folder.study(digest)),
        pending=pending and {**pending, "params": approvals.asked_for(pending)},
        approval=approval and described(approval),
        review=review,
        shown=review and _shown(state, digest, review),
        query=urlencode(visit.query),
        typed=typed,
        problems=problems,
    )


def described(approval: Approval) -> dict[str, Any]:
    return {
        **approval,
        "params": json.loads(approval["params"]),
        "has_expired": approvals.has_expired(approval),
    }


def _state(visit: Visit) -> State:
    """With the study in it, so the digest is no path of the visitor's choice."""
    state = visit.settings.folder.read()
    if visit.path["digest"] not in state["approvals"] | state["pending"]:
        raise Refusal(
            404, "This study is not here", "It is neither pending nor approved any longer."
        )
    return state


def _values(state: State, digest: str) -> dict[str, object]:
    """Those that a page starts from: the requested ones, or else the approved."""
    if pending := state["pending"].get(digest):
        return approvals.asked_for(pending)
    return dict(json.loads(state["approvals"][digest]["params"]))


def _review(visit: Visit, state: State, seconds: float) -> dict[str, Any] | None:
    def given(kind: str, otherwise: Mapping[str, object]) -> tuple[tuple[str, str], ...]:
        typed = {k.removeprefix(kind): x for k, x in visit.query.items() if k.startswith(kind)}
        return tuple(sorted((name, str(x)) for name, x in {**otherwise, **typed}.items()))

    settings = visit.settings
    folder, digest = settings.folder.partys, visit.path["digest"]
    try:
        policy = policies.load(folder)
        rules = repr((policy and policy.digest, budgets.left(folder)))
    except Error as error:
        rules = str(error)
    sizes, params = given("size.", {}), given("param.", _values(state, digest))
    task = Task.of("plan", settings, digest)._replace(sizes=sizes, params=params)
    return visit.console.reviews.get(task, rules, seconds)


def _shown(state: State, digest: str, review: Mapping[str, Any]) -> str | None:
    """Stands for the page, if that offers to approve."""
    if "error" in review or review["refusal"]:
        return None
    page = [digest, review, state["approvals"].get(digest), state["pending"].get(digest)]
    return hashlib.sha256(json.dumps(page).encode()).hexdigest()


def _terms(form: Mapping[str, str]) -> tuple[int | None, str | None, dict[str, str]]:
    """The number of runs, the end, and by field what is wrong with them."""
    count, day = form.get("runs", "").strip(), form.get("until", "").strip()
    runs, until, problems = None, None, {}
    if re.fullmatch(r"[1-9][0-9]{0,8}", count):
        runs = int(count)
    elif count or not day:
        problems["runs"] = "Give a whole number from 1 up, or leave it empty and give a last day."
    try:
        if day:
            end = datetime.combine(date.fromisoformat(day), time(23, 59, 59), UTC)
            until = end.isoformat()
            if end <= datetime.now(UTC):
                problems["until"] = "That day has passed."
    except ValueError:
        problems["until"] = "Give a date, such as 2035-06-30."
    return runs, until, problems


def _by(visit: Visit) -> Approver:
    """Worded as for `sudo`: the person, and then the account that acted for them."""
    user, own = visit.session.user, account(visit.settings.folder.path.stat().st_uid)
    return {
        "user": user if user == own else f"{user} as {own}",
        "command": "console",
        "time": now(),
    }
