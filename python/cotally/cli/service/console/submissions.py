"""The pages on who has submitted."""

import re
from pathlib import Path

from starlette.responses import Response

from cotally.cli.service.console.names import name_of, takes_submissions
from cotally.cli.service.console.pages import Refusal, Visit
from cotally.cli.service.console.reviews import WAIT_SECONDS
from cotally.cli.service.console.tasks import Task
from cotally.party.stamps import now


def listing(visit: Visit) -> Response:
    folder = visit.settings.folder
    files = sorted(folder.study("").parent.glob("*.study"), key=_changed, reverse=True)
    digests = [each.stem for each in files if takes_submissions(folder, each.stem)]
    return visit.show("submissions.html", studies=[(name_of(folder, x), x) for x in digests])


def turnout(visit: Visit) -> Response:
    folder, digest = visit.settings.folder, visit.path["digest"]
    if not (re.fullmatch("[0-9a-f]{64}", digest) and folder.study(digest).exists()):
        raise Refusal(404, "This study is not here", "It may have been declined.")
    # A count that nobody waited for is not shown on a later day or hour.
    task, hour = Task.of("turnout", visit.settings, digest), now()[:13]
    found = visit.console.reviews.get(task, hour, WAIT_SECONDS)
    return visit.show("turnout.html", name=name_of(folder, digest), digest=digest, found=found)


def _changed(file: Path) -> float:
    try:
        return file.stat().st_mtime
    except FileNotFoundError:  # It has just been declined.
        return 0.0
