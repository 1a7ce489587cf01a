"""Lowers a program's steps at given sizes, and makes the engine's code of them.

Passes that few programs need are imported late, to keep start-up short.
"""

import gc
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from cotally import _engine
from cotally.errors import ProgramError
from cotally.integers import pack
from cotally.io import parameters
from cotally.lower import suppressing, tabular
from cotally.lower.arrays import joining, opening
from cotally.lower.arrays.variables import Variable
from cotally.lower.core import counts, dependence, fields, fusing, openings, unproven
from cotally.lower.core.graph import Blob, Graph, Node, Settings, building, refuse
from cotally.lower.core.intervals import WHOLE_FIELD, Interval
from cotally.lower.core.ints import result_of
from cotally.lower.core.listing import Listing, bit_width
from cotally.lower.core.margins import NO_MARGINS, Margins
from cotally.lower.core.primes import OtherPrime
from cotally.lower.interpreter import Interpreter
from cotally.lower.noise.accounting import account
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Kind, Value, promote
from cotally.lower.owners import delegation, order
from cotally.lower.permutation import placeholders
from cotally.lower.traced.compiled import Compiled, Decoder, NamedDecoder, Reveal, reveal_of
from cotally.lower.traced.lifting import Argument, Private, lift
from cotally.lower.traced.secret import Secret
from cotally.study.declaration import Declaration
from cotally.study.forms import Trace
from cotally.study.min_groups import Suppression
from cotally.types import BinaryElement, Bytes, Element, Input, Real, Table, coding_of, owners_of
from cotally.types.described import described


class Source(Protocol):
    """An input that no party owns: a sealed file, or submissions."""

    @property
    def digest(self) -> str: ...

    def __len__(self) -> int: ...

    @staticmethod
    def arguments(inputs: Sequence[Any]) -> dict[str, Argument]:
        """By name, for all of a program's sources of this class."""


class _Output(NamedTuple):
    name: str
    value: Value
    node: Node | None  # None for a constant.
    party: str | None  # None if all learn it.


def compile_program(
    program: Declaration,
    *,
    security: int,
    rows: Mapping[tuple[str, str], int],
    sources: Mapping[str, Source] | None = None,
    nonlinear: str = "field",
    margins: Margins = NO_MARGINS,
    suppression: Suppression | None = None,
) -> Compiled:
    """`rows[name, owner]` is the length of that owner's `None` first axis."""
    parties, precision, field = program.parties, program.precision, program.field
    types = [each.type for each in (*program.inputs.values(), *program.params.values())]
    types += [kind for t in types if isinstance(t, Table) for kind in t.columns.values()]
    decimals = max([2 * precision, *(t.decimals for t in types if isinstance(t, Real))])

    def attempt(allowed: list[int], fixed_by: str | None = None, curve: bool = False) -> Compiled:
        allowed = [bits for bits in allowed if bits >= margins.least_field]
        widest = _engine.widest_masked(allowed[-1], security, len(parties))
        settings = Settings(
            parties=tuple(parties),
            precision=precision,
            security=security,
            exact_decimals=decimals,
            field_bits=allowed[-1],
            modulus=_engine.modulus(allowed[-1], curve),
            widest_masked=max(widest - margins.spare_bits, 0),
            curve=curve,
            field_given=field is not None,
            may_use_bits=nonlinear != "field" and security < 128,
        )
        graph = Graph(
            settings, program.body.location, tabular.HANDLERS, fixed_by=fixed_by, program=program
        )
        with _without_collections():
            compiled = _trace(graph, program, allowed, rows, sources or {}, suppression)
        if Element() in types:
            fields.check_elements(graph)
        return compiled

    try:
        return attempt(fields.allowed_fields(field, security, Element() in types))
    except OtherPrime as needed:
        prime = needed
    return attempt([prime.bits], prime.use, prime.curve)


@contextmanager
def _without_collections() -> Iterator[None]:
    """Nearly all that lowering makes stays alive, so looking for garbage only takes time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _trace(
    graph: Graph,
    program: Declaration,
    allowed: list[int],
    rows: Mapping[tuple[str, str], int],
    sources: Mapping[str, Source],
    suppression: Suppression | None,
) -> Compiled:
    inputs, parties, security = program.inputs, program.parties, graph.settings.security
    with building(graph):
        unowned: dict[str, Argument] = {}
        for kind in dict.fromkeys(type(source) for source in sources.values()):
            unowned |= kind.arguments([each for each in sources.values() if type(each) is kind])
        ready = {**unowned, **tabular.aligned(program, rows)}
        arguments = {
            name: _input(graph, name, declared, rows)
            if isinstance(declared, Input) and name not in ready
            else ready[name]
            for name, declared in inputs.items()
        }
        interpreter = _interpreter(graph, program, arguments)
        interpreter.on_result = suppression and suppressing.suppressor(suppression, rows)
        outputs, reveals, decoders = _outputs(graph, program.body.lower(interpreter))
        opened = [output.node for output in outputs if output.node]
        if suppression:
            suppressing.check_nothing_escapes(graph, suppression, opened)
        whole = [node for node in graph.inputs if node not in graph.encoders]
        roots = [*whole, *graph.failures, *opened]
        named = [(output.name.partition("\0")[0], output.node) for output in outputs if output.node]
        privacy = account(graph, program, named, roots)
        _resolve_orders(graph, roots)
        for name, decoder in decoders.items():
            if decoder.reveal.kind == "sealed":
                unproven.check_sealed(graph, inputs, name, decoder.parts[0].ints.node())
        nodes = graph.needed_for(roots)
        origins = dependence.origins_among(graph, nodes)
        hashed_keys = sum(graph.hashes[node] for node in (None, *nodes))
        nodes, moved, (field_bits, wrap_from, room) = _finished(graph, nodes, roots, allowed)
        outputs = [x._replace(node=moved.get(x.node, x.node)) if x.node else x for x in outputs]
        graph.field_bits = field_bits

    listing = Listing(nodes)
    used = [node for node in nodes if node in graph.inputs]
    meaning = {
        "inputs": [
            _meaning(name, x) if isinstance(x, Value) else [name, described(inputs[name].type)]
            for name, x in arguments.items()
        ],
        "params": dict(program.values),
        **({"align": [program.align.tables, program.align.on]} if program.align else {}),
        "sources": {name: source.digest for name, source in sources.items()},
        "decoders": {name: decoder.meaning for name, decoder in decoders.items()},
        "outputs": [[*_meaning(o.name, o.value), o.party, _constant(o, listing)] for o in outputs],
    }
    text = {
        "field_bits": field_bits,
        "curve": graph.settings.curve,
        "security": security,
        "wrap_from": wrap_from,
        "parties": list(parties),
        "instructions": listing.instructions,
        "bit_widths": [bit_width(node.interval) for node in nodes],
        "outputs": [
            {"value": listing.numbers[node], "to": None if to is None else parties.index(to)}
            for _, _, node, to in outputs
            if node
        ],
        "meaning": json.dumps(meaning),
    }
    return Compiled(
        code=_engine.Code(json.dumps(text), listing.blobs),
        field_bits=field_bits,
        needs_bits=wrap_from is not None or any(node.op == "select" for node in nodes),
        room=room,
        stores=graph.stores,
        hashed_keys=hashed_keys,
        has_stored_tags=any(node.attributes.get("method") == "tinytable" for node in nodes),
        modulus=_engine.modulus(field_bits, graph.settings.curve),
        inputs=[graph.inputs[node] for node in used],
        reveals=reveals,
        used=origins,
        checks=openings.checks(nodes, graph.definition),
        disclosures=openings.disclosures(graph, nodes),
        privacy=privacy,
        locations=[node.location for node in nodes],
        trace=Trace(interpreter.inputs, interpreter.events),
        _outputs={output.name: output.value for output in outputs},
        _failures={listing.numbers[node]: error for node, error in graph.failures.items()},
        _guards={at: graph.guards[node] for at, node in enumerate(nodes) if node in graph.guards},
        _encoders=[graph.encoders.get(node) for node in used],
        _decoders=decoders,
    )


def _resolve_orders(graph: Graph, roots: Sequence[Node]) -> None:
    if any(node.op in placeholders.ALL for node in graph.nodes):
        from cotally.lower.permutation import deferred, partial_sorts, ranks

        partial_sorts.resolve(graph, roots)
        deferred.resolve(graph, roots)
        ranks.resolve(graph, roots)


def _finished(
    graph: Graph, nodes: list[Node], roots: Sequence[Node], allowed: list[int]
) -> tuple[list[Node], Mapping[Node, Node], fields.Field]:
    """The instructions after the passes, what stands for the roots among them, and their field."""
    field = fields.choose_field(graph, nodes, allowed)
    if graph.joins:
        from cotally.lower.owners import joins

        if bits := joins.use_stores(graph, roots, [x for x in allowed if x >= field.bits]):
            nodes, allowed = order.in_order(roots, {}, {}), [bits]
    nodes = fusing.fused(nodes, roots)
    moved = delegation.delegate(graph, nodes, roots)
    if moved is None:
        return nodes, {}, field
    nodes = graph.needed_for(list(moved.values()))
    return nodes, moved, fields.choose_field(graph, nodes, allowed)


def _input(
    graph: Graph, name: str, declared: Input, rows: Mapping[tuple[str, str], int]
) -> Argument:
    if (table := tabular.argument(name, declared, rows)) is not None:
        return table
    if isinstance(declared.type, BinaryElement):
        from cotally.lower.binary import element_arrays, elements, strings

        as_bytes = Input(declared.owner, Bytes(elements.BYTES), declared.shape)
        digits = strings.digits_of(_input(graph, name, as_bytes, rows))
        return element_arrays.BinaryArray(elements.from_digits(digits))
    kind: Kind = "element"
    interval, bounds, denominator = WHOLE_FIELD, None, 1
    if not isinstance(declared.type, Element):
        coding = coding_of(declared.type)  # type: ignore[arg-type]
        kind = "real" if isinstance(declared.type, Real) else "int"
        interval, denominator = Interval(coding.low, coding.high), 10**coding.decimals
        bounds = Blob(*pack(np.array([coding.low, coding.high], object)))

    parts = []
    for owner in owners_of(declared):
        if owner not in graph.settings.parties:
            raise ProgramError(f"the input {name!r} belongs to {owner!r}, who is not a party")
        if None in declared.shape and (name, owner) not in rows:
            raise ProgramError(f"the number of rows that {owner} has in {name!r} is not given")
        shape = tuple(int(rows[name, owner]) if n is None else n for n in declared.shape)
        shape += (declared.type.n,) if isinstance(declared.type, Bytes) else ()
        node = graph.add_input(name, owner, math.prod(shape), interval, bounds, declared.enforce)
        graph.results[node] = name, denominator
        parts.append(Value(result_of(node, shape), kind, denominator))
    join = joining.concatenate if declared.shape else joining.stack
    whole = parts[0] if isinstance(declared.owner, str) else join(parts)
    if not isinstance(declared.type, Bytes):
        return whole
    from cotally.lower.binary.strings import SecretBytes  # That package is built on this one.

    return SecretBytes(whole.ints)


def _interpreter(
    graph: Graph, program: Declaration, secrets: Mapping[str, Argument]
) -> Interpreter:
    given = {k: Secret(Variable(x)) if isinstance(x, Value) else x for k, x in secrets.items()}
    public = {k: parameters.plain(x, program.values[k]) for k, x in program.params.items()}
    return Interpreter(graph, given | public)


def _outputs(
    graph: Graph, returned: object
) -> tuple[list[_Output], list[Reveal], dict[str, Decoder]]:
    if not isinstance(returned, Mapping):
        found = "an array" if isinstance(returned, Secret) else type(returned).__name__
        raise refuse(f'a program must return a dict such as {{"total": x.sum()}}, not {found}')
    outputs, reveals, decoders = [], [], {}
    for name, x in returned.items():
        if not isinstance(name, str):
            raise refuse(f"the name of an output must be a string, not {name!r}")
        party, content = (x.party, x.content) if isinstance(x, Private) else (None, x)
        try:
            if decoder := _decoder(name, content):
                decoders[name], reveal = decoder, decoder.reveal
                parts = map(_prepared, decoder.parts)
                values = dict(zip(decoder.names(name), parts, strict=True))
            else:
                values = {name: _prepared(lift(content))}
                reveal = reveal_of(values[name])
            for part, value in values.items():
                node = None if value.is_public else missing.revealed(value).node()
                outputs.append(_Output(part, value, node, party))
        except (ProgramError, ValueError) as error:
            reason = str(error).removeprefix(f"{graph.definition}: ")
            raise refuse(f"in the output {name!r}: {reason}") from None
        to = graph.settings.parties if party is None else (party,)
        opened = [x.node for x in outputs if x.node and x.name in values]
        shows = graph.notes_behind(opened)
        shows += () if reveal.kind == "sealed" else counts.shown_by(graph, opened)
        reveal = replace(reveal, shows=shows, origins=dependence.origins_of(graph, opened))
        reveals.append(replace(reveal, name=name, to=to, private=party is not None))
    return outputs, reveals, decoders


def _prepared(x: Value) -> Value:
    """Numbers that may be missing are given as floats."""
    return opening.prepared(x if x.missing is None else promote(x, "real"))


def _decoder(name: str, output: object) -> Decoder | None:
    if isinstance(output, Secret):
        return None
    if isinstance(output, NamedDecoder):
        return output.decoder_for(name)
    from cotally.lower.binary import outputs

    return outputs.decoder(output) or tabular.decoder(output)


def _meaning(name: str, value: Value) -> list[object]:
    gaps = [] if value.missing is None else [hex(missing.code(value))]
    ends = [value.infinities.below, value.infinities.above] if value.infinities else []
    ends += [value.digits.packing.lowest] if value.digits and value.digits.packing else []
    return [name, value.kind, value.shape, hex(value.denominator), *gaps, *map(str, ends)]


def _constant(output: _Output, listing: Listing) -> object:
    """Puts a constant output under the digest, so that parties who disagree on it stop."""
    if output.node:
        return None
    distinct = missing.revealed(output.value).distinct()
    return [distinct.shape, listing.encode(Blob(*pack(distinct.values())))]
