"""What a plan says of its noise."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cotally.lower.core.privacy import Privacy, Release, Scale
from cotally.text import columns, legible

_MISSED = 0.05


def delta(privacy: Privacy) -> float:
    return max((loss.delta for loss in privacy.inputs.values()), default=0.0)


def sizes(release: Release) -> dict[str, Any]:
    scales = [
        {
            "column": None if each.column is None else str(each.column),
            "sensitivity": float(each.sensitivity),
            "scale": float(each.scale),
            "within": _within(each),
        }
        for each in release.scales
    ]
    return {"epsilon": float(release.epsilon), "scales": scales}


def sections(privacy: Privacy) -> Iterator[str]:
    if not privacy.releases:
        return
    rows = [
        (
            f"{Path(each.location.file).name}:{each.location.line}",
            "" if x.column is None else str(x.column),
            *(f"{float(n):,.10g}" for n in (each.epsilon, x.sensitivity, round(x.scale, 6))),
            f"{_within(x):,.10g}",
        )
        for each in privacy.releases
        for x in each.scales
    ]
    header = ("Noise at", "Column", "Epsilon", "Sensitivity", "Scale", "95% within")
    yield columns([header, *rows], range(2, 6))
    lines = [
        f"The noise protects each {'row' if loss.per is None else loss.per} of {name} with epsilon "
        f"{float(loss.epsilon):.6g} and delta {loss.delta:.1g}."
        for name, loss in privacy.inputs.items()
        if loss.epsilon is not None
    ]
    yield "\n".join(map(legible, lines))


def warnings(privacy: Privacy) -> list[str]:
    return [
        f"the noise guarantees nothing for {name}, since {loss.escape}"
        for name, loss in privacy.inputs.items()
        if privacy.releases and loss.epsilon is None
    ]


def _within(x: Scale) -> float:
    """The chance of more than k steps either way is 2·q^(k + 1) / (1 + q)."""
    scale = float(x.scale / x.step)
    steps = math.ceil(-scale * math.log(_MISSED * (1 + math.exp(-1 / scale)) / 2)) - 1
    return float(max(steps, 0) * x.step)
