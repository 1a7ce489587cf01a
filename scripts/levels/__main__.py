"""Prints the figures, and exits with 1 if a size falls short of its level."""

import sys

from . import chances, lattices, parameters, requirements, tables


def main() -> None:
    sizes = parameters.load()
    for page, found in tables.by_page(sizes).items():
        print(f"# docs/{page}", *found, sep="\n\n", end="\n\n")
    print(
        f"The lattice estimate is within {lattices.calibration_error():.2f} bits of the Standard."
    )
    print(f"A cipher's stored tag gives {chances.bits(chances.stored_tag()):.1f} bits.")
    if shortfalls := list(requirements.shortfalls(sizes)):
        sys.exit("\n".join(shortfalls))


if __name__ == "__main__":
    main()
