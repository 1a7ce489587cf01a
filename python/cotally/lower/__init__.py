"""Lowers a study's steps to the engine's vector IR, and follows every value's range on the way.

`docs/spec/architecture.md` says what each folder holds. Each uses only those above it there.
"""
