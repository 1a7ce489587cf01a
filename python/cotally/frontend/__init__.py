"""Runs a program's Python, and records what it does with its secrets as a study's steps."""
