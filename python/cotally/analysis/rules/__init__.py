"""What each operation does to the exposure of its operands' rows."""
