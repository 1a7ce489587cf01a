"""Ciphers and circuits inside programs."""

import pytest

import cotally as mpc

# FIPS 197, appendix C.1, and SP 800-67, appendix B.
AES = "000102030405060708090a0b0c0d0e0f 00112233445566778899aabbccddeeff 69c4e0d86a7b0430d8cdb78070b4c55a"  # noqa: E501
DES = "0123456789abcdef23456789abcdef01456789abcdef0123 5468652071756663 a826fd8ce53b855f"


def sum_and_carry(width):
    """A circuit that gives a + b in `width` bits, and the carry out of them."""
    gates, carry, sums = [f"1 1 0 {2 * width} EQ"], 2 * width, 6 * width + 1
    for bit in range(width):
        a, b, both, out = range(carry + 1, carry + 5)
        gates += [
            f"2 1 {bit} {carry} {a} XOR",
            f"2 1 {width + bit} {carry} {b} XOR",
            f"2 1 {a} {b} {both} AND",
            f"2 1 {both} {carry} {out} XOR",
            f"2 1 {a} {width + bit} {sums + bit} XOR",
        ]
        carry = out
    gates.append(f"1 1 {carry} {sums + width} EQW")
    header = f"{len(gates)} {sums + width + 1}\n2 {width} {width}\n2 {width} 1\n"
    return mpc.Circuit(header + "\n".join(gates))


def of_two(x, y, function, **more):
    inputs = {"x": mpc.Input("alice", x), "y": mpc.Input("bob", y, shape=(None,))}
    return mpc.program(inputs, **more)(lambda x, y: {"out": function(x, y)})


def test_a_linear_circuit_may_read_one_array_twice():
    inputs = {"x": mpc.Input("alice", mpc.Int(0, 1), shape=(4,))}
    both = mpc.Circuit("2 4\n2 1 1\n2 1 1\n\n1 1 0 2 INV\n1 1 1 3 EQW\n")

    def function(x):
        return dict(zip(["flipped", "same"], both(x, x), strict=True))

    result = mpc.program(inputs, parties=["alice", "bob"])(function).run({"x": [0, 1, 1, 0]})
    assert (result["flipped"].tolist(), result["same"].tolist()) == ([1, 0, 0, 1], [0, 1, 1, 0])


@pytest.mark.parametrize("method", ["lookup", "tinytable"])
def test_several_threads_make_the_tables_of_aes(method):
    key, blocks = bytes(range(16)), [bytes([n] * 16) for n in range(70)]
    job = of_two(mpc.Bytes(16), mpc.Bytes(16), lambda x, y: mpc.crypto.aes(x, y, method=method))
    result = job.run({"x": key, "y": blocks}, threads=3)
    assert result["out"] == [mpc.crypto.aes(key, block) for block in blocks]


@pytest.mark.parametrize(("name", "case"), [("aes", AES), ("triple_des", DES)])
def test_known_answers(name, case):
    cipher, (key, block, answer) = getattr(mpc.crypto, name), map(bytes.fromhex, case.split())
    job = of_two(mpc.Bytes(len(key)), mpc.Bytes(len(block)), cipher)
    assert cipher(key, block) == answer
    assert job.run({"x": key, "y": [block, answer]})["out"] == [answer, cipher(key, answer)]


def test_counter_mode_under_two_halves_of_a_key():
    def encrypt(x, y):
        return y ^ mpc.crypto.aes(x ^ y[0], [bytes(15) + bytes([n]) for n in range(len(y))])

    job, values = (
        of_two(mpc.Bytes(16), mpc.Bytes(16), encrypt),
        {"x": b"k" * 16, "y": [b"m" * 16] * 2},
    )
    assert job.simulate(values)["out"] == job(**values)["out"]
    assert job.simulate(values)["out"][0] != job.simulate(values)["out"][1]


def test_a_key_for_each_block():
    keys, job = (
        [bytes([n] * 16) for n in range(3)],
        of_two(mpc.Bytes(16), mpc.Bytes(16), lambda x, y: mpc.crypto.aes(y, x)),
    )
    assert job.simulate({"x": keys[1], "y": keys})["out"] == [
        mpc.crypto.aes(key, keys[1]) for key in keys
    ]


@pytest.mark.parametrize("engine", ["tinytable", "tinyot", "garbled"])
def test_a_circuit_between_pieces_of_arithmetic(engine):
    def function(x, y):
        low, carry = sum_and_carry(5)(x * y, x + 1, engine=engine)
        return low * x + 1000 * carry

    job, values = of_two(mpc.Int(0, 5), mpc.Int(0, 6), function), {"x": 5, "y": [0, 3, 6]}
    result = job.run(values, nonlinear="tinyot")
    assert result["out"].tolist() == [30, 105, 1020]
    assert (
        result.stats["online_rounds"]
        == job.plan({"y": 3}, nonlinear="tinyot").to_dict()["online_rounds"]
    )


def test_a_circuit_gives_the_kind_that_it_gets():
    add = sum_and_carry(16)
    assert add(0xFF01, 0x0102) == (3, 1)
    assert add(b"\xff\x01", 0x0102) == (b"\0\3", b"\1")
    job = of_two(mpc.Bytes(2), mpc.Int(0, 300), lambda x, y: add(x, y)[0])
    assert job.simulate({"x": b"\xff\x01", "y": [0, 258]})["out"] == [b"\xff\1", b"\0\3"]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, y: sum_and_carry(4)(y), "takes 2 inputs, not 1"),
        (lambda x, y: sum_and_carry(4)(y, 0), "4 bits, but this value can range from 0 to 16"),
        (lambda x, y: sum_and_carry(4)(x[:1], 0), "which these bytes can exceed"),
        (lambda x, y: sum_and_carry(8)(x, 0), "8 bits, not 16 bytes"),
        (lambda x, y: sum_and_carry(8)(y, y, engine="tinytable"), "two parties"),
        (lambda x, y: mpc.crypto.aes(x[:5], x), "5"),
        (lambda x, y: mpc.crypto.aes(x, x[:8]), "16 bytes, not 8"),
        (lambda x, y: mpc.crypto.aes(x, x, method="raw"), "rivain-prouff"),
        (lambda x, y: mpc.crypto.aes(x, x, method="tinytable"), "two parties"),
        (lambda x, y: mpc.crypto.aes(x, y), "expected bytes"),
    ],
)
def test_refusals_name_the_line(function, message):
    job = of_two(mpc.Bytes(16), mpc.Int(0, 16), function, parties=["alice", "bob", "carol"])
    with pytest.raises(mpc.ProgramError, match=rf"test_functions\.py:\d+.*{message}"):
        job.plan({"y": 1})


def test_security_128_is_for_the_field_only():
    with pytest.raises(mpc.ProgramError, match="cipher or circuit needs security 40 or 64"):
        of_two(mpc.Bytes(16), mpc.Bytes(16), mpc.crypto.aes).plan({"y": 1}, security=128)
    job = of_two(mpc.Int(0, 9), mpc.Int(0, 9), lambda x, y: x < y)
    with pytest.raises(mpc.ProgramError, match="nonlinear garbled needs security 40 or 64"):
        job.plan({"y": 1}, security=128, nonlinear="garbled")
    assert job.plan({"y": 1000}, security=128).to_dict()["nonlinear"] == "field"
