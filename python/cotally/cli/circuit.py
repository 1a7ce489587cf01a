"""`circuit`: evaluates a Bristol Fashion circuit."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from cotally.cli.report import Report
from cotally.errors import InputError
from cotally.lower.binary.circuits import Circuit
from cotally.options import Options
from cotally.party.job import peak_megabytes
from cotally.text import byte_size, columns, counted, duration, listed

_MAC_FIELD_BITS = 128


def evaluate(
    file: Path,
    inputs: Sequence[str],
    engine: str | None,
    parties: int,
    copies: int,
    **options: object,
) -> Report:
    chosen = Options.parse(options)
    engine = engine or ("tinytable" if parties == 2 else "tinyot")
    circuit = Circuit.load(file)._gates
    wires, figures = circuit.run(
        _input_wires(inputs, circuit.input_widths),
        engine,
        parties,
        chosen.security,
        copies,
        chosen.for_engine(parties),
    )
    rest = iter(wires)
    outputs = {
        f"out{number}": _hexadecimal(islice(rest, width))
        for number, width in enumerate(circuit.output_widths)
    }
    stats = {
        "protocol": engine,
        "field_bits": _MAC_FIELD_BITS,
        **figures,
        "peak_mb": peak_megabytes(),
    }
    return Report(
        data=lambda: {"outputs": outputs, "private": {}, "stats": stats},
        text=lambda: columns([("Output", "Value"), *outputs.items()]),
        remark=f"Engine {engine}, {counted(circuit.and_gates * copies, 'AND gate')}: "
        f"{duration(figures['seconds'])}, {counted(figures['online_rounds'], 'online round')}, "
        f"{byte_size(figures['bytes_sent'])} sent.",
    )


def _input_wires(inputs: Sequence[str], widths: Sequence[int]) -> list[bool]:
    """Messages leave the values out, since they may be secret."""
    if len(inputs) != len(widths):
        sizes = f", of {listed(widths)} bits" if widths else ""
        raise InputError(
            f"the circuit takes {counted(len(widths), 'input')}{sizes}, but got {len(inputs)}; "
            "give one --input for each, in order"
        )
    wires: list[bool] = []
    for number, (text, width) in enumerate(zip(inputs, widths, strict=True), 1):
        try:
            value = int("".join(text.replace(":", " ").split()), 16)
        except ValueError:
            raise InputError(f"input {number} is not hexadecimal") from None
        if value < 0:
            raise InputError(f"input {number} is negative; give its two's complement")
        if value.bit_length() > width:
            raise InputError(f"input {number} does not fit in {counted(width, 'bit')}")
        wires += (digit == "1" for digit in reversed(f"{value:0{width}b}"))
    return wires


def _hexadecimal(wires: Iterable[bool]) -> str:
    """Whole bytes, the most significant first."""
    digits = "".join("01"[wire] for wire in wires)[::-1]
    return int(digits, 2).to_bytes((len(digits) + 7) // 8).hex()
