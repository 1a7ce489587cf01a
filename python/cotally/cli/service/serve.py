"""`serve`: starts the service, and reads inputs and words results for it as `party` does."""

from __future__ import annotations

import pkgutil
import warnings
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from cotally import _engine
from cotally.api.plan import Plan
from cotally.cli import arguments
from cotally.cli.console import say
from cotally.cli.outputs.files import OutputFiles
from cotally.cli.outputs.stored import stored
from cotally.cli.results import announce_sealed, report_result
from cotally.cli.service.progress import Progress
from cotally.cli.service.sources import sources_for
from cotally.cli.service.staging import staged
from cotally.errors import InputError
from cotally.options import Options
from cotally.party.approval import Proposal
from cotally.party.configuration import Configuration
from cotally.party.job import Job
from cotally.party.observer import Observer
from cotally.party.participation import Admitting, Participation
from cotally.party.result import Result
from cotally.party.stamps import now
from cotally.policy import file as policies
from cotally.service.folder import Folder
from cotally.service.settings import Settings
from cotally.service.state import Request
from cotally.service.supervisor import Supervisor
from cotally.study.declaration import Declaration
from cotally.text import counted, legible

_TIMEOUT_SECONDS = 300.0  # Unlike a person, a service never starts late.
_FOR_EVERY_JOB = ("analysis", "io.cells", "lower", "party", "policy")


def serve(
    owned: Folder,
    lock: int,
    peers: Sequence[Path],
    listen: str | None,
    roster: Sequence[Path],
    least: int | None,
    stock: int,
    console: str | None,
    console_users: Sequence[str],
    console_names: Sequence[str],
    console_certificate: Path | None,
    console_key: Path | None,
    **options: object,
) -> None:
    chosen, folder = Options.parse(options), owned.partys
    chosen = replace(chosen, timeout=chosen.timeout or _TIMEOUT_SECONDS)
    party = _engine.Identity.load(folder).card.name
    cards = {_engine.Card.load(path).name: path for path in peers}
    if not cards.keys() - {party}:
        raise InputError("a service needs the card of every other member: add --peer NAME.card")
    Configuration(sorted({party, *cards}), folder, peers)
    policies.load(folder)
    cards.pop(party, None)
    settings = Settings(owned, party, cards, listen, chosen, stock * 10**6, _log)
    _import_ahead()
    progress, particulars = None, (console_users, console_names, console_certificate, console_key)
    with ExitStack() as stack:
        if console is not None:
            from cotally.cli.service.console.process import Flags, running

            progress = Progress()
            stack.enter_context(running(settings, Flags(console, *particulars), progress, lock))
        elif any(particulars):
            raise InputError("the console's options need --console")
        Supervisor(settings, _Reader(settings, Admitting(roster, least), progress)).serve(lock)


def _log(message: str) -> None:
    say(f"{now()} {legible(message)}")


def _import_ahead() -> None:
    """Each job's process then starts with these loaded."""
    import_module("pandas")
    for package in (import_module(f"cotally.{name}") for name in _FOR_EVERY_JOB):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)


class _Log(Observer):
    def __init__(self, job: str, progress: Progress | None) -> None:
        self._job, self._progress = job, progress

    def say(self, message: str) -> None:
        _log(message)

    def progress(self, label: str) -> AbstractContextManager[_engine.OnProgress | None]:
        return self._progress.reporting(self._job, label) if self._progress else nullcontext()


@dataclass(frozen=True)
class _Run:
    participation: Participation
    files: OutputFiles
    own: Configuration
    warnings: Sequence[str]

    def check(self, job: Job) -> None:
        self.files.check_against(job.compiled.reveals, self.own.party)

    def describe(self, plan: Proposal) -> str:
        return Plan(*plan).summary()

    def outputs(self, result: Result) -> Mapping[str, object]:
        return self._worded(result, OutputFiles([], [], (), ""))

    def shown(self, job: Job, result: Result) -> Mapping[str, object]:
        if job.seals:
            announce_sealed(job, result, self.own.folder)
        return self._worded(result, self.files)

    def _worded(self, result: Result, files: OutputFiles) -> Mapping[str, object]:
        report = report_result(result, files)
        return {
            "result": report.data(),
            "values": {
                name: stored(value)
                for outputs in (result, *result.private.values())
                for name, value in outputs.items()
            },
            "text": report.text(),
            "remark": report.remark,
            "warnings": self.warnings,
            "files": [
                {"file": x.path.name, "private": x.is_private, "sealed": x.is_sealed} for x in files
            ],
            "error": report.failure and str(report.failure),
            "exit_code": report.failure.exit_code if report.failure else 0,
        }


@dataclass(frozen=True)
class _Reader:
    settings: Settings
    admitting: Admitting
    progress: Progress | None

    def with_params(self, study: Declaration, params: Sequence[str]) -> Declaration:
        return arguments.with_params(study, params, self.settings.options)

    def load(
        self, study: Declaration, own: Configuration, job: str, request: Request | None
    ) -> _Run:
        options, texts = self.settings.options, sources_for(study, own.folder, own.party)
        wanted = (request["outputs"], request["plots"]) if request else ([], [])
        outputs, plots = staged(self.settings.folder, job, *wanted)
        files = OutputFiles(outputs, plots, (), "")
        inboxes = {x.name: Path(text) for x, text in texts.items() if study.is_submitted(x.name)}
        admitting = self.admitting if inboxes else Admitting()
        with warnings.catch_warnings(record=True) as caught:  # They can quote cells.
            arrays = arguments.read(study, texts, options)
        if caught:
            _log(f"job {job}: its result will list {counted(len(caught), 'warning')} on the inputs")
        log = _Log(job, self.progress)
        part = Participation(study, own, options, arrays, inboxes, admitting, log)
        return _Run(part, files, own, [str(each.message) for each in caught])
