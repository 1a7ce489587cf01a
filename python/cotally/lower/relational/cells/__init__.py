"""Columns of numbers, labels, keys, text and times, and sets of rows. None needs pandas."""
