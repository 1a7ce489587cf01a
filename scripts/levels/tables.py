"""The figures, as the Markdown tables that the docs hold."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction

from . import chances, lattices, lpn, noise, rings
from .parameters import Code, Parameters, Setting
from .requirements import PROTOCOLS, deviation, modulus_bits

_LPN_ATTACKS = (
    "No noisy row",
    "Some noisy rows, by trying each set",
    "The same, by matching halves",
    "The same, on the densest part",
    "Quadratic equations",
)


def by_page(parameters: Parameters) -> dict[str, list[str]]:
    settings = parameters["settings"]
    usual = next(x for x in settings if (x["field"], x["security"], x["parties"]) == (128, 40, 2))
    return {
        "security.md": [_computational(parameters), _chances(usual), _sums(settings)],
        "spec/silent.md": [of_codes(parameters["codes"])],
        "spec/lowgear.md": [_drowning(usual)],
        "spec/highgear.md": [_noise(usual)],
        **{page: [_by_parties(found)] for page, found in rings.by_page(parameters).items()},
    }


def of_codes(codes: dict[str, Code]) -> str:
    columns = (map(math.floor, lpn.estimates(code)) for code in codes.values())
    return _table(["Attack", *codes], zip(_LPN_ATTACKS, *columns, strict=True))


def _computational(parameters: Parameters) -> str:
    attacks = [
        lattices.primal_attack(ring["degree"], modulus_bits(ring), deviation(setting))
        for setting in parameters["settings"]
        for ring in (setting["lowgear"], setting["highgear"])
    ]
    weakest = min(attacks, key=lambda attack: attack.bits)
    queries = parameters["hashes_for_a_key"]
    rows = [
        (f"AES as a hash, with {queries:,} targets under a key", 128 - math.log2(queries)),
        ("Ring-LWE, in the Standard's cost model", weakest.bits),
        ("The same, counting one sieve alone (core-SVP)", weakest.core_svp),
    ]
    return _table(["Problem", "Bits"], ((what, math.floor(bits)) for what, bits in rows))


def _chances(setting: Setting) -> str:
    found = chances.of_job(setting, "MASCOT") | chances.of_job(setting, "LowGear")
    found |= chances.of_job(setting, "HighGear")
    return _table(["Failure", "Bits"], ((what, _bits(chance)) for what, chance in found.items()))


def _by_parties(found: Sequence[chances.Chances]) -> str:
    rows = ([what, *(_bits(each[what]) for each in found)] for what in found[0])
    return _table(["Failure", *(f"Bits, {count:,} parties" for count in rings.PARTIES)], rows)


def _sums(settings: Sequence[Setting]) -> str:
    def worst(security: int, protocol: str) -> Fraction:
        alike = (each for each in settings if each["security"] == security)
        return max(chances.over_many_batches(chances.of_job(x, protocol), x) for x in alike)

    levels = sorted({setting["security"] for setting in settings})
    rows = ([level, *(_bits(worst(level, each)) for each in PROTOCOLS)] for level in levels)
    return _table(["`security`", *PROTOCOLS], rows)


def _drowning(setting: Setting) -> str:
    bounds, sizes = noise.LowGear(setting), setting["lowgear"]
    mask = 1 << sizes["topgear"]["masks"][1]
    rows: list[tuple[str, Fraction | int]] = [
        ("The masks of x, 2ᵏ", mask),
        ("Proven x*, 2N·2ᵏ", 2 * sizes["degree"] * mask),
        ("The width of F", bounds.width()),
        ("The distance of a reply to a factor", bounds.product_reply()),
        ("The distance of a reply to a MAC key", bounds.key_reply()),
        ("Replies to factors in the life of the keys", sizes["life"] // sizes["product_weight"]),
    ]
    return _table(["Quantity", "log₂"], ((what, _log(size)) for what, size in rows))


def _noise(setting: Setting) -> str:
    bounds = noise.HighGear(setting)
    rows: list[tuple[str, Fraction | int]] = [
        ("B_proven", bounds.proven()),
        ("B_factor", bounds.factor()),
        ("B_switch", bounds.switching()),
        ("B_product", bounds.product()),
        ("B_mac", bounds.mac()),
        ("The distance of a product's decryption", bounds.decryption(bounds.product())),
    ]
    return _table(["Quantity", "log₂"], ((what, _log(size)) for what, size in rows))


def _bits(chance: Fraction) -> str:
    """Rounded down, but for the error of floating point."""
    return f"{math.floor(10 * chances.bits(chance) + 1e-6) / 10:.1f}"


def _log(size: Fraction | int) -> str:
    return f"{-chances.bits(Fraction(size)):.1f}".replace("-", "\N{MINUS SIGN}")


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    first, *others = ("| " + " | ".join(map(str, row)) + " |" for row in (header, *rows))
    return "\n".join([first, "|---" * len(header) + "|", *others])
