"""The steps that give each output, in words.

The words come from the operations. Text from the program, such as a label, is only ever quoted.
"""

import datetime
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from cotally.analysis import phrases
from cotally.analysis.uses import Function, Secret, Use, contents_of, use_of
from cotally.study import literals
from cotally.study.forms import Event, Form, Trace
from cotally.study.locations import Location
from cotally.study.steps import RETURN, Reference, operands_of, references
from cotally.text import legible

_LONGEST_TEXT = 60
_MOST_ITEMS = 12


class Sentence(NamedTuple):
    number: int
    words: str
    location: Location | None


class Explanation(NamedTuple):
    steps: list[Sentence]  # Numbered across all outputs.
    outputs: dict[str, tuple[str, list[int]]]  # What each is, and the steps behind it.


class _Public(NamedTuple):
    reference: Reference


def explain(trace: Trace) -> Explanation:
    if not trace.events:
        return Explanation([], {})
    *events, last = trace.events
    needs = _needs(trace.events)
    roots = {name: needs.behind(x) for name, x in contents_of(trace).items()}
    shown = sorted(set[int]().union(*roots.values(), needs.of_checks(events)))
    writer, numbers, sentences = _Writer(trace.inputs), {}, list[Sentence]()
    for at in shown:
        if words := writer.sentence(events[at], len(sentences) + 1):
            numbers[at] = len(sentences) + 1
            sentences.append(Sentence(numbers[at], words, events[at].location))
    (values,) = use_of(last, _Public).args
    return Explanation(
        sentences,
        {
            name: (writer.noun(values[name]), [numbers[at] for at in sorted(x) if at in numbers])
            for name, x in roots.items()
        },
    )


class _Needs:
    """Which events each event needs: those that gave its operands, or have written to them."""

    def __init__(self) -> None:
        self._givers: dict[Reference, int] = {}
        self._storage: dict[Reference, int] = {}
        self._last_write: dict[int, int] = {}
        self._direct: dict[int, set[int]] = defaultdict(set)

    def add(self, at: int, event: Event) -> None:
        forms = {k: x for k, x in event.values.items() if isinstance(x, Form)}
        self._storage |= {reference: form.storage for reference, form in forms.items()}
        self._direct[at] = self._for(references(operands_of(event.step)))
        self._givers |= dict.fromkeys(references(event.step.get("gives")), at)
        if event.writes:
            self._last_write[self._storage[next(references(event.step["args"]))]] = at

    def behind(self, used: Any) -> set[int]:
        return self._closure(self._for(used))

    def of_checks(self, events: Sequence[Event]) -> set[int]:
        """All parties learn whether a check holds, even if no output needs its value."""
        return self._closure({at for at, event in enumerate(events) if event.is_check})

    def _for(self, used: Any) -> set[int]:
        used = list(used)
        writes = (self._last_write.get(self._storage.get(each, 0)) for each in used)
        return {at for at in (*map(self._givers.get, used), *writes) if at is not None}

    def _closure(self, found: set[int]) -> set[int]:
        pending = list(found)
        while pending:
            new = self._direct[pending.pop()] - found
            found |= new
            pending += new
        return found


def _needs(events: Sequence[Event]) -> _Needs:
    needs = _Needs()
    for at, event in enumerate(events):
        if event.step["op"] != RETURN:
            needs.add(at, event)
    return needs


class _Writer:
    def __init__(self, inputs: Mapping[str, object]) -> None:
        self._nouns: dict[Reference, str] = {
            name: f"the {'input' if isinstance(form, Form) else 'parameter'} {legible(name)}"
            for name, form in inputs.items()
        }
        self._locators: dict[Reference, str] = {}

    def sentence(self, event: Event, number: int) -> str | None:
        """None for a step that only names something."""
        use, given = use_of(event, _Public), list(references(event.step.get("gives")))
        if noun := self._naming(use, event):
            self._nouns |= dict.fromkeys(given, noun)
            return None
        if "fails" in event.step:  # Its name may be any text.
            return f"A step on {self.noun(use.operands)} fails part-way, and the program goes on."
        words = phrases.sentence(use, event.step["op"], self.noun, self._locators)
        for at, reference in enumerate(given, 1):
            self._nouns[reference] = (
                f"({number})" if len(given) == 1 else f"part {at} of ({number})"
            )
        is_unsaid = event.is_check and use.name != "check_range"
        return words + " All parties learn whether this can be done." * is_unsaid

    def _naming(self, use: Use, event: Event) -> str | None:
        first = use.args[0] if use.args else None
        if use.name == "constant":
            return self.noun(first)
        if not isinstance(first, Secret) or not use.results:
            return None
        if use.name in ("loc", "iloc", "dt", "str", "cat"):
            self._locators[use.results[0].reference] = use.name
            return self.noun(first)
        is_column = use.name == "getitem" and first.form.kind in ("frame", "groups", "windows")
        if is_column and isinstance(use.args[1], str) and first.reference not in self._locators:
            is_unchanged = event.values[first.reference].version == 0  # type: ignore[attr-defined]
            column = f"the column {self.noun(use.args[1])} of {self.noun(first)}"
            return column if is_unchanged else None
        return None

    def noun(self, x: Any) -> str:
        match x:
            case Secret(reference) | _Public(reference):
                return self._nouns.get(reference, "an earlier value")
            case Function():
                return self._function(x)
            case str():
                return legible(repr(x[:_LONGEST_TEXT])) + "..." * (len(x) > _LONGEST_TEXT)
            case None | bool() | float() | Decimal() | Fraction() | np.number() | np.bool_():
                return _short(str(x))
            case int():
                return f"{x:,}" if abs(x) < 10**30 else f"a number of {x.bit_length():,} bits"
            case datetime.date() | datetime.timedelta() | np.datetime64() | np.timedelta64():
                return str(x).removesuffix(" 00:00:00")
            case slice():
                ends = (x.start, x.stop, *[x.step] * (x.step is not None))
                return ":".join("" if end is None else self.noun(end) for end in ends)
            case Mapping():
                pairs = [f"{self.noun(k)}: {self.noun(x[k])}" for k in list(x)[:_MOST_ITEMS]]
                return f"{{{_some(pairs, len(x))}}}"
            case list() | tuple() | range() | set():
                items = sorted(x, key=repr) if isinstance(x, set) else x
                return f"[{_some([*map(self.noun, items[:_MOST_ITEMS])], len(items))}]"
            case type():
                return x.__name__
        return self._other(x)

    def _function(self, function: Function) -> str:
        """One of plain values is a table, and what it gives for few of them matters most."""
        calls = [*zip(function.takes, map(self.noun, function.gives), strict=True)]
        if any(references(function.takes)) or not all(takes[0] for takes, _ in calls):
            results = [*dict.fromkeys(result for _, result in calls)]
            return _some(results[:_MOST_ITEMS], len(results))
        often = Counter(result for _, result in calls)
        rarest = sorted(calls, key=lambda call: often[call[1]])[:_MOST_ITEMS]
        pairs = [f"{self.noun(literals.decode(x[0][0], lambda *_: None))}: {y}" for x, y in rarest]
        return f"{{{_some(pairs, len(calls))}}}"

    def _other(self, x: Any) -> str:
        if isinstance(x, np.ndarray) and x.ndim == 1 and x.size <= _MOST_ITEMS:
            return self.noun(x.tolist())
        if shape := getattr(x, "shape", None):
            what = "table" if hasattr(x, "iloc") else "array"
            return f"a public {what} of {' by '.join(f'{n:,}' for n in shape)} values"
        return "..." if x is ... else _short(legible(repr(x)))


def _some(items: Sequence[str], count: int) -> str:
    return ", ".join([*items, *[f"and {count - len(items):,} more"] * (count > len(items))])


def _short(text: str) -> str:
    return text[:_LONGEST_TEXT] + "..." * (len(text) > _LONGEST_TEXT)
