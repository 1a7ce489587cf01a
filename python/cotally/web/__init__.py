"""What the pages share: their style sheet, and the means to serve them."""
