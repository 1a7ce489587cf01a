"""Ranges, the choice of field, and `check_range`."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from compiler.harness import (
    Given,
    array,
    build,
    examples,
    givens,
    int_types,
    listing_of,
    real_types,
    run,
    value_of,
)
from hypothesis import given
from hypothesis import strategies as st

from cotally import _engine, check_range
from cotally.errors import InputError, ProgramError
from cotally.study.locations import Location
from cotally.types import Element, Int, Real


def line_in(function, offset):
    return f"{__file__}:{function.__code__.co_firstlineno + offset}"


def identity(x):
    return {"y": x}


def negative(x):
    return {"y": x < 0}


@pytest.mark.parametrize(
    ("expression", "low", "high"),
    [
        (abs, 0, 10),
        (lambda x: x * x, 0, 100),
        (lambda x: x @ x, 0, 300),
        (lambda x: x**3, -27, 1000),
        (lambda x: x - x, 0, 0),
        (lambda x: x @ [1, -1, 2], -19, 33),
        (lambda x: np.clip(x, 0, 5), 0, 5),
        (lambda x: np.minimum(x, x[::-1] - 4), -7, 6),
        (lambda x: np.where(x > 0, x, 20), -3, 20),
        (lambda x: x // 3, -1, 3),
        (lambda x: x % -4, -3, 0),
        (lambda x: x.max(), -3, 10),
        (lambda x: x.argmax(), 0, 2),
        (lambda x: x.mean() / 3, -1, Fraction(10, 3)),
        (lambda x: check_range(x, 0.5, np.inf), 1, 10),
    ],
)
def test_ranges_are_tight(expression, low, high):
    (reveal,) = build(lambda x: {"y": expression(x)}, x=array(Int(-3, 10), 3)).reveals
    assert (reveal.low, reveal.high) == (low, high)


@pytest.mark.parametrize(("field", "larger"), [(64, 128), (128, 256)])
def test_the_smallest_field_that_holds_every_value(field, larger):
    half = _engine.modulus(field) // 2
    assert build(identity, x=Int(-half, half)).field_bits == field
    assert run(identity, x=Given(Int(-half, half), [-half, half]))["y"].tolist() == [-half, half]
    assert build(identity, x=Int(-half - 1, 0)).field_bits == larger
    with pytest.raises(ProgramError, match=r"the input 'x'.*field=256"):
        build(identity, x=Int(0, half + 1), field=field)


def test_many_masked_openings_need_room_unless_the_field_is_given():
    widest = _engine.widest_masked(64, 40, 2)
    kind = Int(-(2 ** (widest - 3)), 5)
    assert build(negative, x=array(kind, 8)).field_bits == 64
    assert build(negative, x=array(kind, 9)).field_bits == 128
    assert build(negative, x=array(kind, 9), field=64).field_bits == 64
    widest = _engine.widest_masked(256, 40, 2)
    assert build(negative, x=array(Int(-(2**widest), 5), 9)).field_bits == 256
    with pytest.raises(ProgramError, match=f"at most {widest} bits"):
        build(negative, x=Int(-(2**widest) - 1, 5))


def test_security_and_elements_set_a_floor():
    for security, integers in [(40, 64), (64, 128), (128, 256)]:
        assert build(identity, x=Int(0, 1), security=security).field_bits == integers
    assert build(identity, x=Element(), security=64).field_bits == 128
    with pytest.raises(ProgramError, match=r"change the prime.*field=256"):
        build(identity, x=Element(), security=128)
    assert build(identity, x=Element(), security=128, field=256).field_bits == 256
    assert value_of(lambda e: -e, Given(Element(), 1), field=64) == _engine.modulus(64) - 1
    with pytest.raises(ProgramError, match="security 64"):
        build(identity, x=Int(0, 1), security=64, field=64)


def test_overflow_names_the_line_where_the_range_first_grew_too_far():
    def program(x):
        unused = x**8
        cube = x**3
        sixth = cube * cube
        return {"y": sixth + 1, "shape": unused.ndim}

    with pytest.raises(ProgramError, match=r"0 to 2.35e\+108.*np.clip.*check_range") as caught:
        build(program, x=Int(0, 2**60))
    assert str(caught.value).startswith(line_in(program, 3))


def test_a_comparison_that_is_too_wide_names_both_lines():
    def program(x):
        wide = x**4
        return {"y": wide - 7 > x}

    with pytest.raises(ProgramError, match=f"comparison at {line_in(program, 2)}") as caught:
        build(program, x=Int(0, 2**60))
    assert str(caught.value).startswith(line_in(program, 1))


BOUNDS = st.lists(st.integers(-300, 300).map(lambda n: n / 4), min_size=2, max_size=2).map(sorted)


@examples(200)
@given(givens(int_types(6) | real_types(10), st.sampled_from([(), (0,), (2,), (3,)])), BOUNDS)
def test_check_range_holds_exactly_when_it_should(x, bounds):
    def program(x):
        return check_range(x, *bounds)

    if np.all((bounds[0] <= x.exact) & (x.exact <= bounds[1])):
        assert np.array_equal(value_of(program, x), program(x.plain))
        return
    with pytest.raises(InputError, match=line_in(program, 1)):
        value_of(program, x)
    with pytest.raises(InputError):
        program(x.plain)


def test_an_unused_check_still_runs_and_is_listed():
    def program(x):
        check_range(x, [0, 5], [4, 9])
        return {"y": 1}

    assert run(program, x=Given(Int(0, 9), [4, 5])) == {"y": 1}
    with pytest.raises(InputError, match=line_in(program, 1)):
        run(program, x=Given(Int(0, 9), [5, 5]))
    checks = build(program, x=array(Int(0, 9), 2)).checks
    assert checks == [Location(__file__, program.__code__.co_firstlineno + 1)]


def test_work_on_a_checked_value_waits_for_the_check():
    listing = listing_of(lambda x: {"y": check_range(x, -4, 3) < 0}, x=Int(-(2**30), 2**30))
    comparison = listing["instructions"][listing["outputs"][0]["value"]]
    assert (comparison["op"], comparison["bits"]) == ("less_than_zero", 2)
    assert listing["instructions"][comparison["a"]]["op"] == "require"


def test_a_check_does_not_narrow_the_unchecked_value():
    def program(x):
        return {"checked": check_range(x, 0, 1), "unchecked": x}

    assert [reveal.high for reveal in build(program, x=Real(0, 9, 1)).reveals] == [1, 9]


def test_check_range_on_plain_values():
    assert check_range(Decimal("0.1"), 0.1, 0.1) == Decimal("0.1")
    assert check_range([-1, 2**63 + 1], -1, np.inf) == [-1, 2**63 + 1]
    for outside in (np.nan, [-1, 2**63 + 1]):
        with pytest.raises(InputError):
            check_range(outside, -1, 2**63)
