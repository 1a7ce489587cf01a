"""NumPy's matrix products, all by way of the `matmul` instruction."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from cotally.lower.arrays import arithmetic, float_products, logic, rounding, shapes
from cotally.lower.core import compare, gram, int_arithmetic, relations
from cotally.lower.core.ints import Ints, constant
from cotally.lower.core.layout import Shape
from cotally.lower.floats.forms import Floats
from cotally.lower.numbers import digits, floating, infinite, missing, overflow, ratios, scaling
from cotally.lower.numbers.values import Digits, Value
from cotally.lower.numeric import fixed, rates


def matmul(a: Value, b: Value) -> Value:
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("@ does not take scalars; write *")
    if b.ndim <= 2 or a.ndim == 1:
        return dot(a, b)
    if a.shape[-1] != b.shape[-2]:
        raise _mismatch(a, b)
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    left, right = (
        shapes.reshape(
            shapes.broadcast_to(x, (*batch, *x.shape[-2:])), (math.prod(batch), *x.shape[-2:])
        )
        for x in (a, b)
    )
    return _contract(left, right, (*batch, a.shape[-2], b.shape[-1]))


def dot(a: Value, b: Value) -> Value:
    if a.ndim == 0 or b.ndim == 0:
        return arithmetic.multiply(a, b)
    return tensordot(a, b, (-1, max(b.ndim - 2, 0)))


def inner(a: Value, b: Value) -> Value:
    if a.ndim == 0 or b.ndim == 0:
        return arithmetic.multiply(a, b)
    return tensordot(a, b, (-1, -1))


def vdot(a: Value, b: Value) -> Value:
    return dot(shapes.ravel(a), shapes.ravel(b))


def vecdot(a: Value, b: Value, *, axis: int = -1) -> Value:
    rows = shapes.expand_dims(shapes.moveaxis(a, axis, -1), -2)
    columns = shapes.expand_dims(shapes.moveaxis(b, axis, -1), -1)
    return shapes.squeeze(matmul(rows, columns), (-2, -1))


def outer(a: Value, b: Value) -> Value:
    return arithmetic.multiply(shapes.reshape(a, (a.size, 1)), shapes.ravel(b))


def tensordot(a: Value, b: Value, axes: int | Sequence[int | Sequence[int]] = 2) -> Value:
    of_a, of_b = axes if isinstance(axes, Sequence) else (range(-axes, 0), range(axes))
    summed_a, summed_b = normalize_axis_tuple(of_a, a.ndim), normalize_axis_tuple(of_b, b.ndim)
    summed = [a.shape[axis] for axis in summed_a]
    if summed != [b.shape[axis] for axis in summed_b]:
        raise _mismatch(a, b)
    kept_a = [axis for axis in range(a.ndim) if axis not in summed_a]
    kept_b = [axis for axis in range(b.ndim) if axis not in summed_b]
    rows, columns = [a.shape[axis] for axis in kept_a], [b.shape[axis] for axis in kept_b]
    a, b = shapes.transpose(a, [*kept_a, *summed_a]), shapes.transpose(b, [*summed_b, *kept_b])
    left = shapes.reshape(a, (1, math.prod(rows), math.prod(summed)))
    right = shapes.reshape(b, (1, math.prod(summed), math.prod(columns)))
    return _contract(left, right, (*rows, *columns))


def _contract(a: Value, b: Value, shape: Shape) -> Value:
    return overflow.followed(_sums_of_products(a, b, shape))


def _sums_of_products(a: Value, b: Value, shape: Shape) -> Value:
    if a.missing is not None or b.missing is not None:
        rows = compare.any_set(a.gaps, 2).reshape((a.shape[0], a.shape[1], 1))
        columns = compare.any_set(b.gaps, 1).reshape((b.shape[0], 1, b.shape[2]))
        gaps = missing.either(rows, columns).reshape(shape)
        a, b = replace(a, missing=None), replace(b, missing=None)
        return missing.marked(_sums_of_products(a, b, shape), gaps)
    if a.infinities or b.infinities:
        return _with_infinities(a, b, shape)
    if a.shape[2] == 0:
        return _in_fixed(a, b, shape)

    def in_floats(x: Floats, y: Floats) -> Floats:
        return float_products.matmul(x, y, _matmul).viewed(lambda ints: ints.reshape(shape))

    def rule(result: Value, x: digits.Operand, y: digits.Operand) -> Digits:
        terms = digits.Operand(result, digits.product(result, x, y), x.is_exact and y.is_exact)
        return digits.total(a.shape[2], result, terms)

    operands = rates.fit_to_multiply(a, b) if a.ratio or b.ratio else (a, b)
    return floating.computed(lambda x, y: _in_fixed(x, y, shape), in_floats, rule, operands)


def _in_fixed(a: Value, b: Value, shape: Shape) -> Value:
    if a.ratio or b.ratio:
        result = _in_fixed(a.exactly(None), b.exactly(None), shape)
        return ratios.kept(result, ratios.matmul(ratios.of(a), ratios.of(b), shape))
    bound, unit = relations.product_bound(a.ints, b.ints), a.denominator * b.denominator
    a, b = scaling.factors(a, b, extra_bits=a.shape[2].bit_length())
    ints = _matmul(a.ints, b.ints).reshape(shape)
    if bound is not None:  # Rounding the factors has moved the product by less than 1.
        ints = fixed.within(ints, (Fraction(bound, unit) + 1) * a.denominator * b.denominator)
    if a.kind == "bool":
        return logic.truth(Value(ints, "int"))
    return Value(ints, a.kind, a.denominator * b.denominator)


def _with_infinities(a: Value, b: Value, shape: Shape) -> Value:
    """A sum is infinite if all its infinite terms have one sign, and none is 0 times infinity."""
    x, y = infinite.parts(a), infinite.parts(b)
    rows = int_arithmetic.total(x.either, 2).reshape((a.shape[0], a.shape[1], 1))
    columns = int_arithmetic.total(y.either, 1).reshape((b.shape[0], 1, b.shape[2]))
    count = int_arithmetic.add(rows, columns).reshape(shape)
    of_a, of_b = (rounding.sign(z).ints for z in (a, b))
    signs = int_arithmetic.add(
        int_arithmetic.matmul(x.signs, of_b), int_arithmetic.matmul(of_a, y.signs)
    ).reshape(shape)
    some = compare.flip(compare.is_zero(count))
    below, above = (
        int_arithmetic.multiply(some, compare.equal(count, z))
        if z.interval.high > 0
        else constant(0)
        for z in (int_arithmetic.subtract(0, signs), signs)
    )
    finite = missing.marked(_sums_of_products(x.finite, y.finite, shape), some)
    return infinite.at_poles(finite, below, above)


def _matmul(a: Ints, b: Ints) -> Ints:
    """Uses the symmetry of `x.T @ x`."""
    is_matrix = a.shape[0] == 1 and a.shape[1] > 1 and not a.interval.wraps
    if is_matrix and not a.is_public and a.is_same(b.transpose((0, 2, 1))):
        return gram.gram(a.along(0, 0))
    return int_arithmetic.matmul(a, b)


def _mismatch(a: Value, b: Value) -> ValueError:
    return ValueError(f"the shapes {a.shape} and {b.shape} do not fit for this product")
