"""A study's file: a line of JSON for the declarations, and one for each step."""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from cotally.errors import Error, ProgramError
from cotally.study.steps import FUNCTION, RETURN, VALUE, Step
from cotally.text import byte_size

START = b'{"format":"cotally study"'
VERSION = 2
MOST_BYTES = 64 * 10**6
MOST_STEPS = 10**6
MOST_DEPTH = 64

_OPERATION = re.compile(
    r"[a-z_]{1,20}|(np|pd|mpc)(\.\w{1,40}){1,3}|\.[A-Za-z]\w{0,40}(\(\)|=)?", re.A
)


class Study(NamedTuple):
    header: dict[str, Any]
    steps: Sequence[Step]


def write(study: Study) -> bytes:
    header = {"format": "cotally study", "version": _version_for(study.header), **study.header}
    lines = (json.dumps(x, separators=(",", ":"), allow_nan=False) for x in (header, *study.steps))
    return "".join(f"{line}\n" for line in lines).encode()


def bytes_of(path: Path) -> bytes:
    """Stops one byte past the limit, which is enough for `read` to refuse the file."""
    try:
        with path.open("rb") as opened:
            return opened.read(MOST_BYTES + 1)
    except OSError as error:
        raise ProgramError(f"cannot read the study {path}: {error.strerror}") from None


def read(data: bytes, file: str) -> Study:
    """Checks the limits and the form of each step. Only lowering tells whether it makes sense."""
    if len(data) > MOST_BYTES:
        raise ProgramError(
            f"{file} is larger than a study can be, which is {byte_size(MOST_BYTES)}"
        )
    lines = data.removeprefix(codecs.BOM_UTF8).rstrip().splitlines()
    if len(lines) - 1 > MOST_STEPS:
        raise ProgramError(f"{file} has more steps than a study can have, which is {MOST_STEPS:,}")
    header = _header(lines[0] if lines else b"", file)
    steps = []
    for number, line in enumerate(lines[1:], 2):
        try:
            steps.append(_parsed(line))
            _check_step(steps[-1], 0)
        except ValueError as error:
            raise damaged(file, number, error) from None
    if [at for at, step in enumerate(steps, 2) if step["op"] == RETURN] != [len(lines)]:
        raise damaged(file, len(lines), "a study has one step that returns, which is its last")
    return Study(header, steps)


def is_study(path: Path) -> bool:
    with path.open("rb") as opened:
        return START in opened.read(len(codecs.BOM_UTF8 + START))


def damaged(file: str, line: int, cause: object) -> Error:
    return ProgramError(f"{file} is damaged on line {line}: {cause}. Ask its author for it again")


def _header(line: bytes, file: str) -> dict[str, Any]:
    if not line.startswith(START):
        raise ProgramError(f"{file} is not a study; `cotally compile` makes one of a program")
    try:
        header: dict[str, Any] = _parsed(line)
    except ValueError as error:
        raise damaged(file, 1, error) from None
    version = header.pop("version", None)
    if type(version) is not int or version < 1:
        raise damaged(file, 1, "it has no version")
    if version > VERSION:
        raise ProgramError(f"{file} is a study of version {version}, which needs a newer cotally")
    if version != _version_for(header):
        raise damaged(file, 1, "its version does not fit its declarations")
    del header["format"]
    return header


def _version_for(header: dict[str, Any]) -> int:
    """The lowest that can hold it, since submissions are bound to a study's bytes."""
    return 2 if "align" in header else 1


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line.decode(), object_pairs_hook=_once_each, parse_constant=_not_json)
    except RecursionError:
        raise ValueError(f"it is nested more than {MOST_DEPTH} deep") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"it is cut short or is not JSON, at character {error.colno}") from None
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text") from None


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A person who reads the file might go by the first of two, and a parser by the last."""
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("an object has a key twice")
    return found


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")


def _check_step(step: Any, depth: int) -> None:
    _check_keys(step, "a step", {"op": str, "args": list}, {"kwargs": dict, "fails": bool})
    if not _OPERATION.fullmatch(step["op"]):
        raise ValueError("a step's operation is misspelt")
    if "fails" in step and (not step["fails"] or "gives" in step):
        raise ValueError("a step either fails or gives a result")
    keywords = step.get("kwargs", {})
    _check_operand([*step["args"], *keywords.values(), step.get("gives")], depth)


def _check_keys(x: Any, what: str, needed: dict[str, type], optional: dict[str, type]) -> None:
    types = {**needed, **optional, "gives": object}
    if not isinstance(x, dict) or not needed.keys() <= x.keys() <= types.keys():
        raise ValueError(f"{what} lacks a part, or has one that is unknown")
    if not all(isinstance(part, types[key]) for key, part in x.items()):
        raise ValueError(f"a part of {what} has the wrong type")


def _check_operand(operand: Any, depth: int) -> None:
    if depth > MOST_DEPTH:
        raise ValueError(f"it is nested more than {MOST_DEPTH} deep")
    for part in _parts(operand, depth):
        if isinstance(part, list | dict):
            _check_operand(part, depth + 1)


def _parts(operand: Any, depth: int) -> Iterator[Any]:
    if isinstance(operand, list):
        yield from operand
        return
    if len(operand) != 1:
        raise ValueError("an operand must have one tag")
    ((tag, content),) = operand.items()
    if tag == VALUE and type(content) not in (str, int):
        raise ValueError("a reference must be a name or a number")
    if tag != FUNCTION:
        yield content
        return
    if not isinstance(content, list) or [*map(type, content)] != [str, list]:
        raise ValueError("a function must be a name and its calls")
    for call in content[1]:
        _check_keys(call, "a call", {"takes": list}, {"steps": list})
        yield from (call["takes"], call.get("gives"))
        for step in call.get("steps", ()):
            _check_step(step, depth + 1)
