"""The ways into the relational layer, which is imported only if a program needs it."""

from collections.abc import Mapping, Sequence
from typing import Any

from cotally.errors import ProgramError
from cotally.lower.core.graph import Handlers
from cotally.lower.numeric import float_functions
from cotally.lower.traced.compiled import Decoder
from cotally.lower.traced.lifting import Tabular, holds_secret, holds_table
from cotally.study.declaration import Declaration
from cotally.types import Category, Date, DateTime, Input, Key, Table, Text


def argument(name: str, declared: Input, rows: Mapping[tuple[str, str], int]) -> Tabular | None:
    """None for an input of plain numbers."""
    if not isinstance(declared.type, Table | Category | Date | DateTime | Text | Key):
        return None
    from cotally.lower.relational import inputs

    return inputs.argument(name, declared, rows)


def aligned(program: Declaration, rows: Mapping[tuple[str, str], int]) -> Mapping[str, Tabular]:
    """The tables of its `mpc.Align`, if it has one."""
    if not program.align:
        return {}
    try:
        from cotally.lower.relational import aligned_inputs
    except ModuleNotFoundError as error:
        raise ProgramError(f"a program with an mpc.Table needs pandas: {error}") from None
    return aligned_inputs.tables(program, rows)


def _on_labels(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    from cotally.lower.relational.cells import arrays

    return arrays.apply(name, args, kwargs)


def _on_tables(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    from cotally.lower.relational import interface

    return interface.apply(name, args, kwargs)


HANDLERS = Handlers(_on_labels, _on_tables, float_functions.divided_out)


def decoder(output: object) -> Decoder | None:
    """None for an output that is one array of numbers."""
    if not _needs_decoder(output):
        return None
    from cotally.lower.relational.tables import outputs

    return outputs.decoder(output)


def _needs_decoder(x: object) -> bool:
    if isinstance(x, Mapping):
        return any(holds_secret(item) or _needs_decoder(item) for item in x.values())
    if isinstance(x, list | tuple) and not any(map(_needs_decoder, x)):
        has_text = any(isinstance(item, str) for item in x)
        return holds_secret(x) and (has_text or len(set(map(_shape, x))) > 1)
    return isinstance(x, list | tuple) or holds_table(x)


def _shape(x: object) -> tuple[int, ...]:
    if isinstance(x, list | tuple):
        return (len(x), *(_shape(x[0]) if x else ()))
    return tuple(getattr(x, "shape", ()))
