"""Looks at what a program was compiled to, and lets an owner lie."""

from collections import Counter
from contextlib import contextmanager
from unittest import mock

import numpy as np

import cotally as mpc
from cotally.lower import compiler
from cotally.lower.core import int_arithmetic
from cotally.lower.core.ints import public
from cotally.lower.owners import claims


def listed(action):
    """The instructions of the last listing that the action compiles."""
    with mock.patch.object(compiler, "Listing", wraps=compiler.Listing) as listing:
        action()
    return listing.call_args.args[0]


def instructions(action):
    return Counter(node.op for node in listed(action))


def lying(lies):
    """Adds to the hints with these numbers. The owner then goes on as if they were true.

    A lie is a list of errors for the first elements, or a function from the hint to another.
    """
    honest, made = claims.hint, []

    def hint(x):
        lie = lies.get(len(made))
        made.append(x)
        if isinstance(lie, list):
            errors = np.array([*lie, *[0] * (x.size - len(lie))], object)
            x = int_arithmetic.add(x, public(errors.reshape(x.shape)))
        elif lie:
            x = lie(x)
        return honest(x)

    return mock.patch.object(claims, "hint", hint), made


@contextmanager
def without_claim(number):
    """Gives a list of the claims that are made. That with this number is left out."""
    made = []

    def counting(claim):
        def make(*arguments):
            made.append(claim)
            return arguments[0].secret_node() if len(made) - 1 == number else claim(*arguments)

        return make

    with (
        mock.patch.multiple(
            claims, ranged=counting(claims.ranged), products=counting(claims.products)
        ),
        # The clear back end would also notice a result beyond its range, as no real run can.
        mock.patch.object(compiler, "bit_width", return_value=None),
    ):
        yield made


def passes(action, lies, left_out=None):
    with lying(lies)[0], without_claim(left_out):
        try:
            action()
        except mpc.ProgramError as error:
            if "left the range" not in str(error):
                raise
            return False
    return True


def assert_each_claim_is_needed(action, all_lies):
    with without_claim(None) as made:
        action()
    assert made
    assert not [lies for lies in all_lies if passes(action, lies)]
    for number in range(len(made)):
        assert any(passes(action, lies, number) for lies in all_lies), number
