"""Grouping, statistics and joins, on columns."""
