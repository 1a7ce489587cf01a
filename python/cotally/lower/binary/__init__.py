"""Bytes, and the functions of bytes that run in the Boolean domain: circuits and block ciphers."""
