"""Three servers encrypt a client's blocks with AES, under a key that none of them holds.

cotally run examples/shared_key.py:make_key --state servers --output key=aes.sealed \
    --input shares@north=0f0e0d0c0b0a09080706050403020100 \
    --input shares@south=f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0 \
    --input shares@west=ffffffffffffffffffffffffffffffff \
    --input shares@client=00000000000000000000000000000000

cotally run examples/shared_key.py:encrypt --state servers --input key=aes.sealed \
    --input 'blocks=[00112233445566778899aabbccddeeff]'

These shares make the key of FIPS 197's example. A real party draws a random one, and discards it.

The key is sealed once. If the servers gave their shares anew in each run, one of them could change
its own unnoticed, and so get blocks encrypted under related keys.
"""

import cotally as mpc

# Only the very parties that sealed a file can open it, so the client helps to make the key.
PARTIES = ["north", "south", "west", "client"]
BLOCK = mpc.Bytes(16)


@mpc.program(inputs={"shares": mpc.Input(PARTIES, BLOCK)})
def make_key(shares):
    return {"key": mpc.seal(shares[0] ^ shares[1] ^ shares[2] ^ shares[3])}


@mpc.program(
    parties=PARTIES,
    inputs={"key": mpc.Sealed(BLOCK), "blocks": mpc.Input("client", BLOCK, shape=(None,))},
)
def encrypt(key, blocks):
    return {"encrypted": mpc.to("client", mpc.crypto.aes(key, blocks))}
