"""The pages on how things stand: the studies and jobs, the budget, the record and the peers."""

from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from cotally import _engine
from cotally.cli.records import records
from cotally.cli.service.console import results
from cotally.cli.service.console.names import name_of
from cotally.cli.service.console.pages import ON_A_PAGE, Visit
from cotally.cli.service.console.studies import described
from cotally.errors import Error
from cotally.party import budgets, chain
from cotally.policy import file as policies
from cotally.service import health, limits
from cotally.service.state import halted

_LATEST_RESULTS = 5


def overview(visit: Visit) -> Response:
    folder = visit.settings.folder
    state, found = folder.read(), health.survey(folder)

    def named(entry: Mapping[str, Any]) -> dict[str, Any]:
        return {**entry, "name": name_of(folder, entry["digest"])}

    running = state["running"]
    return visit.show(
        "overview.html",
        service=found["service"],
        pending=[*map(named, found["pending"])],
        approvals=[{"digest": at, **described(x)} for at, x in state["approvals"].items()],
        running=running and named(running),
        progress=running and visit.console.progress.of(running["id"]),
        queue=[named(x) for x in state["queue"] if not running or x["id"] != running["id"]],
        results=results.summaries(folder, results.jobs_in(folder)[:_LATEST_RESULTS]),
        done=visit.query.get("done"),
    )


def budget(visit: Visit) -> Response:
    folder = visit.settings.folder.partys
    policy = policies.load(folder)
    whole = {name: float(x.epsilon or 0) for name, x in policy.inputs.items()} if policy else {}
    rows = [(name, left, whole[name]) for name, left in budgets.left(folder).items()]
    return visit.show("budget.html", budgets=rows)


def record(visit: Visit) -> Response:
    folder, number = visit.settings.folder.partys, visit.page_number
    lines: Any = records(folder, False, (), ()).data()["records"]
    verdict = problem = None
    if lines or (folder / chain.HEAD).exists():
        try:
            verdict = records(folder, True, (), ()).data()
        except Error as error:
            problem = str(error)
    return visit.show(
        "record.html",
        verdict=verdict,
        problem=problem,
        lines=[*map(_entry, lines[::-1][(number - 1) * ON_A_PAGE : number * ON_A_PAGE])],
        number=number,
        has_more=len(lines) > number * ON_A_PAGE,
    )


def _entry(line: Mapping[str, Any]) -> dict[str, str]:
    """A line that does not verify may hold anything."""

    def part(key: str, name: str) -> object:
        return line[key].get(name) if isinstance(line.get(key), dict) else None

    who = "approved_by" if line.get("approved_by") else "by"
    cells = {
        **{x: line.get(x) for x in ("time", "event", "command", "digest", "ending", "message")},
        "name": part("program", "name"),
        "user": part(who, "user"),
        "through": part(who, "command"),
        "sender": part("request", "from"),
    }
    return {key: str(cell or "") for key, cell in cells.items()}


def peers(visit: Visit) -> Response:
    settings = visit.settings
    state = settings.folder.read()
    return visit.show(
        "peers.html",
        service=health.survey(settings.folder)["service"],
        own=_engine.Identity.load(settings.folder.partys).card,
        cards=[_engine.Card.load(path) for _, path in sorted(settings.peers.items())],
        halted=halted(state),
        ignored=limits.ignored(state),
    )
