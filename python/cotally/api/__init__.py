"""What `import cotally` gives for working with a whole program."""
