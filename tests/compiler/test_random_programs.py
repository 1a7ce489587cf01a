"""Random NumPy programs give what the plain function gives, or end with an error for their size.

Set NUMPY_PROGRAMS to try more of them.
"""

import os
import re

import numpy as np
import pytest
from compiler.harness import array, build
from compiler.random_programs import SHAPE, RandomProgram, distance

from cotally import _engine
from cotally.errors import Error
from cotally.integers import pack

PROGRAMS, BATCH = int(os.environ.get("NUMPY_PROGRAMS", "100")), 20
OUT_OF_REACH = re.compile("256-bit field|too small for its digits")


def outputs_of(program):
    compiled = build(program, **{k: array(x.type, *SHAPE) for k, x in program.inputs.items()})
    inputs = [pack(program.inputs[name].units) for name, _ in compiled.inputs]
    try:
        return compiled.decode(compiled.code.simulate(inputs))
    except _engine.RequirementFailed as failed:
        raise compiled.failure(*failed.args) from None


def is_answered(seed):
    with np.errstate(invalid="ignore"):
        program = RandomProgram(seed)
    try:
        outputs = outputs_of(program)
    except Error as error:
        if OUT_OF_REACH.search(str(error)):
            return False
        pytest.fail(f"seed {seed}: {error}\n{program}")
    for name, got in outputs.items():
        want = program.answers[name]
        story = f"seed {seed}: {name} is {got.tolist()}, not {want.tolist()}\n{program}"
        assert got.dtype == want.dtype, story
        assert (distance(got, want) <= program.tolerances[name]).all(), story
    return True


@pytest.mark.parametrize("first", range(0, PROGRAMS, BATCH))
def test_like_numpy(first):
    assert sum(map(is_answered, range(first, first + BATCH))) >= BATCH * 3 / 4
