"""`reveal`, which opens no more of a value than an output would."""

from cotally.lower.arrays import opening, packing
from cotally.lower.arrays.variables import Variable
from cotally.lower.core import compare, counts, int_arithmetic
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.ints import Ints, constant, result_of
from cotally.lower.core.reasons import showing
from cotally.lower.loops.states import Carried
from cotally.lower.numbers import infinite, missing
from cotally.lower.traced.lifting import Traced, lift
from cotally.lower.traced.secret import Secret
from cotally.text import counted, listed


def reveal(x: object) -> Secret:
    if isinstance(x, Traced) and not isinstance(x, Secret):
        raise refuse(
            "mpc.reveal takes an array of numbers with no hidden rows; for a table's cells write "
            ".to_numpy()"
        )
    graph, prepared = current(), opening.prepared(lift(x))
    carried = _blanked(Carried.of(prepared.exactly(None)))
    nodes = [piece.node() for piece in carried.pieces if not piece.is_public]
    what = f"{counted(carried.pieces[0].size, 'value')} that the program reveals"
    what += " in each step of a loop" * (graph.loops > 0)
    if also := [note for _, note in (*graph.notes_behind(nodes), *counts.shown_by(graph, nodes))]:
        what += f" (which can also show {listed(dict.fromkeys(also))})"

    def opened(piece: Ints) -> Ints:
        if piece.is_public:
            return piece
        node = graph.add("reveal", [piece.node()], piece.size, piece.interval, reason=showing(what))
        return result_of(node, piece.shape)

    found = carried.moved(opened).value()
    if prepared.digits and (form := prepared.digits.packing):
        found = infinite.mapped(found, lambda keys: packing.as_numbers(keys, form))
    return Secret(Variable(found))


def _blanked(x: Carried) -> Carried:
    """Without the numbers beneath missing elements and infinities."""
    ints, gaps, *signs = x.pieces
    below, above = (int_arithmetic.multiply(bits, compare.flip(gaps)) for bits in signs)
    filler = constant(min(max(ints.interval.low, 0), ints.interval.high))
    ints = int_arithmetic.select(missing.either(gaps, below, above), filler, ints)
    return x._replace(pieces=(ints, gaps, below, above))
