"""PRFs and modes of encryption, in the field."""
