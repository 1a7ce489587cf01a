"""What a study reveals, worked out from its steps. It denies by default."""
