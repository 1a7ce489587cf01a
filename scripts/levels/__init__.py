"""Recomputes the security levels that the docs state: `python -m scripts.levels`.

It works from the formulas in the docs, and shares no code with the engine. Only `parameters`
imports cotally, to ask which sizes it has chosen.
"""
