"""Reads single cells by their declared type, and codes them as integers."""
