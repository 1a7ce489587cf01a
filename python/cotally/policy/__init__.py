"""An owner's own rules for its data, and whether a study keeps them."""
