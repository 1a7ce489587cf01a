"""Makes a model's columns from its formula. patsy parses it, and names and orders the terms."""

import functools
import itertools
import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import patsy
import patsy.builtins
from patsy.parse_formula import parse_formula

from cotally.frontend.recorder import Held
from cotally.lower.core.graph import refuse
from cotally.stats import expressions
from cotally.stats.whole import counted, levels_of

_LONGEST = 2000
_MOST_COLUMNS = 60
_MOST_FACTORS = 4  # In one term.
_MOST_TERMS = 10_000  # While the formula is multiplied out.


class Design(NamedTuple):
    """Of the rows that have no missing cell."""

    names: list[str]
    x: Any  # Whole numbers, with a column for each name,
    units: Any  # which are multiples of these.
    is_rounded: Any  # For each column.
    outcome: Any
    is_finite: Any  # Whether no cell is infinite. Each that is has become 0.


def design(
    formula: str, data: Any, duration: str | None = None, event: str | None = None
) -> Design:
    """With a `duration`, there is no left side and no intercept, and the rows are in falling order
    of it, with events last. The outcome is then a table of the two."""
    left, terms = _terms(formula, has_left_side=duration is None)
    codes = [factor.code for term in (*left, *terms) for factor in term.factors]
    factors = {code: _parsed(code) for code in codes}
    given = [] if duration is None else [duration, event]
    used = [*dict.fromkeys([*given, *(name for x in factors.values() for name in x.columns)])]
    if unknown := [name for name in used if name not in list(data.columns)]:
        raise refuse(f"the table has no column {unknown[0]!r}")
    rows = data[used].dropna()
    if given:
        rows = rows.sort_values(given, ascending=[False, True], ignore_index=True)
    # The duration and the event are named by numbers, which no factor can be.
    found = {code: _evaluated(code, x, rows) for code, x in factors.items()}
    cells: Any = pd.DataFrame(found | {at: rows[name] for at, name in enumerate(given)}).dropna()

    levels = {code: _levels(code, x, cells[code]) for code, x in factors.items()}
    names, products = _coded(terms, factors, levels)
    ones = np.ones_like(cells[codes[0]].isna().to_numpy(), dtype=int)
    columns = [functools.reduce(operator.mul, _parts(x, cells), ones) for x in products]
    if given:
        names, columns, outcome = names[1:], columns[1:], cells[[0, 1]]
    elif levels[codes[0]] not in (None, [False, True]):
        raise refuse(f"the outcome {codes[0]} must be a number; write I(column == 'label')")
    else:
        outcome = cells[codes[0]].to_numpy() * 1
    infinite = sum(np.isinf(x).sum() for x in (*columns, *[outcome] * (not given)))
    x, units, flags = zip(*map(counted, map(_finite, columns), names), strict=True)
    outcome = outcome if given else _finite(outcome)
    return Design(
        names, np.column_stack(x), np.stack(units), np.stack(flags), outcome, infinite == 0
    )


def _terms(formula: str, has_left_side: bool) -> tuple[list[Any], list[Any]]:
    if not isinstance(formula, str) or len(formula) > _LONGEST:
        raise refuse(f"a formula must be text of at most {_LONGEST:,} characters")
    try:
        tree = parse_formula(formula)
        _most_terms(tree)
        model = patsy.ModelDesc.from_formula(tree)
    except (patsy.PatsyError, RecursionError, SyntaxError) as error:
        raise refuse(f"the formula {formula!r} cannot be read: {error}") from None
    left, terms = model.lhs_termlist, model.rhs_termlist
    if [len(term.factors) for term in left] != [1] * has_left_side:
        example = "y ~ age + dose" if has_left_side else "age + dose"
        raise refuse(f"this formula must have the form {example!r}, unlike {formula!r}")
    if not has_left_side:  # The baseline hazard takes the place of an intercept.
        terms = [patsy.INTERCEPT, *(term for term in terms if term.factors)]
    if len(terms) < 2 - has_left_side:
        raise refuse(f"the formula {formula!r} has no terms")
    if any(len(term.factors) > _MOST_FACTORS for term in terms):
        raise refuse(f"a term of a formula can have at most {_MOST_FACTORS} factors")
    return left, terms


def _most_terms(tree: Any) -> int:
    """Refuses what would take too long to multiply out."""
    sizes = [_most_terms(part) for part in tree.args]
    most = math.prod(sizes) + sum(sizes) if tree.type in ("*", ":") else max(sum(sizes), 1)
    if tree.type == "**":
        power = str(getattr(tree.args[1].token, "extra", ""))
        most = 2 * sizes[0] ** min(int(power) if power.isdecimal() else 1, sizes[0])
    if most > _MOST_TERMS:
        raise refuse("this formula has too many terms")
    return most


def _parsed(code: str) -> expressions.Factor:
    try:
        factor = expressions.parsed(code)
        if factor.columns:
            return factor
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    raise refuse(f"{code!r} in a formula must be an expression of the table's columns")


def _evaluated(code: str, factor: expressions.Factor, rows: Any) -> Any:
    try:
        return factor.values(rows)
    except (ArithmeticError, TypeError, RecursionError) as error:
        raise refuse(f"{code!r} in a formula cannot be worked out: {error}") from None


def _levels(code: str, factor: expressions.Factor, column: Any) -> list[Any] | None:
    """None for a factor of numbers."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels = list(dtype.categories)
    elif dtype.kind == "b":
        levels = [False, True]
    elif dtype.kind in "iuf" and not factor.is_categorical:
        return None
    elif (isinstance(column, Held) and dtype.kind not in "iuf") or dtype.kind in "mM":
        raise refuse(f"{code} in a formula must hold numbers, or be an mpc.Category")
    else:
        levels = levels_of(column, code)
    if len(levels[: _MOST_COLUMNS + 1]) > _MOST_COLUMNS:
        raise refuse(f"{code} has over {_MOST_COLUMNS} levels; declare it as an mpc.Category")
    if factor.reference is not None and factor.reference not in levels:
        raise refuse(f"{code} has no level {factor.reference!r}")
    return list(levels)


def _coded(
    terms: Sequence[Any],
    factors: Mapping[str, expressions.Factor],
    levels: Mapping[str, list[Any] | None],
) -> tuple[list[str], list[list[tuple[str, Any]]]]:
    """Each column's name, and its factors with the level of each that has levels."""
    sample: dict[str, Any] = {}
    for code, found in levels.items():
        reference = factors[code].reference
        contrast = None if reference is None else patsy.Treatment(reference)
        sample[code] = patsy.builtins.C(found, contrast, found) if found else np.zeros(1)
    sizes = (math.prod(len(levels[x.code] or [0, 1]) - 1 for x in term.factors) for term in terms)
    if sum(sizes) > _MOST_COLUMNS:
        raise refuse(f"a model can have at most {_MOST_COLUMNS} coefficients")
    looked_up = [patsy.Term([patsy.LookupFactor(x.code) for x in term.factors]) for term in terms]
    no_names = patsy.EvalEnvironment([{}])
    (info,) = patsy.design_matrix_builders([looked_up], lambda: iter([sample]), no_names)

    def choices(factor: Any, part: Any) -> list[tuple[str, Any]]:
        code, contrast = factor.name(), part.contrast_matrices.get(factor)
        chosen = contrast.matrix.argmax(axis=0) if contrast else ()
        labels = levels[code]
        return [(code, labels[at]) for at in chosen] if labels else [(code, None)]

    products = [
        list(product)
        for part in itertools.chain(*info.term_codings.values())
        for product in itertools.product(*(choices(x, part) for x in reversed(part.factors)))
    ]
    return info.column_names, products


def _parts(product: Sequence[tuple[str, Any]], cells: Any) -> Iterator[Any]:
    for code, level in product:
        column = cells[code] if level is None else cells[code] == level
        is_plain = not isinstance(column, Held)
        yield column.to_numpy(float) if is_plain else column.to_numpy()


def _finite(column: Any) -> Any:
    return np.nan_to_num(column, posinf=0, neginf=0)
