"""Ciphers, PRFs and authenticated encryption under secret keys. Each also works on plain values."""

from cotally.frontend.clear import also_on_plain_values
from cotally.frontend.functions import recorded
from cotally.lower.binary import ciphers
from cotally.lower.crypto import functions

__all__ = [
    "aes",
    "cbc",
    "decrypt",
    "encrypt",
    "expand_key",
    "legendre",
    "legendre_bit",
    "lowmc",
    "merkle_damgard",
    "mimc",
    "naor_reingold",
    "triple_des",
    "tweaked",
]

aes = recorded(ciphers.aes, "crypto.")
lowmc = recorded(ciphers.lowmc, "crypto.")
triple_des = recorded(ciphers.triple_des, "crypto.")

cbc = also_on_plain_values(functions.cbc)
decrypt = also_on_plain_values(functions.decrypt)
encrypt = also_on_plain_values(functions.encrypt)
expand_key = also_on_plain_values(functions.expand_key)
legendre = also_on_plain_values(functions.legendre)
legendre_bit = also_on_plain_values(functions.legendre_bit)
merkle_damgard = also_on_plain_values(functions.merkle_damgard)
mimc = also_on_plain_values(functions.mimc)
naor_reingold = also_on_plain_values(functions.naor_reingold)
tweaked = also_on_plain_values(functions.tweaked)
