"""Finds the table in a grid of cells: its header, and what is no row, such as totals and notes."""
