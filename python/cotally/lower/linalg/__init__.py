"""`np.linalg` on secrets. `docs/spec/linalg.md` explains the method.

A stack of matrices has three axes here. In the comments |M| is a matrix's largest singular value,
which no element exceeds, and k is its order. Every range that is recorded holds for any input,
singular or not, since the masks rely on it.

- `limbs`: exact numbers that are too wide to mask in one piece.
- `balancing`: scales rows and columns by secret powers of two.
- `conditioning`: a matrix that brings the system near an orthogonal one, if it is regular enough.
- `refinement`: checks that it did, and solves that system digit by digit.
- `systems`, `known`: from integers to decimals, for a secret matrix and for a public one.
- `units`: brings floats to whole numbers with one unit, for all of these.
- `solvers`, `eigen`, `norms`, `variance`: NumPy's functions.
"""
