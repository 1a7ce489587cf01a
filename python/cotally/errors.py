"""The errors that cotally raises, each with the command's exit code."""

from cotally.text import legible_lines, without_passwords


class Error(Exception):
    """The base of every error that cotally raises."""

    exit_code = 1

    def __str__(self) -> str:
        """Messages quote names, files and peers, and end up on terminals and in records."""
        return legible_lines(without_passwords(super().__str__()))


class ProgramError(Error):
    """The program, or an option, is refused."""

    exit_code = 2


class InputError(Error):
    """An input is refused, or a `check_range` did not hold."""

    exit_code = 2


class PeerError(Error):
    """A named peer is unreachable, silent, unknown, or runs another program."""

    exit_code = 3


class CheatingDetected(Error):
    """A protocol check failed. No output is given."""

    exit_code = 4
