"""`prepare` stores the matrix triples that a program needs."""

import numpy as np

SOURCE = """
import cotally as mpc

SMALL = mpc.Int(0, 99)

@mpc.program(
    {
        "x": mpc.Input("alice", SMALL, (None, 32), enforce=False),
        "y": mpc.Input("bob", SMALL, (32, 32), enforce=False),
    },
    field=64,
)
def program(x, y):
    return {"product": x @ y}
"""


def both(shell, command, alice, bob):
    seats = [shell.party("alice", "product.py", *alice), shell.party("bob", "product.py", *bob)]
    processes = [shell.start(command, *seat[1:], "--json") for seat in seats]
    first, _ = map(shell.answer, processes)
    return first


def multiply(shell, rows):
    """Gives what the first party sent."""
    x, y = np.split(np.random.default_rng(rows).integers(100, size=(rows + 32, 32)), [rows])
    np.save(shell.folder / "x.npy", x)
    np.save(shell.folder / "y.npy", y)
    got = both(shell, "party", ["--input=x=x.npy", "--yes"], ["--input=y=y.npy", "--yes"])
    assert got["outputs"] == {"product": (x @ y).tolist()}
    return got["stats"]["bytes_sent"]


def tiles(shell):
    (key,) = shell.json("status", "--dir=alice")["keys"]
    return sum(count for kind, count in key["material"].items() if kind.startswith("matrix"))


def test_stored_tiles_serve_that_size_and_others_and_are_spent(shell):
    shell.init("alice", "bob")
    shell.write("product.py", SOURCE)
    words = ["--protocol=lowgear", "--size=x=120", "--runs=2"]
    both(shell, "prepare", words, words)
    stored = tiles(shell)
    # Plain triples would open 16 bytes for each of 120 · 32 · 32 products.
    assert multiply(shell, 120) < 1_300_000
    assert 2 * tiles(shell) == stored > 0
    # By itself, this size would take another shape.
    assert multiply(shell, 70) < 1_000_000
    assert 0 < tiles(shell) < stored / 2
