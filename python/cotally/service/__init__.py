"""A party that stays up, and runs the studies that its owner has approved."""
