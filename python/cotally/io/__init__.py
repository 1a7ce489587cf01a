"""Users' files and databases: reading values from them, and writing them safely."""
