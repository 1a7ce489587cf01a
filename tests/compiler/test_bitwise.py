"""Bit operators, which `run` also takes through Boolean circuits."""

import operator

import numpy as np
import pytest
from compiler.harness import Given, assert_like_numpy, examples, givens, int_types, value_of
from hypothesis import given
from hypothesis import strategies as st

from cotally import Int, ProgramError, Real

OPERATORS = st.sampled_from([operator.and_, operator.or_, operator.xor])


@examples(60)
@given(OPERATORS, givens(int_types(40), (3,)), givens(int_types(40), st.sampled_from([(), (2, 1)])))
def test_two_secrets(operation, x, y):
    assert_like_numpy(lambda a, b: operation(a, ~b), x, y)


@examples(60)
@given(
    OPERATORS, givens(int_types(), (3,)), st.lists(st.integers(-300, 300), min_size=3, max_size=3)
)
def test_a_secret_and_public_masks(operation, x, masks):
    assert_like_numpy(lambda a: operation(a, masks[0]) + operation(np.array(masks), a), x)


@examples(40)
@given(givens(int_types(), (3,)), givens(st.sampled_from([Int(0, 1), Int(2, 5), Int(0, 30)]), (3,)))
def test_shifts_by_a_secret(x, count):
    assert_like_numpy(lambda a, n: np.stack([a << n, a >> n, 1 << n]), x, count)


def test_a_chain_of_bit_operations_on_wide_integers():
    def mix(x):
        x = (x ^ x << 13) & 2**100 - 1
        return (x ^ x >> 7) | 5

    assert value_of(mix, Given(Int(0, 2**100 - 1), 3**60)) == mix(3**60)


@pytest.mark.parametrize(
    ("expression", "type", "message"),
    [
        (lambda x: x & 1, Real(0, 5, 1), "& needs integers or booleans"),
        (lambda x: 1 << x, Int(-1, 5), "count of << can be negative"),
        (lambda x: 1 << x, Int(0, 999), "shifts by up to 999 bits"),
    ],
)
def test_refusals(expression, type, message):
    with pytest.raises(ProgramError, match=message):
        value_of(expression, Given(type, 1))
