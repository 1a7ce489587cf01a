"""`np.linalg.eigh` and `eigvalsh`."""

from unittest import mock

import numpy as np
import pytest
from compiler.harness import Given, array, build, value_of

from cotally.errors import ProgramError
from cotally.integers import pack
from cotally.lower.linalg import eigen
from cotally.types import Int


def decomposed(matrices, bound, **options):
    def function(a):
        found = np.linalg.eigh(a)
        return {"w": found.eigenvalues, "v": found.eigenvectors}

    compiled = build(function, a=array(Int(-bound, bound), *matrices.shape), **options)
    outputs = compiled.decode(compiled.code.simulate([pack(matrices)]))
    return outputs["w"], outputs["v"]


def hard_matrices(order, bound):
    """Spectra that are plain, repeated, clustered and graded, and the ends of the range."""
    rng = np.random.default_rng(order)
    spectra = [
        rng.uniform(-1, 1, order),
        rng.integers(0, 2, order),
        rng.integers(1, 3, order) / 3 + 10 ** rng.uniform(-10, -2, order),
        10 ** rng.uniform(-12, 0, order),
        rng.uniform(-1, 1, order) * 20 / bound,
    ]
    bases = np.linalg.qr(rng.normal(size=(len(spectra), order, order)))[0]
    turned = np.rint(bases * np.array(spectra)[:, None] @ bases.mT * bound)
    ones = np.ones((order, order))
    special = [ones * 0, ones * bound, ones * -bound, np.diag(np.arange(order)[::-1])]
    found = np.concatenate([turned, special]).astype(np.int64)
    return np.tril(found) + np.tril(found, -1).mT


@pytest.mark.parametrize(("order", "precision"), [(1, 6), (2, 11), (3, 0), (5, 6)])
def test_the_stated_accuracy_and_signs(order, precision):
    a = hard_matrices(order, 10**12)
    w, v = decomposed(a, 10**12, precision=precision)
    want, tolerance = np.linalg.eigvalsh(a), 10.0 ** -(precision + 2)
    size = abs(want).max(1)[:, None]
    assert (abs(w - want) <= tolerance * size).all()
    assert (np.linalg.norm(a @ v - v * w[:, None], axis=1) <= tolerance * size).all()
    assert abs(v.mT @ v - np.eye(order)).max() <= tolerance
    first = (abs(v) >= 0.999 * abs(v).max(1, keepdims=True)).argmax(1)
    assert (np.take_along_axis(v, first[:, None], 1) > 0).all()


def test_components_of_equal_size():
    w, v = decomposed(np.array([[2, 1], [1, 2]]), 9)
    assert w.tolist() == [1, 3]
    np.testing.assert_allclose(v, np.array([[1, 1], [-1, 1]]) / 2**0.5, atol=1e-8)


@pytest.mark.parametrize("triangle", ["L", "U"])
def test_only_one_triangle_is_read(triangle):
    a = Given(Int(0, 9), [[[1, 9], [2, 5]], [[1, 2], [9, 5]]])
    got = value_of(lambda a: np.linalg.eigvalsh(np.where(a == 9, np.nan, a / 7), triangle), a)
    assert np.isnan(got[int(triangle == "L")]).all()
    want = np.linalg.eigvalsh(np.array([[1, 2], [2, 5]]) / 7)
    np.testing.assert_allclose(got[int(triangle == "U")], want, atol=1e-8)


def test_too_few_sweeps_give_no_number():
    plan = eigen._plan
    with mock.patch.object(eigen, "_plan", lambda order: plan(order)._replace(steps=3)):
        w, v = decomposed(hard_matrices(4, 1000)[0], 1000)
    assert np.isnan([*w, *v.flat]).all()


def test_shapes_and_limits():
    assert value_of(np.linalg.eigvalsh, Given(Int(0, 9), np.zeros((0, 3, 3), int))).shape == (0, 3)
    with pytest.raises(ProgramError, match="up to 32 rows"):
        decomposed(np.zeros((33, 33), int), 9)
    with pytest.raises(ProgramError, match="square"):
        decomposed(np.zeros((2, 3), int), 9)
