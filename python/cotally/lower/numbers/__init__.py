"""Numbers as NumPy means them, made of integers: scales, quotients, gaps and infinities."""
