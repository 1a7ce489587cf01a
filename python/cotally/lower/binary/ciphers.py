"""Block ciphers under a secret key."""

from typing import Any

import numpy as np

from cotally import _engine
from cotally.errors import ProgramError
from cotally.lower.binary.planes import columns_of, planes_of
from cotally.lower.binary.strings import as_bytes, digits_of
from cotally.lower.core.graph import current, is_tracing, refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import constant, emit, public


def aes(key: Any, blocks: Any, method: str = "lookup") -> Any:
    """Encrypts each 16-byte block by itself, under a key of 16, 24 or 32 bytes.

    `method` is `lookup`, `bit-decomposition`, `rivain-prouff`, or for two parties `tinytable`. An
    array of keys broadcasts with the blocks.
    """
    return _encrypt("aes", key, blocks, method)


def triple_des(key: Any, blocks: Any, method: str = "lookup") -> Any:
    """Encrypts each 8-byte block by itself, under a key of 24 or 16 bytes. For legacy data only.

    `method` is `lookup`, `raw` or `pulkus-vivek`.
    """
    return _encrypt("triple_des", key, blocks, method)


def lowmc(key: Any, blocks: Any, method: str = "four-russians") -> Any:
    """Encrypts each 32-byte block by itself, under a key of 16 bytes. Experimental.

    `method` is `four-russians` or `vector`.
    """
    return _encrypt("lowmc", key, blocks, method)


def _encrypt(name: str, key: object, blocks: object, method: str) -> Any:
    keys, digits = digits_of(key), digits_of(blocks)
    parties = len(current().settings.parties) if is_tracing() else 2
    try:
        cipher = _engine.Cipher(name, str(method), keys.shape[-1], parties)
    except ProgramError as error:
        raise refuse(str(error)) from None
    if digits.shape[-1] != cipher.block_bytes:
        raise refuse(f"a block of {name} has {cipher.block_bytes} bytes, not {digits.shape[-1]}")
    rows = np.broadcast_shapes(keys.shape[:-1], digits.shape[:-1])
    shape, key_bytes = (*rows, cipher.block_bytes), keys.shape[-1]
    digits = digits.broadcast(shape)
    if keys.size != key_bytes:
        keys = keys.broadcast((*rows, key_bytes))
    if digits.size == 0:
        return as_bytes(constant(0, shape))
    if keys.is_public and digits.is_public:
        given = (
            planes_of((column, 8) for column in x.values().reshape(-1, x.shape[-1]).T)
            for x in (keys, digits)
        )
        columns = columns_of(cipher.encrypt(*given), [8] * cipher.block_bytes)
        return as_bytes(public(np.column_stack(list(columns)).reshape(shape)))
    settings = {"name": name, "method": method}
    return as_bytes(
        emit(
            "cipher",
            [keys.node(), digits.node()],
            shape,
            Interval(0, 255),
            key_bytes=key_bytes,
            bits=8,
            **settings,
        )
    )
