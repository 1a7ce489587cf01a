"""The benchmarks of PRFs and modes. Each is a program, whose online phase is timed."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import cotally as mpc

if TYPE_CHECKING:
    from cotally.options import Options

_BLOCKS = 32
_EXPANDED = (2, 258)  # The shape of two expanded keys.


class Benchmark(NamedTuple):
    purpose: str
    default_count: int
    compute: Callable[[Any, Any], Any]
    key: tuple[int, ...] = ()
    item: tuple[int, ...] = ()
    bits: int | None = None  # Of an input that is no element.
    has_integer_key: bool = False  # Of as many bits.


def _mimc(method: str) -> Callable[[Any, Any], Any]:
    return lambda key, x: mpc.crypto.mimc(key, x, method)


def _naor_reingold(purpose: str, method: str) -> Benchmark:
    return Benchmark(
        purpose, 20, lambda key, x: mpc.crypto.naor_reingold(key, x, method), (129,), bits=128
    )


def _mode(mode: str, prf: str, count: int) -> Benchmark:
    def compute(key: Any, x: Any) -> Any:
        # What no output depends on is not computed.
        ciphertext, tags = mpc.crypto.encrypt(key, range(len(x)), x, mode=mode, prf=prf)
        return ciphertext.sum() + tags.sum()

    purpose = f"messages of {_BLOCKS} blocks encrypted by {mode} with {prf}, online only"
    return Benchmark(purpose, count, compute, (2,) if prf == "mimc" else _EXPANDED, (_BLOCKS,))


PRF_BENCHMARKS = {
    "mimc": Benchmark("MiMC by cube tuples, online only", 4000, _mimc("cube")),
    "mimc-multiply": Benchmark("the same by multiplications", 4000, _mimc("multiply")),
    "legendre-bit": Benchmark(
        "Legendre bits, online only", 60_000, lambda key, x: mpc.crypto.legendre_bit(key, x)
    ),
    "legendre": Benchmark(
        "elements of 256 such bits", 200, lambda key, x: mpc.crypto.legendre(key, x)
    ),
    "naor-reingold": _naor_reingold("Naor-Reingold on 128 bits, online only", "logarithmic"),
    "naor-reingold-constant": _naor_reingold("the same in constant rounds", "constant-round"),
    "ctr-htmac": _mode("ctr-htmac", "mimc", 120),
    "ctr-ppmac": _mode("ctr-ppmac", "mimc", 60),
    "otr": _mode("otr", "mimc", 120),
    "ctr-htmac-legendre": _mode("ctr-htmac", "legendre-expanded", 8),
    "ctr-ppmac-legendre": _mode("ctr-ppmac", "legendre-expanded", 4),
    "otr-legendre": _mode("otr", "legendre-expanded", 8),
    "binary-lookup": Benchmark(
        "secret bytes looked up in a public table under SPDZ over GF(2^128), online only",
        1000,
        lambda _, x: mpc.lookup([entry**2 for entry in range(256)], mpc.to_binary(x)),
        bits=8,
    ),
    "field-lookup": Benchmark(
        "the same in the prime field",
        1000,
        # An index that one party knew would be looked up by that party alone.
        lambda key, x: mpc.lookup([entry**2 for entry in range(256)], x + key),
        bits=7,
        has_integer_key=True,
    ),
}


def measure(
    what: str, parties: int, field: int | None, count: int | None, options: Options
) -> tuple[dict[str, float], int, str]:
    """Gives the figures but for the set-up's, and the field and protocol that were used."""
    import numpy as np

    from cotally.cli.processes import outcomes_of_processes
    from cotally.frontend.python import declare_function
    from cotally.party.job import Job
    from cotally.study.declaration import Slot

    chosen, names = PRF_BENCHMARKS[what], [f"party{at + 1}" for at in range(parties)]
    count = count or chosen.default_count
    kind = mpc.Int(0, 2**chosen.bits - 1) if chosen.bits else mpc.Element()
    # Whoever gives an expanded key may use it only on its own secrets.
    owners = names[0], names[0 if chosen.key == _EXPANDED else 1]
    inputs = {
        "key": mpc.Input(owners[0], kind if chosen.has_integer_key else mpc.Element(), chosen.key),
        "x": mpc.Input(owners[1], kind, (count, *chosen.item), enforce=False),
    }
    declaration = declare_function(
        lambda key, x: {"sum": chosen.compute(key, x).sum()}, inputs, names, 6, field
    )
    random, end = np.random.default_rng(), 2 ** min(chosen.bits or 62, 62)
    arrays = {
        Slot(name, owner): random.integers(end, size=np.array(inputs[name].shape, int))
        for name, owner in zip(inputs, owners, strict=True)
    }
    job = Job(declaration, {}, options)
    outcomes, _ = outcomes_of_processes(job, arrays)
    slowest = max(outcomes, key=lambda outcome: outcome["online_seconds"])
    seconds, sent = slowest["online_seconds"], max(each["online_bytes"] for each in outcomes)
    figures = {
        "count": count,
        "per_second": count / seconds,
        "kbit_each": sent * 8e-3 / count,
        "online_rounds": slowest["online_rounds"],
        "preprocessing_seconds_each": (slowest["seconds"] - seconds) / count,
        "preprocessing_bytes_each": (slowest["bytes_sent"] - slowest["online_bytes"]) / count,
    }
    return figures, job.compiled.field_bits, slowest["protocol"]
