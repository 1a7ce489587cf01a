"""When something was decided, and by whom."""

import os
import pwd
from datetime import UTC, datetime
from typing import TypedDict


class Approver(TypedDict):
    user: str
    command: str
    time: str


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def approver(command: str) -> Approver:
    """Whoever runs this command. Under `sudo`, that is also the account that called it."""
    user, caller = account(os.geteuid()), os.environ.get("SUDO_USER")
    return {"user": f"{caller} as {user}" if caller else user, "command": command, "time": now()}


def account(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:  # As in many containers.
        return str(uid)
