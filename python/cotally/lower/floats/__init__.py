"""Secret floating point, on arrays of integers. `docs/spec/floats.md` has the method and bounds.

- `forms`: the numbers themselves, their normal form, products, and the way back to fixed point.
- `sums`: sums, by way of one exponent that the terms share.
- `overlapping`: sums that share terms, and so can share no exponent.
- `keys`: integers in the numbers' order, by which they are compared, sorted, moved and opened.
- `lazy`: floats that are worked out only if something asks for them.
"""
