"""The graph of instructions, the choice of field, and arrays of integers with their ranges."""
