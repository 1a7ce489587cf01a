"""Typed arrays: booleans, integers, exact fractions and field elements."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, TypeAlias

from cotally.lower.core.graph import current, refuse
from cotally.lower.core.intervals import WHOLE_FIELD
from cotally.lower.core.ints import Ints, constant, fold
from cotally.lower.core.layout import Shape
from cotally.lower.floats import keys
from cotally.lower.floats.lazy import Lazy

Kind: TypeAlias = Literal["bool", "int", "real", "element"]

MAKE_FINITE = "write np.nan_to_num(x, posinf=0, neginf=0) or np.clip(x, lo, hi) first"


@dataclass(frozen=True, eq=False, slots=True)
class Infinities:
    """The numerators that stand for -inf and +inf, where a value may hold them. See `infinite`."""

    below: int | None
    above: int | None
    parts: tuple[Ints, Ints, Ints] | None = None  # Finite numerators, and the bits of each sign,
    of: Ints | None = None  # for just these numerators.


@dataclass(frozen=True, eq=False, slots=True)
class Ratio:
    """The exact numbers `scale * top / bottom`, of which a value's numerators are the rounded form.

    `bottom` is never negative, and is 0 only at elements that are missing or infinite. Wherever it
    is not 0, the ratio is from `low` to `high`. See `ratios`.
    """

    top: Ints
    bottom: Ints
    scale: Fraction  # Positive.
    low: Fraction
    high: Fraction
    error: Fraction = Fraction(0)  # About how far the rounded form may be out.
    divisions: int = 0  # How many the rounded form takes, to weigh against dividing this out.
    widest_division: int = 0
    is_exact: bool = True  # Unless it is made of numbers that were rounded, such as roots.
    of_count: bool = False  # Whether a divisor behind it is a secret number of rows.
    is_rate: bool = False  # Whether small results need their digits, as those of `/` do.
    of: Ints | None = None  # The numerators that it belongs to.

    @property
    def largest(self) -> Fraction:
        return max(-self.low, self.high)

    def moved(self, move: Callable[[Ints], Ints]) -> Ratio:
        return replace(self, top=move(self.top), bottom=move(self.bottom))


@dataclass(eq=False, slots=True)
class ZeroSigns:
    """Which of a value's zeros are -0.0, worked out only when it is asked for. See `zeros`."""

    find: Callable[[], Ints]
    needs: list[ZeroSigns]  # Those that `find` asks for.
    of: Ints  # The numerators that it belongs to.
    _bits: Ints | None = None

    def bits(self) -> Ints:
        """They mean nothing where the value is not 0."""
        pending = [self]
        while pending:  # A program's loop makes too long a chain for recursion.
            if unknown := [x for x in pending[-1].needs if x._bits is None]:
                pending += unknown
            elif (last := pending.pop())._bits is None:
                last._bits = last.find().broadcast(last.of.shape)
        assert self._bits is not None
        return self._bits


@dataclass(frozen=True, eq=False, slots=True)
class Digits:
    """How many digits a rounded value keeps, and its floats if it may need them. See `digits`.

    An element is within 10**-precision of its size, or of `floor` if that is more, plus `error`.
    """

    floor: Fraction  # Unless it `is_absolute`, no element but 0 is nearer to 0 than this.
    error: Fraction = Fraction(0)
    is_absolute: bool = False  # Whether terms may have cancelled, as they would in floats too.
    is_relative: bool = False  # Whether its large elements have no more digits than floats do.
    is_anchored: bool = False  # Whether it is small beside an exact term that may be 0.
    is_float: bool = False  # Whether all work on it is done in floating point.
    floats: Lazy | None = None  # Of the finite elements.
    packing: Packing | None = None
    of: Ints | None = None  # The numerators that it belongs to.

    @property
    def is_lost(self) -> bool:
        return bool(self.error) and not self.is_anchored

    def moved(self, move: Callable[[Ints], Ints]) -> Digits:
        if self.floats is None:
            return self
        return replace(self, floats=Lazy(lambda x: keys.moved(x, move), [self.floats]))


@dataclass(frozen=True, eq=False, slots=True)
class Packing:
    """Says that an output's numerators are the keys of floats. See `keys.packed`."""

    bits: int
    lowest: int  # The exponent of the least key but 0.
    low: Fraction  # The range of the floats.
    high: Fraction
    large: Value | None = None  # What the numerators stand for that are beyond the `offset`,
    offset: int = 0  # once that is taken off their size.


@dataclass(frozen=True, eq=False, slots=True)
class Value:
    """The numbers `ints / denominator`. Only reals have a denominator other than 1.

    `missing` is 1 at each missing element, or None if there can be none. The number beneath a
    missing element is inside the interval of `ints`, but means nothing. Other `ints` put in place
    of these keep the meaning of the infinities, and lose the ratio, the signs of zeros and the
    floats. So whatever reads only `ints` works in fixed point, or is refused if that is too wide.
    """

    ints: Ints
    kind: Kind
    denominator: int = 1
    missing: Ints | None = None
    infinities: Infinities | None = None
    ratio: Ratio | None = None
    zero_signs: ZeroSigns | None = None
    digits: Digits | None = None

    def __post_init__(self) -> None:
        if self.missing is not None:
            gaps = self.missing.broadcast(self.shape)
            object.__setattr__(self, "missing", None if gaps.constant == 0 else gaps)
            if gaps.constant == 1:
                object.__setattr__(self, "ints", constant(self.ints.interval.low, self.shape))
                object.__setattr__(self, "infinities", None)
        if self.ratio and self.ratio.of is not self.ints:
            object.__setattr__(self, "ratio", None)
        if self.zero_signs and self.zero_signs.of is not self.ints:
            object.__setattr__(self, "zero_signs", None)
        if self.digits and self.digits.of is not self.ints:
            object.__setattr__(self, "digits", None)
        if ends := self.infinities:
            bounds = self.ints.interval
            below, above = (
                code if code is not None and bounds.low <= code <= bounds.high else None
                for code in (ends.below, ends.above)
            )
            ends = Infinities(below, above, ends.parts if ends.of is self.ints else None, self.ints)
            object.__setattr__(self, "infinities", None if below is above is None else ends)

    @property
    def gaps(self) -> Ints:
        """`missing`, with zeros for None."""
        return constant(0, self.shape) if self.missing is None else self.missing

    @property
    def beneath(self) -> Value:
        """The numbers alone, as they are rounded. The caller answers for the missing ones."""
        return self if self.missing is None else replace(self, missing=None, ratio=None)

    @property
    def shape(self) -> Shape:
        return self.ints.shape

    @property
    def ndim(self) -> int:
        return len(self.ints.shape)

    @property
    def size(self) -> int:
        return self.ints.size

    @property
    def is_public(self) -> bool:
        return self.ints.is_public and (self.missing is None or self.missing.is_public)

    @property
    def low(self) -> Fraction:
        return Fraction(self.ints.interval.low, self.denominator)

    @property
    def high(self) -> Fraction:
        return Fraction(self.ints.interval.high, self.denominator)

    @property
    def whole_bits(self) -> int:
        """The least n >= 0 such that no element's magnitude is above 2**n."""
        return (max(self.ints.interval.magnitude - 1, 0) // self.denominator).bit_length()

    def having(self, ints: Ints) -> Value:
        """Other numerators of the same kind and scale. It will not lose a mask: see `moved`."""
        if self.missing is not None:
            raise refuse("missing values are not supported here; write np.nan_to_num(x) first")
        if self.infinities:
            raise refuse(f"values that may be infinite are not supported here; {MAKE_FINITE}")
        return Value(ints, self.kind, self.denominator)

    def exactly(self, ratio: Ratio | None) -> Value:
        """The same numerators, known to be the rounded form of this ratio."""
        if ratio is None or self.size == 0:
            return replace(self, ratio=None, digits=None) if self.ratio else self
        ratio = ratio.moved(lambda ints: ints.broadcast(self.shape))
        divisions = min(ratio.divisions, self.size)
        return replace(self, ratio=replace(ratio, divisions=divisions, of=self.ints))

    def known(self, digits: Digits | None) -> Value:
        """The same numerators, with this account of their digits."""
        if digits is None or self.size == 0:
            return replace(self, digits=None) if self.digits else self
        return replace(self, digits=replace(digits, of=self.ints))

    def moved(self, move: Callable[[Ints], Ints]) -> Value:
        """Rearranges the numbers and all that goes with them. What nothing reads costs nothing."""
        ints, ends = move(self.ints), self.infinities
        if ends and ends.parts:
            finite, below, above = map(move, ends.parts)
            ends = replace(ends, parts=(finite, below, above), of=ints)
        gaps = None if self.missing is None else move(self.missing)
        old = self.zero_signs
        signs = ZeroSigns(lambda: move(old.bits()), [old], ints) if old else None
        result = Value(ints, self.kind, self.denominator, gaps, ends, zero_signs=signs)
        result = result.exactly(self.ratio.moved(move)) if self.ratio else result
        return result.known(self.digits.moved(move)) if self.digits else result

    def broadcast(self, shape: Shape) -> Value:
        return self if shape == self.shape else self.moved(lambda ints: ints.broadcast(shape))


def number(x: int | Fraction, kind: Kind = "int", shape: Shape = ()) -> Value:
    return Value(constant(x.numerator, shape), kind, x.denominator)


def common_kind(*values: Value, at_least: Kind = "bool") -> Kind:
    kinds = {at_least, *(value.kind for value in values)}
    if {"element", "real"} <= kinds:
        raise refuse("field elements mix with integers only; they have no fractions")
    order: tuple[Kind, ...] = ("element", "real", "int", "bool")
    return next(kind for kind in order if kind in kinds)


def promote(x: Value, kind: Kind) -> Value:
    """`x` as an operand of work of this kind, which is not below its own."""
    if kind != "element":
        return x if kind == x.kind else replace(x, kind=kind)
    if x.missing is not None:
        raise refuse("a field element cannot be missing; write np.nan_to_num(x) first")
    if not x.is_public:
        return Value(Ints(x.ints.source, x.ints.layout, WHOLE_FIELD), kind)
    modulus = current().settings.modulus
    half = modulus // 2
    if x.ints.interval.magnitude <= half:
        return Value(x.ints, kind)
    return Value(fold(lambda values: (values + half) % modulus - half, x.ints), kind)


def require_ordered(*values: Value) -> None:
    if any(value.kind == "element" for value in values):
        raise refuse(
            "field elements have no order or size, only +, -, *, @, **, == and !=; "
            "declare the input as mpc.Int(lo, hi)"
        )
