"""Times the online phase of a 102 by 128 SVM on a slow link, in each domain. Prints Markdown.

.venv/bin/python benchmarks/svm.py

The target for garbling is 9.8 times the speed of `field`, as in the thesis, where ranges are not
enforced.
"""

from typing import Any

import numpy as np

import cotally as mpc

SHAPES = {"model": (102, 128), "bias": (102,), "features": (128,)}
NETWORK = "50Mbit,100ms"


def classify(model: Any, bias: Any, features: Any) -> dict[str, Any]:
    return {"label": mpc.to("customer", np.argmax(model @ features + bias))}


def measure(enforce: bool) -> None:
    owners = {"model": "vendor", "bias": "vendor", "features": "customer"}
    inputs = {
        name: mpc.Input(owners[name], mpc.Int(-128, 127), shape, enforce)
        for name, shape in SHAPES.items()
    }
    generator = np.random.default_rng(1)
    values = {name: generator.integers(-128, 128, shape) for name, shape in SHAPES.items()}
    in_field = None
    for domain in ("field", "tinyot", "garbled"):
        result = mpc.program(inputs)(classify).run(
            values, nonlinear=domain, network=NETWORK, threads=1
        )
        assert result.private["customer"] == classify(**values)
        stats = result.stats
        in_field = in_field or stats["online_seconds"]
        print(
            f"| {'yes' if enforce else 'no'} | `{domain}` | {stats['online_rounds']} "
            f"| {stats['online_seconds']:.2f} s | {in_field / stats['online_seconds']:.1f} "
            f"| {stats['seconds']:.1f} s |",
            flush=True,
        )


if __name__ == "__main__":
    print("| ranges enforced | `nonlinear` | online rounds | online | times faster | in all |")
    print("|---" * 6 + "|")
    measure(enforce=False)
    measure(enforce=True)
