"""pandas' methods and functions. Importing a module here adds its own to the tables."""
