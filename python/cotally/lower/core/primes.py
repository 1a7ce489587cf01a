"""PRFs and sealing give results that depend on the prime, so they fix the program's field."""

from dataclasses import dataclass

from cotally import _engine
from cotally.lower.core.fields import other_prime
from cotally.lower.core.graph import current, refuse


@dataclass
class OtherPrime(BaseException):
    """Starts the trace again, since constants have been reduced modulo the wrong prime."""

    use: str
    bits: int
    curve: bool


def fix(use: str, choices: tuple[int, ...], curve: bool = False) -> None:
    """Takes the field of the first of those sizes, or another of them that `field=` names."""
    graph = current()
    settings = graph.settings
    bits = settings.field_bits if settings.field_given else choices[0]
    if bits not in choices:
        sizes = " or ".join(map(str, choices))
        raise refuse(f"{use} is secure only in a field of {sizes} bits, not with field={bits}")
    if bits < _engine.smallest_field(settings.security):
        raise refuse(other_prime(settings.security))
    if (bits, curve) == (settings.field_bits, settings.curve):
        graph.fixed_by = graph.fixed_by or use
    elif graph.fixed_by is None:
        raise OtherPrime(use, bits, curve)
    elif curve or settings.curve:
        raise refuse(f"{graph.fixed_by} and {use} need different primes; use two programs")
    else:
        raise refuse(
            f"{graph.fixed_by} and {use} would take fields of different sizes; give the program "
            "field=256, in which MiMC's results are other ones"
        )
