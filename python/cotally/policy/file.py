"""Reads `policy.toml`. Whatever it does not understand is an error, so no rule is ever ignored."""

import difflib
import hashlib
import os
import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from fractions import Fraction
from pathlib import Path
from typing import Any

from cotally.errors import ProgramError
from cotally.text import listed
from cotally.types import MOST_ROWS

NAME = "policy.toml"
_MOST_BYTES = 2**20
_EPSILONS = Decimal("0.000001"), Decimal(1_000_000)
_KEYS = ("source", "min_group", "epsilon", "columns", "use")
_MISNAMED = re.compile(r"(?i)polic(y|ies)\.(toml|tml|ya?ml)(\.txt|\.toml)?")


class Use(IntEnum):
    """Each allows all that those before it do."""

    JOIN = 1
    GROUP = 2
    AGGREGATE = 3
    ROWS = 4

    def __str__(self) -> str:
        return f'"{self.name.lower()}"'


@dataclass(frozen=True)
class Rule:
    """For one input."""

    source: str | None  # As for `--input`, with a relative file resolved.
    min_group: int | None
    epsilon: Fraction | None
    uses: Mapping[str | None, Use]  # By column, or under None for an input that is no table.


@dataclass(frozen=True)
class Policy:
    path: Path
    digest: str
    inputs: Mapping[str, Rule]

    def refusal(self, name: str, key: str | None, problem: str) -> ProgramError:
        """`key` is a rule of that input, such as `epsilon` or `columns.pay`."""
        rule = f"inputs.{name}.{key}" if key else f"inputs.{name}"
        return ProgramError(f"{self.path} refuses this program, by the rule {rule}: {problem}")


def load(folder: Path) -> Policy | None:
    """None only if there is no such file."""
    path = folder / NAME
    if not os.path.lexists(path):
        if alike := sorted(x for x in folder.glob("*") if _MISNAMED.fullmatch(x.name)):
            raise ProgramError(f"{alike[0]} would be ignored; rename it to {NAME}, or remove it")
        return None
    try:
        with path.open("rb") as opened:
            data = opened.read(_MOST_BYTES + 1)
    except OSError as error:
        raise ProgramError(f"cannot read the policy {path}: {error.strerror}") from None
    try:
        return Policy(path, hashlib.sha256(data).hexdigest(), _rules(data, folder))
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise ProgramError(f"{path} cannot be used, so nothing runs: {error}") from None


def _rules(data: bytes, folder: Path) -> dict[str, Rule]:
    if len(data) > _MOST_BYTES:
        raise ValueError("it is larger than 1 MB")
    try:
        whole = tomllib.loads(data.decode("utf-8-sig"), parse_float=Decimal)
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text") from None
    _only(whole, ("version", "inputs"), "")
    if type(version := whole.get("version", 1)) is not int or version != 1:
        raise ValueError("its version is not 1; it may need a newer cotally")
    inputs = _table(whole.get("inputs", {}), "inputs")
    return {name: _rule(f"inputs.{name}", each, folder) for name, each in inputs.items()}


def _rule(at: str, content: object, folder: Path) -> Rule:
    given = _table(content, at)
    _only(given, _KEYS, f"{at}.")
    if ("use" in given) == ("columns" in given):
        raise ValueError(f"{at} needs either [{at}.columns] for a table, or use for other inputs")
    columns = _table(given.get("columns", {}), f"{at}.columns")
    uses: dict[str | None, Use] = {k: _use(x, f"{at}.columns.{k}") for k, x in columns.items()}
    if "use" in given:
        uses[None] = _use(given["use"], f"{at}.use")
    least, epsilon, source = map(given.get, ("min_group", "epsilon", "source"))
    if least is not None and not (type(least) is int and 2 <= least <= MOST_ROWS):
        raise ValueError(f"{at}.min_group must be a whole number from 2 up, with no quotes")
    if least and "use" in given:
        raise ValueError(f"{at}.min_group is only for a table, which has columns in place of use")
    is_number = type(epsilon) in (int, Decimal) and Decimal(epsilon or 0).is_finite()
    if epsilon is not None and not (is_number and _EPSILONS[0] <= epsilon <= _EPSILONS[1]):
        raise ValueError(f"{at}.epsilon must be a number from 0.000001 to 1000000, with no quotes")
    if source is not None and not (isinstance(source, str) and source.strip()):
        raise ValueError(f'{at}.source must be text, such as "staff.csv"')
    return Rule(source and _resolved(source, folder), least, epsilon and Fraction(epsilon), uses)


def _use(given: object, at: str) -> Use:
    for use in Use:
        if given == use.name.lower():
            return use
    key = at.rpartition(".")[2]
    misplaced = f"; {key} belongs above the line that starts the columns" * (key in _KEYS[:3])
    raise ValueError(f"{at} must be {listed(Use, 'or')}, not {str(given)[:40]!r}{misplaced}")


def _table(given: object, at: str) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise ValueError(f"{at} must be a section, which starts with the line [{at}]")
    return given


def _only(given: Mapping[str, object], known: Collection[str], prefix: str) -> None:
    for key in given:
        if key not in known:
            near = difflib.get_close_matches(key.lower(), known, 1)
            hint = f"did you mean {near[0]}?" if near else f"there are only {listed(known)}"
            raise ValueError(f"there is no rule {prefix}{key}; {hint}")


def _resolved(source: str, folder: Path) -> str:
    """A URL, an absolute path, a number, a date or a list stays as it is."""
    folder, sqlite = folder.absolute(), "sqlite:///"
    if source.startswith(sqlite) and not source.startswith(("/", "~"), len(sqlite)):
        return f"{sqlite}{folder / source.removeprefix(sqlite)}"
    is_value = re.fullmatch(r"\[.*\]|[-+\d.,:/ ]+", source, re.DOTALL)
    if "://" in source or source.startswith(("/", "~")) or is_value:
        return source
    return f"{folder}{os.sep}{source}"
