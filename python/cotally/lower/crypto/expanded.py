"""The Legendre PRF under a key that was expanded ahead (Rotaru, Smart and Stam, section 3.2).

Such a key is the 256 keys of the bits, and then the PRF of 0 and of 1, which the modes' tweaks use.

Everyone sees whether k + x is 0. So whoever knows k could test a guess at x by a false opening,
and whoever chooses k could do so without one.
"""

import math
from collections.abc import Container

from cotally.lower.core import int_arithmetic
from cotally.lower.core.graph import Node, current, refuse
from cotally.lower.core.intervals import BIT, WHOLE_FIELD
from cotally.lower.core.ints import Ints, emit, result_of
from cotally.lower.core.layout import Shape
from cotally.lower.core.reasons import MASKED, Reason
from cotally.lower.crypto import prfs
from cotally.lower.crypto.elements import column, disclosed, joined, last, residues
from cotally.lower.crypto.prfs import LEGENDRE_BITS
from cotally.lower.owners.holders import LINEAR, is_clear
from cotally.text import listed

EXPANDED = "legendre-expanded"
LENGTH = LEGENDRE_BITS + 2

_SEAL_IT = "keep the key in a sealed file, by mpc.seal(mpc.crypto.expand_key(key))"


def expand(key: Ints) -> Ints:
    """Adds a last axis."""
    (keys,) = prfs.legendre_keys(key)
    offsets = prfs.legendre([keys.reshape((*key.shape, 1, LEGENDRE_BITS))], [residues([0, 1])])
    return joined([keys, offsets])


class ExpandedPrf:
    def __init__(self, key: Ints, is_joint: bool = False) -> None:
        """A joint key is a sealed file's own. It is uniform to every party, and has no offsets."""
        self._key, self._is_joint = key, is_joint
        self._keys = last(key, range(LEGENDRE_BITS))
        sources, inputs = set() if is_joint else _sources(key), current().inputs
        self._is_checked = all(node.op in ("input", "require") for node in sources)
        self._givers = {inputs[node][1] for node in sources if node in inputs}
        if len(self._givers) > 1:
            raise refuse(
                "a party that shifts its share of an expanded key gets the PRF of other inputs, "
                f"so {_SEAL_IT}"
            )
        # Blinds are fresh, so the graph would not notice a repeated input by itself.
        self._results: dict[Node, Ints] = {}
        # The results that depend on no secret but the key.
        self._of_key_alone: set[Node] = set()

    def __call__(self, x: Ints) -> Ints:
        if x.size == 0:
            return x
        if x.constant is not None and x.constant in (0, 1) and not self._is_joint:
            offset = last(self._key, LEGENDRE_BITS + x.constant).node()
            self._of_key_alone.add(offset)
            return result_of(offset, ()).broadcast(x.shape)
        if x.node() not in self._results:
            self._results[x.node()] = self._evaluated(x)
        return self._results[x.node()].reshape(x.shape)

    def of_hash(self, rows: Ints, context: bytes, reason: Reason) -> Ints:
        """The PRF of a hash of each row, which is revealed."""
        blinds, bits = _blinds(rows.shape[:-1])
        blinded = self._with_keys(blinds, disclosed("hash", rows, blinds, context, reason=reason))
        return self._finished(blinded, bits, has_secrets=False)

    def _evaluated(self, x: Ints) -> Ints:
        graph, (blinds, bits) = current(), _blinds(x.shape)
        # A loop's later steps are copies of the first, on another state.
        has_secrets = graph.loops > 0 or bool(_sources(x, self._of_key_alone))
        if has_secrets and self._givers:
            inputs = (node for node in graph.needed_for([x.node()]) if node in graph.inputs)
            if graph.loops or {graph.inputs[node][1] for node in inputs} - self._givers:
                raise refuse(
                    f"{listed(self._givers)} could choose this expanded key so as to test guesses "
                    f"at others' secrets. Use ctr-htmac with public nonces, or {_SEAL_IT}"
                )
        if x.is_public:
            blinded = self._with_keys(blinds, int_arithmetic.multiply(blinds, column(x)))
        else:
            blinded = int_arithmetic.multiply(blinds, int_arithmetic.add(self._keys, column(x)))
        return self._finished(blinded, bits, has_secrets)

    def _with_keys(self, blinds: Ints, blinded_input: Ints) -> Ints:
        """t·k + t·x, for an x in the clear. The product t·k does not wait for it."""
        return int_arithmetic.add(int_arithmetic.multiply(blinds, self._keys), blinded_input)

    def _finished(self, blinded: Ints, bits: Ints, has_secrets: bool) -> Ints:
        if blinded.size == 0:
            return prfs.from_bits(blinded)
        is_harmless = self._is_checked and not has_secrets and not current().loops
        symbols = emit(
            "symbols",
            [blinded.node(), bits.node()],
            bits.shape,
            BIT,
            checks_first=not (self._is_joint or is_harmless),
            reason=MASKED if self._is_joint else prfs.CANCELLING,
        )
        if not has_secrets:
            self._of_key_alone.add(symbols.node())
        return prfs.from_bits(symbols)


def _blinds(shape: Shape) -> tuple[Ints, Ints]:
    each = (*shape, LEGENDRE_BITS)
    both = emit("blinds", [], (2, *each), WHOLE_FIELD, len=math.prod(each))
    return both.along(0, 0), both.along(0, 1)


def _sources(x: Ints, ignored: Container[Node] = ()) -> set[Node]:
    """The secrets that it is worked out from without any opening."""
    pending = [x.source] if isinstance(x.source, Node) else []
    seen, found = set[Node](), set[Node]()
    while pending:
        node = pending.pop()
        if node in seen or node in ignored or node.op == "public":
            continue
        seen.add(node)
        is_scaling = node.op in ("mul", "matmul") and any(map(is_clear, node.operands))
        # A sum of integers may be placed in the Boolean domain, where it takes gates.
        is_local = node.interval.wraps or node.op in ("view", "take", "concat")
        if is_local and (is_scaling or node.op in LINEAR):
            pending += node.operands
        else:
            found.add(node)
    return found
