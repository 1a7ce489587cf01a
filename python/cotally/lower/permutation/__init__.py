"""Moving secret integers: shuffles, sorts, secret indices, and segments of equal keys."""
