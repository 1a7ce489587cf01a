"""A folder of submissions, and who may be in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cotally import _engine
from cotally.errors import InputError
from cotally.lower.submissions.files import MOST_SUBMISSIONS, Contribution, Form, one_to_a_line
from cotally.text import counted, legible

# Of two contributors, each could work out the other's value from their total.
LEAST_CONTRIBUTORS = 3
_LITTER = ("thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Admission:
    roster: Mapping[bytes, str] | None = None  # Names by signing key.
    least: int = 1

    @staticmethod
    def of(roster: Sequence[Path], least: int | None) -> "Admission":
        """Each path is a card, or a folder of them."""
        paths = [each for path in roster for each in (files_in(path) if path.is_dir() else [path])]
        cards = map(_engine.Card.load, paths)
        names = {card.signing_key: card.name for card in cards}
        return Admission(names if roster else None, least or LEAST_CONTRIBUTORS)


def files_in(folder: Path) -> list[Path]:
    """By name, without what file managers leave behind."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"cannot read the folder {folder}: {error.strerror}") from None
    return [path for path in paths if path.name[0] != "." and path.name.lower() not in _LITTER]


def read_inbox(
    form: Form, folder: Path, identities: Sequence[_engine.Identity], admission: Admission
) -> list[Contribution]:
    """Refuses all if any is bad, so that no party can drop a contributor unnoticed."""
    admitted, problems = sift_inbox(form, folder, identities, admission)
    if problems:
        raise InputError(one_to_a_line(problems))
    return admitted


def sift_inbox(
    form: Form, folder: Path, identities: Sequence[_engine.Identity], admission: Admission
) -> tuple[list[Contribution], list[str]]:
    """The good submissions, and a line for each reason not to run."""
    admitted, problems = [], []
    seen: dict[object, str] = {}
    subject = f"the input {form.name}"
    if len(paths := files_in(folder)) > MOST_SUBMISSIONS:
        return [], [f"{subject} has {len(paths):,} files, and the limit is {MOST_SUBMISSIONS:,}"]
    for path in paths:
        try:
            admitted.append(_admitted(form.load(path, identities), admission, seen))
        except InputError as error:
            problems.append(legible(f"{subject}: {error}"))
        except OSError as error:
            problems.append(legible(f"{subject}: {path.name} cannot be read: {error.strerror}"))
    # Every party sees that a file has no rows, so it hides nobody.
    count = sum(each.rows != 0 for each in admitted)
    if count < admission.least and not problems:
        have = counted(count, "submission") + (" with rows" if count < len(admitted) else "")
        problems.append(
            f"{subject} has {have}, and needs {admission.least:,} so that no contributor stands "
            "out (`party` takes that number from --least)"
        )
    return admitted, problems


def _admitted(each: Contribution, admission: Admission, seen: dict[object, str]) -> Contribution:
    if seen.setdefault(each.id, each.name) != each.name:
        raise InputError(f"{each.name} repeats {seen[each.id]}")
    if each.signer and seen.setdefault(each.signer, each.name) != each.name:
        raise InputError(f"{each.name} and {seen[each.signer]} are signed by the same contributor")
    if admission.roster is None:
        return each
    if each.signer is None or each.signer not in admission.roster:
        raise InputError(f"{each.name} is not signed by anyone on the roster")
    return replace(each, signed_by=admission.roster[each.signer])
