"""NumPy on arrays with hidden rows, which gives what it would on the present rows alone."""
