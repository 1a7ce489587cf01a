"""Statistical tests, curves and models. Each also works on plain data.

They are written as a program would write them, with NumPy and pandas, so a study records their
steps and nothing here needs lowering of its own.
"""

__all__: list[str] = []
