"""`check`, `plan` and `compile`, which one party does alone."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cotally.api.plan import Plan
from cotally.api.saving import save_study
from cotally.cli.arguments import given_sizes, input_texts, read, read_sizes, reader, with_params
from cotally.cli.loading import load_program
from cotally.cli.outputs.claims import Claims
from cotally.cli.report import Report
from cotally.errors import InputError
from cotally.io.inputs import Rows
from cotally.io.storing import is_standard_output
from cotally.lower.compiler import Source
from cotally.options import Options
from cotally.party.alignment import own_keys
from cotally.party.job import Job
from cotally.text import columns, counted, listed
from cotally.types import Declared, Table


def check(program: str, inputs: Sequence[str], **options: object) -> Report:
    declaration, chosen = load_program(program), Options.parse(options)
    if not inputs:
        raise InputError(
            "there is nothing to check: add --input NAME=VALUE for "
            + listed(map(declaration.label, declaration.slots()), "or")
        )
    texts = input_texts(declaration, inputs)
    arrays = dict(read(declaration, texts, chosen))
    for slot in texts.keys() - arrays.keys():
        declared = declaration.inputs[slot.name]
        read_one = reader(declaration, chosen)
        arrays[slot] = read_one(slot.name, "the contributor", declared, texts[slot])
    own_keys(declaration, arrays)
    owners = {slot.owner for slot in arrays}
    unchecked = [
        declaration.label(slot)
        for slot in declaration.slots()
        if slot.owner in owners and slot not in arrays
    ]
    shapes = {slot: _shape(declaration.inputs[slot.name], each) for slot, each in arrays.items()}
    checked = [
        {"name": slot.name, "owner": slot.owner or None, "shape": list(shape)}
        for slot, shape in shapes.items()
    ]
    rows = [
        (slot.name, slot.owner, counted(shape[0], "row") if shape else "1 value", "ok")
        for slot, shape in shapes.items()
    ]
    return Report(
        data=lambda: {"inputs": checked},
        text=lambda: columns([("Input", "Owner", "Size", "Check"), *rows]),
        remark=f"Not given, so not checked: {listed(unchecked)}." if unchecked else "",
    )


def _shape(declared: Declared, values: np.ndarray | Rows | Source) -> tuple[int, ...]:
    if isinstance(values, Rows):
        return len(values), len(values.codes)
    if isinstance(values, np.ndarray):
        return values.shape[: len(declared.shape)]
    return tuple(len(values) if size is None else size for size in _axes(declared))


def _axes(declared: Declared) -> tuple[int | None, ...]:
    kind = declared.type
    return (None, len(kind.columns)) if isinstance(kind, Table) else declared.shape


def plan(
    program: str, sizes: Sequence[str], params: Sequence[str], explain: bool, **options: object
) -> Report:
    chosen = Options.parse(options)
    declaration = with_params(load_program(program), params, chosen)
    made = Plan(Job(declaration, read_sizes(declaration, sizes), chosen))
    if not explain:
        return Report(data=made.to_dict, text=lambda: str(made))
    return Report(
        data=lambda: {**made.to_dict(), "explanation": made.explain()},
        text=lambda: f"{made}\n\n{made.explain()}",
    )


def compile_study(program: str, sizes: Sequence[str], out: Path) -> Report:
    declaration = load_program(program)
    if reason := Claims((), program).on(out):
        raise InputError(f"cannot write {out}: {reason}")
    digest = save_study(declaration, given_sizes(declaration, sizes), out)
    return Report(
        data=lambda: {"file": str(out), "digest": digest},
        text=lambda: f"Wrote {out}, with the digest {digest}.",
        remark="Send it to the other parties. Each can read it with `cotally plan --explain`.",
        beside_a_file=is_standard_output(out),
    )
