"""`collect`: serves the contributors' form, and stores what they upload."""

from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from cotally.cli.console import say
from cotally.cli.loading import load_program
from cotally.errors import InputError
from cotally.io import storing
from cotally.lower.submissions.files import submitted_inputs
from cotally.party.admission import Admission
from cotally.party.configuration import Configuration
from cotally.party.intake import Intake
from cotally.party.invitations import Invitations
from cotally.party.stamps import now
from cotally.text import legible
from cotally.web.collector import Collector, Limits
from cotally.web.form import form_page
from cotally.web.server import Site

_MEGABYTE = 10**6


def collect(
    program: str,
    folder: Path,
    peers: Sequence[Path],
    inbox: Path,
    listen: str,
    certificate: Path | None,
    key: Path | None,
    proxies: Sequence[str],
    upload: str | None,
    roster: Sequence[Path],
    max_upload: int,
    max_inbox: int,
    rate: float,
) -> None:
    declaration = load_program(program)
    names = submitted_inputs(declaration)
    own = Configuration(declaration.parties, folder, peers)
    admission = Admission.of(roster, None, {own.party: Invitations(folder, declaration)})
    page = form_page(declaration, own.cards, upload)
    with closing(Site(listen, certificate, key, proxies)) as site:
        if not (site.is_loopback or certificate or proxies):
            raise InputError(
                f"anyone on the way to {listen} could alter the form. Give --certificate and "
                "--key, or name the proxy that has a certificate with --proxy ADDRESS"
            )
        folders = {name: inbox / name for name in names} if names[1:] else {names[0]: inbox}
        _claim(inbox, [*folders.values()])
        intake = Intake(declaration, own, folders, admission, max_inbox * _MEGABYTE)
        collector = Collector(own.party, page, intake, Limits(max_upload * _MEGABYTE, rate), _log)
        if not admission.knows_contributors:
            _log(f"{own.party} has invited nobody, so anyone can submit until it runs `invite`")
        _log(f"the form has the SHA-256 {page.sha256}")
        _log(f"collecting into {inbox} at {site.url}")
        site.run(collector.app)


def _claim(inbox: Path, folders: Sequence[Path]) -> None:
    """The lock lasts as long as this process."""
    try:
        for each in folders:
            storing.make_folder(each)
        if problem := storing.why_unwritable(folders[0] / ".new"):
            raise InputError(f"cannot store a submission in {folders[0]}: {problem}")
        if storing.try_lock(inbox) is None:
            raise InputError(f"another process is collecting into {inbox}")
    except OSError as error:
        raise InputError(f"cannot use the folder {inbox}: {error.strerror}") from None


def _log(message: str) -> None:
    with suppress(OSError):  # A lost terminal must not turn a stored upload into an error.
        say(f"{now()} {legible(message)}")
