"""GF(2**128) on plain integers, whose bit i is the coefficient of x**i."""

BITS = 128
_MODULUS = 1 << BITS | 0x87


def product(a: int, b: int) -> int:
    total = 0
    while b:
        total ^= a * (b & 1)
        a, b = (a << 1) ^ _MODULUS * (a >> BITS - 1), b >> 1
    return total


def inverse(a: int) -> int:
    """By Euclid's algorithm. That of 0 is 0."""
    b, of_a, of_b = _MODULUS, 1, 0
    while a > 1:
        if a.bit_length() < b.bit_length():
            a, b, of_a, of_b = b, a, of_b, of_a
        shift = a.bit_length() - b.bit_length()
        a, of_a = a ^ b << shift, of_a ^ of_b << shift
    return of_a if a else 0
