"""Series and DataFrames: lining them up, moving their rows, and giving them as outputs."""
