"""A study's declarations as the first line of its file, and back."""

from dataclasses import replace
from typing import Any

from cotally.errors import Error
from cotally.study.declaration import NOBODY, Body, Declaration, declare
from cotally.study.file import damaged
from cotally.types import CLIENTS, Align, Declared, Input, Param, Sealed
from cotally.types.described import described, type_of

_KEYS = {"name", "parties", "precision", "field", "inputs", "sizes"}
_LONGEST_NAME = 200


def header_of(declaration: Declaration) -> dict[str, Any]:
    """With each parameter's default, whichever value it has been given."""
    inputs = [{"name": name, **_form(each)} for name, each in declaration.inputs.items()]
    inputs += [
        {"name": name, "from": "parameter", "type": described(each.type), "default": each.default}
        for name, each in declaration.params.items()
    ]
    align = declaration.align
    return {
        "name": declaration.name,
        "parties": list(declaration.parties),
        "precision": declaration.precision,
        "field": declaration.field,
        "inputs": inputs,
        "sizes": [[*slot, rows] for slot, rows in sorted(declaration.sizes.items())],
        **({"align": {"tables": list(align.tables), "on": list(align.on)}} if align else {}),
    }


def declaration_of(header: dict[str, Any], body: Body, file: str) -> Declaration:
    """It goes through the same checks as a program's declarations."""
    try:
        declaration = _declaration(header, body)
        if header_of(declaration) != header:
            raise ValueError
    except Error as error:
        raise damaged(file, 1, error) from None
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise damaged(
            file, 1, "its declarations are not as `cotally compile` writes them"
        ) from None
    return declaration


def _declaration(header: dict[str, Any], body: Body) -> Declaration:
    name = header["name"]
    if header.keys() - {"align"} != _KEYS or not isinstance(name, str) or len(name) > _LONGEST_NAME:
        raise ValueError
    inputs = {form["name"]: _declared(form) for form in header["inputs"]}
    settings = header["parties"], header["precision"], header["field"]
    declared = declare(name, body, inputs, *settings, _align(header.get("align")))
    sizes = {declared.slot(name, owner or NOBODY): rows for name, owner, rows in header["sizes"]}
    return replace(declared, sizes=declared.checked_sizes(sizes))


def _align(form: dict[str, Any] | None) -> Align | None:
    if form is None:
        return None
    first, second = form["tables"]
    return Align(first, second, form["on"])


def _form(declared: Declared) -> dict[str, Any]:
    form = {"type": described(declared.type), "shape": list(declared.shape)}
    if isinstance(declared, Sealed):
        return {"from": "sealed", **form}
    if declared.owner is CLIENTS:
        return {"from": "contributors", **form, "enforce": declared.enforce}
    owner = declared.owner if isinstance(declared.owner, str) else list(declared.owner)
    return {"from": "parties", "owner": owner, **form, "enforce": declared.enforce}


def _declared(form: dict[str, Any]) -> Declared | Param:
    kind = type_of(form["type"])
    if form["from"] == "parameter":
        return Param(kind, form["default"])
    if form["from"] == "sealed":
        return Sealed(kind, form["shape"])
    owner = CLIENTS if form["from"] == "contributors" else form["owner"]
    return Input(owner, kind, form["shape"], form["enforce"])
