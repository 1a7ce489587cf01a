"""The values that steps work on, which operation each NumPy name means, and the outputs."""
