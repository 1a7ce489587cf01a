"""A party's folder of submissions to one input."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cotally import _engine
from cotally.errors import InputError
from cotally.lower.submissions.files import (
    MOST_SUBMISSIONS,
    Contribution,
    Form,
    one_to_a_line,
    receipt_of,
)
from cotally.party.admission import Admission, Unwelcome, Verdict, files_in, superseded
from cotally.text import legible


class Inbox:
    """What a party holds: its own files, and in memory those that it has fetched."""

    def __init__(
        self, form: Form, folder: Path, identities: Sequence[_engine.Identity], admission: Admission
    ) -> None:
        self.form, self.folder, self.admission = form, folder, admission
        self._identities = identities
        self.problems: list[str] = []  # A line for each file that is not admitted.
        self.refused: dict[bytes, Verdict] = {}  # This and the next two are by digest.
        self.held: dict[bytes, Contribution] = {}
        self.fetched: set[bytes] = set()
        for each in admitted(form, folder, identities, admission, self.problems):
            if (first := self.held.setdefault(each.digest, each)) is not each:
                self.problems.append(legible(f"{each.name} repeats {first.name}"))

    def take(self, digest: bytes, file: bytes) -> None:
        """A file from a peer, who has promised that digest."""
        try:
            each = self.form.read(file_name(digest), file, self._identities)
            if each.digest != digest:
                return
            self.held[digest] = self.admission.admit(each)
            self.fetched.add(digest)
        except Unwelcome as error:
            self.refused[digest] = error.verdict
        except InputError:
            self.refused[digest] = Verdict.UNREADABLE

    def label(self, digest: bytes) -> str:
        each = self.held.get(digest)
        if each is None:
            return f"the submission with the receipt {receipt_of(digest)}"
        return legible(f"{each.name}, from {each.contributor}," if each.contributor else each.name)


def file_name(digest: bytes) -> str:
    return f"{receipt_of(digest)}.sub"


def admitted(
    form: Form,
    folder: Path,
    identities: Sequence[_engine.Identity],
    admission: Admission,
    problems: list[str],
) -> Iterator[Contribution]:
    """The good files in the folder. Each other adds a line to `problems`."""
    if len(paths := files_in(folder)) > MOST_SUBMISSIONS:
        raise InputError(
            f"the input {form.name} has {len(paths):,} files, and the limit is {MOST_SUBMISSIONS:,}"
        )
    for path in paths:
        try:
            yield admission.admit(form.load(path, identities))
        except InputError as error:
            problems.append(legible(str(error)))
        except OSError as error:
            problems.append(legible(f"{path.name} cannot be read: {error.strerror}"))


def without_repeats(
    contributions: Iterable[Contribution], problems: list[str]
) -> list[Contribution]:
    """A party can make another file from any submission, by replacing its own envelope."""
    firsts: dict[str, Contribution] = {}
    for each in contributions:
        if (first := firsts.setdefault(each.id, each)) is not each:
            problems.append(legible(f"{each.name} repeats {first.name}"))
    return [*firsts.values()]


def read_inbox(
    form: Form, folder: Path, identities: Sequence[_engine.Identity], admission: Admission
) -> list[Contribution]:
    """For a trial, in which nobody approves what is left out: it refuses all if any is bad."""
    inbox = Inbox(form, folder, identities, admission)
    out, problems = superseded(inbox.held.values()), inbox.problems
    problems += [f"{inbox.label(x)} {why.reason('')}" for x, why in out.items() if why == why.TIED]
    counted = without_repeats((each for x, each in inbox.held.items() if x not in out), problems)
    if problems:
        raise InputError(one_to_a_line(f"the input {form.name}: {line}" for line in problems))
    return counted
