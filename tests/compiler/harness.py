"""Compiles a function, runs it on the clear back end, and draws inputs for it."""

import json
import math
from dataclasses import replace
from fractions import Fraction
from unittest import mock

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from cotally import _engine
from cotally.frontend.python import declare_function
from cotally.integers import pack, unpack
from cotally.lower.built_in import BuiltIn
from cotally.lower.compiler import compile_program
from cotally.types import Element, Input, Int, Real, coding_of

PARTIES = ("alice", "bob")
# All comparisons in bits, and the mixture that a slow link gets.
OTHER_WORLDS = (_engine.Options(nonlinear="tinyot"), _engine.Options(network=(5e7, 0.1)))


def examples(count):
    return settings(
        max_examples=count,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


class Given:
    """An input's type with its data, in units of the last decimal."""

    def __init__(self, type, units):
        self.type, self.units = type, np.array(units, object)

    @property
    def exact(self):
        if not isinstance(self.type, Real):
            return self.units
        return np.asarray(self.units * Fraction(1, 10**self.type.decimals), object)

    @property
    def plain(self):
        return self.exact.astype(float if isinstance(self.type, Real) else np.int64)

    def __repr__(self):
        return f"Given({self.type}, {self.units.tolist()}) of shape {self.units.shape}"


def build(function, *, precision=6, field=None, security=40, rows=None, world="field", **inputs):
    """Each input is an `Input`, or a type that stands for one scalar of Alice's."""
    declared = {k: x if isinstance(x, Input) else Input("alice", x) for k, x in inputs.items()}
    program = declare_function(function, declared, PARTIES, precision, field)
    if getattr(function, "is_lowered", False):
        program = replace(program, body=BuiltIn(function))
    return compile_program(program, security=security, rows=rows or {}, nonlinear=world)


def lowered(function, like=None):
    """Marks a function that takes the lowered values themselves, in place of handles."""
    function.is_lowered = like is None or getattr(like, "is_lowered", False)
    return function


def array(type, *shape):
    return Input("alice", type, shape)


def listing_of(function, **arguments):
    with mock.patch.object(_engine, "Code", wraps=_engine.Code) as code:
        build(function, **arguments)
    text, blobs = code.call_args.args
    return {**json.loads(text), "blobs": blobs}


def instructions(function, *ops, **arguments):
    return [i for i in listing_of(function, **arguments)["instructions"] if i["op"] in ops]


def run(function, **arguments):
    """Simulates the function, and checks each output against the range that was promised.

    Boolean circuits must give the same as the field.
    """
    given = {name: x for name, x in arguments.items() if isinstance(x, Given)}
    declared = {name: array(x.type, *x.units.shape) for name, x in given.items()}
    compiled = build(function, **{**arguments, **declared})
    data = [pack(given[name].units) for name, _ in compiled.inputs]
    try:
        opened = compiled.code.simulate(data)
        outputs = compiled.decode(opened)
        for options in OTHER_WORLDS if arguments.get("security") != 128 else ():
            in_bits = compiled.code.simulate(data, options)
            assert [unpack(x).tolist() for x in in_bits] == [unpack(x).tolist() for x in opened]
    except _engine.RequirementFailed as failed:
        raise compiled.failure(*failed.args) from None
    for reveal in compiled.reveals:
        assert np.shape(outputs[reveal.name]) == reveal.shape
        if reveal.kind != "element":
            convert = float if reveal.kind == "real" else int
            for value in np.ravel(np.asarray(outputs[reveal.name], object)):
                is_inside = convert(reveal.low) <= value <= convert(reveal.high)
                assert is_inside or value != value or value in reveal.infinities
    return outputs


def value_of(expression, *given, **options):
    names = [f"x{at}" for at in range(len(given))]

    def function(**secrets):
        return {"result": expression(*secrets.values())}

    return run(lowered(function, expression), **dict(zip(names, given, strict=True)), **options)[
        "result"
    ]


def assert_like_numpy(expression, *given):
    """The same shape, kind and numbers as NumPy gives on plain arrays."""
    want = np.asarray(expression(*(x.plain for x in given)))
    got = np.asarray(value_of(expression, *given))
    assert (got.shape, got.dtype.kind) == (want.shape, want.dtype.kind)
    if want.dtype.kind == "f":
        np.testing.assert_allclose(got, want, rtol=1e-6, atol=1e-6)
    else:
        assert got.tolist() == want.tolist()


@st.composite
def int_types(draw, bits=10):
    """Ranges that are narrow, that end at a power of two or beside one, or that are anything."""
    edge = st.builds(
        lambda sign, power, nudge: sign * 2**power + nudge,
        st.sampled_from([-1, 1]),
        st.integers(0, bits),
        st.integers(-1, 1),
    )
    end = st.integers(-2, 2) | edge | st.integers(-(2**bits), 2**bits)
    first = draw(end)
    return Int(*sorted([first, draw(end | st.integers(first, first + 2))]))


@st.composite
def real_types(draw, bits=14, decimals=3):
    units, places = draw(int_types(bits)), draw(st.integers(0, decimals))
    return Real(Fraction(units.lo, 10**places), Fraction(units.hi, 10**places), places)


@st.composite
def givens(draw, types, shape=()):
    type = draw(types)
    shape = draw(shape) if isinstance(shape, st.SearchStrategy) else shape
    if isinstance(type, Element):
        low, high = 0, _engine.modulus(128) - 1
    else:
        low, high = coding_of(type).low, coding_of(type).high
    ends = [low, high, min(low + 1, high), max(high - 1, low), min(max(0, low), high)]
    unit, size = st.sampled_from(ends) | st.integers(low, high), math.prod(shape)
    units = draw(st.lists(unit, min_size=size, max_size=size))
    return Given(type, np.array(units, object).reshape(shape))
