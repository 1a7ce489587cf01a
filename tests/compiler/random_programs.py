"""Draws NumPy programs, with inputs full of zeros, ties and missing values.

Every step's answer is NumPy's own. A step is drawn again only if that answer is an accident of
rounding: of NumPy's floats, or of a root or logarithm before it that `precision` lets be rounded.
"""

import math
import random
import warnings
from fractions import Fraction

import numpy as np
from compiler.harness import Given

from cotally.types import Int, Real

SHAPE = (2, 3)
TYPES = [Int(0, 6), Int(-4, 4), Int(1, 9), Int(0, 5000), Real(0, 3, 1), Real(-30, 30, 2)]
NUMBERS = ["0", "1", "2", "3", "-1", "0.5", "0.1", "(1/3)", "(2/3)", "-1.5", "1e4"]
SPECIAL = ["np.inf", "-np.inf", "np.nan", "np.array([0, 1/3, np.inf])", "np.array([3, 0, -7])"]

# X and Y are earlier arrays, Z is one or a plain number, and A is an axis.
EXACT = """
X / Y; X / Y; X / Y; X / Z; Z / X; X + Z; X - Z; Z - X; X * Z; X * Y; -X; abs(X); np.sign(X)
X / (X + Y); X / X.sum(A, keepdims=True); X ** 2; np.square(X); X ** 0; np.reciprocal(X * 1.0)
X < Z; X <= Z; X > Z; X >= Z; X == Z; X != Z; np.isin(X, [0, 1/3, np.inf]); X.astype(bool)
np.floor(X); np.ceil(X); np.trunc(X); np.rint(X); np.round(X, 1); X // Z; Z // X; X % Z; Z % X
np.where(X > Z, X, Y); np.where(X, Y, Z); np.select([X < 0, Y > 1], [Y, X], 2); np.logical_or(X, Y)
np.minimum(X, Z); np.maximum(X, Z); np.fmin(X, Z); np.fmax(X, Y); np.clip(X, -1, 2/3)
np.isnan(X); np.isinf(X); np.isfinite(X); np.isposinf(X); np.isneginf(X)
np.nan_to_num(X, posinf=9, neginf=-9); np.nan_to_num(X, nan=2, posinf=0, neginf=0).astype(int)
X.sum(A, keepdims=True); X.mean(A, keepdims=True); X.prod(0); X.cumsum(A); X.cumprod(0)
X.min(A, keepdims=True); X.max(A, keepdims=True); np.ptp(X, 0); X - X.max(A, keepdims=True)
X.argmin(A, keepdims=True); X.argmax(A, keepdims=True); X.any(0); X.all(0); np.count_nonzero(X, 0)
X.sum(0, where=Y > 0); X.mean(0, where=Y > 0); (X * 1.0).max(0, where=Y > 0, initial=-np.inf)
np.nansum(X, 0); np.nanmean(X, A, keepdims=True); np.nanmin(X, 0); np.nanmax(X, A, keepdims=True)
np.nanprod(X, 0); np.nancumsum(X, A); np.maximum.accumulate(X, A); np.diff(X, axis=0)
np.sort(X, A); np.argsort(X, A, kind="stable"); np.lexsort([X, Y]); np.median(X, A, keepdims=True)
np.nanmedian(X, 0); np.quantile(X, 0.25, A, keepdims=True); np.nanquantile(X, 2/3, 1, keepdims=True)
np.quantile(X, 0.5, 1, method="higher", keepdims=True); np.digitize(X, [0, 1/3, 2])
np.histogram(X, [-np.inf, 0, 1/3, 2])[0]; np.histogram(X, [0, 0.5, 1, np.inf])[0]
np.histogram(X, np.arange(-3, 10) / 3)[0].reshape(2, 3, 2) @ [1, 10]
X[::-1]; X[:, [2, 0, 0]]; X[0, 1]; np.roll(X, 1); np.triu(X); np.stack([X[0], Y[1]])
np.take_along_axis(X, np.argsort(Y, kind="stable"), 1); written(X, Y); X @ Y.T @ X; X[0] @ Y[1]
np.average(X, 0, [1, 2]); np.average(X, 0, abs(Y) + 1); np.linalg.norm(X, 1, 0)
"""
# These are rounded unless the result is whole,
ROUNDED = "np.sqrt(X); np.log(X); np.log10(X); np.log1p(X); np.exp(np.minimum(X, 3)); X ** 0.5"
# and these may be in any case.
INEXACT = """
np.tanh(X); 1 / (1 + np.exp(-X)); np.logaddexp(X, Y); np.hypot(X, Y); X ** -1.0; X ** -2.0
np.clip(X, -4, 4) ** (Y * 1.0).clip(-2, 2); X.var(A, keepdims=True); X.std(0); np.nanstd(X, 0)
np.linalg.norm(X, axis=0); (X - X.mean(0)) / X.std(0); np.cov(X[0], Y[0])[0, 1]
"""
# The same with no rounding between their own steps.
TWINS = {
    "X // Z": "np.where(np.isfinite(X * Z), np.floor(tidy(X / Z)), X // Z)",
    "Z // X": "np.where(np.isfinite(X * Z), np.floor(tidy(Z / X)), Z // X)",
    "X % Z": "np.where(np.isfinite(X * Z), X - Z * np.floor(tidy(X / Z)), X % Z)",
    "Z % X": "np.where(np.isfinite(X * Z), Z - X * np.floor(tidy(Z / X)), Z % X)",
    "np.round(X, 1)": "np.rint(tidy(X * 10)) / 10",
    "X / (X + Y)": "X / tidy(X + Y)",
    "X / X.sum(A, keepdims=True)": "X / tidy(X.sum(A, keepdims=True))",
    "(X - X.mean(0)) / X.std(0)": "tidy(X - X.mean(0)) / tidy(X.std(0))",
}
STEPS = [
    (step.strip(), kind)
    for kind in (EXACT, ROUNDED, INEXACT)
    for step in kind.replace("\n", ";").split(";")
    if step.strip()
]
PRECISION = 1e-6
DISTURBED_RUNS = 8


def written(x, y):
    x = x * 1.0
    x[0, 1:] = y[1, :2]
    return x


@np.vectorize(otypes=[float])
def tidy(x):
    """The float of the simple fraction that `x` would be without rounding errors."""
    if not np.isfinite(x):
        return x
    simple = Fraction(float(x)).limit_denominator(10**5)
    return (
        math.copysign(simple, x)
        if abs(simple - Fraction(float(x))) < 1e-12 * max(abs(x), 10)
        else x
    )


def evaluate(expression, arrays):
    with warnings.catch_warnings(action="ignore"):
        result = eval(expression, {"np": np, "written": written, "tidy": tidy}, arrays)
    # Booleans and scalars go on as arrays of numbers, so that any step can follow any other.
    return np.broadcast_to(result.astype(int) if result.dtype == bool else result, SHAPE)


def distance(a, b):
    """Infinite where they are not the same kind of number."""
    with np.errstate(invalid="ignore"):
        same = (a == b) | (np.isnan(a) & np.isnan(b))
        return np.where(same, 0, np.nan_to_num(abs(a - b), nan=np.inf, posinf=np.inf))


class RandomProgram:
    def __init__(self, seed, length=6):
        self.random, self.noise = random.Random(seed), np.random.default_rng(seed)
        self.inputs = {name: self._input() for name in "abc"}
        self.inputs["gaps"] = Given(
            Int(0, 1), (self.noise.random(SHAPE) < 0.25).astype(int).tolist()
        )
        self.steps, self.tolerances = {}, {}
        self.answers = {name: x.plain for name, x in self.inputs.items()}
        self.disturbed = [dict(self.answers) for _ in range(DISTURBED_RUNS)]
        self._add("np.where(gaps, np.nan, c)")
        self._add(self.random.choice(["a / b", "a / b", "v0 / b", "a - b"]))
        while len(self.steps) < length + 2:
            self._try_step()

    def __call__(self, **arrays):
        for name, expression in self.steps.items():
            arrays[name] = evaluate(expression, arrays)
        return {name: arrays[name] for name in self.steps}

    def __str__(self):
        lines = {**self.inputs, **self.steps}
        return "\n".join(f"{name} = {line}" for name, line in lines.items())

    def _input(self):
        kind = self.random.choice(TYPES)
        unit = 10 ** getattr(kind, "decimals", 0)
        low, high = int(kind.lo * unit), int(kind.hi * unit)
        usual = [n for n in (0, 0, 1, 2, 3, 3, 6, -1, -3, unit, 3 * unit) if low <= n <= high]
        pool = [*usual, low, high, self.random.randint(low, high)]
        return Given(kind, np.reshape(self.random.choices(pool, k=np.prod(SHAPE)), SHAPE).tolist())

    def _try_step(self):
        choose = self.random.choice
        template, kind = choose(STEPS)
        names = ["a", "b", *self.steps, *list(self.steps)[-2:] * 2]
        other = choose(choose([names, names, NUMBERS, NUMBERS, SPECIAL]))
        parts = {"X": choose(names), "Y": choose(names), "Z": f"({other})", "A": choose("01")}
        letters = str.maketrans(parts)
        self._add(
            template.translate(letters), kind, TWINS.get(template, template).translate(letters)
        )

    def _add(self, expression, kind=EXACT, twin=None):
        answer = evaluate(expression, self.answers)
        tidied = {k: tidy(x) if x.dtype == float else x for k, x in self.answers.items()}
        size = np.maximum(abs(np.nan_to_num(answer, posinf=0, neginf=0)), 1)
        if (
            size.max() > 1e9
            or (distance(answer, evaluate(twin or expression, tidied)) > 1e-9 * size).any()
        ):
            return
        others = [evaluate(expression, arrays) for arrays in self.disturbed]
        if kind is not EXACT:
            rounded = (answer % 1 != 0 if kind is ROUNDED else True) * PRECISION * size
            signs = [1, -1, *self.noise.uniform(-1, 1, (DISTURBED_RUNS - 2, *SHAPE))]
            others = [x + sign * rounded for x, sign in zip(others, signs, strict=True)]
        spread = np.max([distance(answer, x) for x in others], axis=0)
        if (spread > 1e-3 * size).any():
            return
        name = f"v{len(self.steps)}"
        self.steps[name], self.answers[name] = expression, answer
        self.tolerances[name] = 4 * (spread + PRECISION * size)
        for arrays, x in zip(self.disturbed, others, strict=True):
            arrays[name] = x
