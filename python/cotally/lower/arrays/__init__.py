"""NumPy's operations on those numbers."""
