"""Bytes, binary elements and circuits, as a program calls them."""

from typing import Any

from cotally.frontend.functions import recorded
from cotally.frontend.recorder import active, holds
from cotally.lower.binary import circuits, conversions, element_arrays

from_bytes = recorded(conversions.from_bytes)
to_bytes = recorded(conversions.to_bytes)
from_binary = recorded(element_arrays.from_binary)
to_binary = recorded(element_arrays.to_binary, always=True)


class Circuit(circuits.Circuit):
    """A Boolean circuit in Bristol Fashion, from its text."""

    def __call__(self, *inputs: Any, engine: str | None = None) -> Any:
        """Takes big-endian bytes or non-negative integers, or arrays of them, which broadcast.

        Gives bytes if any input is bytes, and a tuple if there are several outputs. `engine` is
        `tinytable`, `tinyot` or `garbled`; left out, it follows the option `nonlinear`.
        """
        recorder = active()
        if not recorder or not holds(inputs):
            return super().__call__(*inputs, engine=engine)
        text = recorder.constant(self._text.data.decode())
        return recorder.step("mpc.circuit", (text, *inputs), {"engine": engine} if engine else {})
