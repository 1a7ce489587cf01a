"""Data at rest under a key that no party knows. `docs/spec/sealing.md` gives the format.

- `files`, `keys`: what is stored, by anyone and by each party.
- `origins`: what a file says about the program that made it.
- `contents`: a program's values to fields, and a file's fields to the declared type.
- `packing`: fields to blocks, and back.
- `circuits`: sealing and opening, inside the computation.
"""
