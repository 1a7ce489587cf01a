"""Division, roots, exponentials and logarithms of secrets.

Every width, degree and number of steps follows from the operands' ranges and the precision, by the
error bounds that the comments give. Work is counted in bits compared or shifted out.

- `fixed`, `polynomials`, `mantissas`: fixed-point tools on integer arrays.
- `tabulation`: a table in place of any function of few values.
- `quotients`, `roots`, `exponentials`, `logarithms`, `logistic`, `gaussian`: the functions.
  `extra_bits` asks one for more accuracy.
- `float_functions`, `near_zero`: the same for floats, and for results as small as their operand.
- `rates`, `linear_forms`: quotients and exponentials whose form later steps make use of.
"""
