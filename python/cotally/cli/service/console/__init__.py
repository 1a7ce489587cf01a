"""`serve --console`: the pages on which a party's own staff approve studies and read results."""
