"""`check`, `plan`, `init`, `bench`, help, and the loading of program files."""

import subprocess
import sys

import pytest

from cotally import _engine


def test_check_needs_only_one_owners_input(shell):
    shell.write("north.csv", "id,visits\n1,4\n2,9\n")
    words = ["check", "pool.py", "--input", "visits@north=north.csv:visits"]
    assert shell.json(*words) == {"inputs": [{"name": "visits", "owner": "north", "shape": [2]}]}
    assert "2 rows" in shell.text(*words)[0]


def test_check_names_a_bad_cell(shell):
    shell.write("north.csv", "id,visits\n1,4\n2,101\n")
    message = shell.refusal("check", "pool.py", "--input", "visits@north=north.csv:visits")
    assert all(word in message for word in ("north.csv", "3", "visits"))


def test_check_of_nothing_is_no_success(shell):
    assert "nothing to check" in shell.refusal("check", "pool.py")


def test_plan_takes_sizes_for_all_owners_or_one(shell):
    words = ["plan", "pool.py", "--size", "visits@south=7", "--size", "visits=1000"]
    plan = shell.json(*words)
    assert plan["sizes"] == {"visits": {"north": 1000, "south": 7}}
    assert [(reveal["name"], reveal["to"], reveal["high"]) for reveal in plan["reveals"]] == [
        ("total", ["north", "south", "auditor"], 100_700),
        ("most", ["auditor"], 100),
    ]
    assert "0 to 100,700" in shell.text(*words)[0]


@pytest.mark.parametrize(
    ("sizes", "message"),
    [([], "add --size visits@north=ROWS"), (["--size", "visits=many"], "whole number of rows")],
)
def test_plan_refuses_faulty_sizes(shell, sizes, message):
    assert message in shell.refusal("plan", "pool.py", *sizes)


def test_init_makes_a_card_and_never_replaces_a_key(shell):
    words = ["init", "north", "--address", "127.0.0.1:7000", "--dir", "keys/north"]
    made = shell.json(*words)
    assert made["card"] == "keys/north/north.card"
    assert "keys/north" in shell.refusal(*words)
    card = _engine.Card.load(shell.folder / made["card"])
    assert (card.name, card.address) == ("north", "127.0.0.1:7000")
    assert card.fingerprint == made["fingerprint"]


@pytest.mark.parametrize(
    ("name", "address", "message"),
    [("../north", "127.0.0.1:7000", "cannot name a party"), ("north", "127.0.0.1", "127.0.0.1")],
)
def test_init_refuses_a_bad_name_or_address(shell, name, address, message):
    assert message in shell.refusal("init", name, "--address", address, "--dir", "keys")
    assert not (shell.folder / "keys").exists()


def test_bench(shell):
    got = shell.json("bench", "triples", "--count", 500, "--parties", 3, "--field", "gf2")
    assert got["count"] >= 500
    assert all(got[key] > 0 for key in ("per_second", "kbit_each", "setup_seconds", "setup_bytes"))
    assert "depends on the last" in shell.text("bench", "multiply", "--count", 500)[0]
    assert "triples" in shell.refusal("bench", "everything")


@pytest.mark.parametrize(
    ("what", "least", "most"), [("and-triples", 0.5, 1), ("garble", 1.6, 2.2), ("dabits", 150, 200)]
)
def test_bench_in_the_boolean_world(shell, what, least, most):
    count = 500 if what == "dabits" else 5000
    assert least < shell.json("bench", what, "--count", count)["kbit_each"] < most


@pytest.mark.parametrize(
    "kind", ["ternary", "binomial", "expected-weight", "from-bits", "fixed-weight"]
)
def test_bench_of_a_sampler_draws_whole_polynomials(shell, kind):
    got = shell.json("bench", f"sample-{kind}", "--count", 100)
    assert (got["count"], got["kbit_each"] > 1) == (128, True)
    assert "128-bit prime field" in shell.refusal("bench", f"sample-{kind}", "--field", "gf2")


def test_bench_of_the_auction_makes_its_own_material(shell):
    got = shell.json("bench", "auction", "--parties", 3, "--count", 4, "--protocol", "mascot")
    assert (got["count"], got["protocol"], got["nonlinear"]) == (6, "mascot", "field")
    assert got["bytes_sent"] > 1e6
    assert "Preprocessing" in shell.text("bench", "auction")[0]
    assert "prime field" in shell.refusal("bench", "auction", "--field", "gf2")


def test_bench_of_a_cipher_keeps_the_phases_apart(shell):
    got = shell.json("bench", "aes-lookup", "--count", 2)
    assert got["online_rounds"] == 11
    assert 8 * 176e-3 < got["kbit_each"] < 8 < got["preprocessing_bytes_each"] / 1e4
    assert "two parties" in shell.refusal("bench", "aes-tinytable", "--parties", 3)


@pytest.mark.parametrize("command", ["run", "simulate", "check", "plan", "init", "party", "bench"])
def test_help_has_an_example(shell, command):
    assert f"Example:\n    cotally {command} " in shell.text(command, "--help")[0]


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"numpy", "rich"}),
        (["init", "north", "--address=127.0.0.1:7000", "--dir=north"], {"numpy", "rich"}),
        (["run", "gap.py", "--input=a=1", "--input=b=2"], {"rich", "pandas", "multiprocessing"}),
    ],
)
def test_start_up_loads_nothing_needless(shell, words, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "cotally", *words]
    done = subprocess.run(command, cwd=shell.folder, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & unwanted


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\n", "job.py holds no program"),
        ("x = 1\ndef f(:\n", "job.py, line 2: SyntaxError"),
        ("\nimport not_installed\n", "job.py, line 2: ModuleNotFoundError"),
        ("raise SystemExit(0)\n", "job.py, line 1: SystemExit"),
        ("import cotally\ncotally.Int(2, 1)\n", "job.py, line 2: Int(2, 1): lo is above hi"),
        ("from gap import gap\nfrom dot import dot\n", "several programs, gap and dot"),
    ],
)
def test_a_faulty_program_file_gets_one_line(shell, source, message):
    refusal = shell.refusal("plan", shell.write("job.py", source))
    assert message in refusal
    assert refusal.count("\n") == 1


def test_a_missing_program_file(shell):
    assert "cannot read the program job.py" in shell.refusal("plan", "job.py")


def test_one_of_several_programs_can_be_chosen(shell):
    shell.write("job.py", "from gap import gap\nfrom dot import dot\n")
    assert shell.json("plan", "job.py:gap")["reveals"][0]["name"] == "richer"
    assert "no program called sum" in shell.refusal("plan", "job.py:sum")
