"""Traces a NumPy function on secrets, follows every value's range, and writes the vector IR.

Each layer uses only those above it:

- `graph`: the instructions, with their ranges and source lines.
- `ints`, `indexing`, `ring`, `masked`, `division`, `relations`, `gram`: arrays of integers.
- `lookups`, `networks`, `shuffled`, `ordering`, `gathering`, `subscripts`: sorts and indices.
- `deferred`, `runs`: sorts of whole tables, and work on runs of equal keys.
- `values`, `missing`, `scaling`, `arithmetic`, `logic`, `rounding`, `reductions`, `aggregates`,
  `products`, `shapes`, `joining`, `rearranging`, `choices`, `sorting`, `quantiles`,
  `nans`: NumPy's meaning.
- `numerics`: division, roots, exponentials and logarithms.
- `variables`: arrays that can be written to.
- `linalg`, `spread`, `histograms`: linear systems and statistics.
- `lifting`, `dispatch`, `secret`, `patches`, `helpers`: what a program touches.
- `tabular`, `pandas_patches`: the ways into `cotally.tables`, for programs that need it.
- `growth`, `margins`, `fields`, `primes`, `fusing`, `listing`, `compiled`, `trace`: from a
  function to code.
"""

from cotally.compiler.compiled import Compiled, Reveal
from cotally.compiler.trace import Source, compile_program
from cotally.study.locations import Location

__all__ = [
    "Compiled",
    "Location",
    "Reveal",
    "Source",
    "compile_program",
]
