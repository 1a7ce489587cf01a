"""Opens each format of file."""
