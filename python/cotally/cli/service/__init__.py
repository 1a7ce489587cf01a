"""The commands of a standing service."""
