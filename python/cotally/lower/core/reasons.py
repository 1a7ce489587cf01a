"""Why an instruction may show values to every party. The engine refuses one that does not say."""

from typing import Literal, NamedTuple


class Reason(NamedTuple):
    kind: Literal["masked", "guard", "check", "shows"]
    what: str = ""  # For "shows": how the plan words it.


# They are hidden under a uniform mask, or a key that no party knows.
MASKED = Reason("masked")
# They show only whether someone has cheated.
GUARD = Reason("guard")
# They show whether a check holds.
CHECK = Reason("check")


def showing(what: str) -> Reason:
    return Reason("shows", what)
