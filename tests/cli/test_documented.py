"""The examples and the docs do what they say."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import cotally as mpc
from cotally import _engine


def words_of(command):
    return shlex.split(command.replace("\\\n", " "))[1:]


def commands_in(text):
    return [words_of(line) for line in re.findall(r"^cotally (?:.*\\\n)*.*", text, re.MULTILINE)]


def read(shell, name):
    return (shell.folder / name).read_text()


@pytest.fixture
def examples(shell, project):
    return shutil.copytree(project / "examples", shell.folder / "examples")


@pytest.fixture
def clinic_statistics(examples):
    visits = pd.concat(map(pd.read_csv, (examples / "data").glob("*.csv")))["visits"]
    return {
        "total": visits.sum(),
        "mean": pytest.approx(visits.mean(), abs=1e-6),
        "frequent": (visits > 10).sum(),
        "most": visits.max(),
    }


def run_example(shell, name):
    [command] = commands_in((shell.folder / "examples" / name).read_text())
    return shell.json(*command)


def test_clinics(shell, clinic_statistics):
    assert run_example(shell, "clinics.py")["outputs"] == clinic_statistics


def test_millionaires(shell, examples):
    assert run_example(shell, "millionaires.py")["outputs"] == {"alice_is_richer": True}


def test_credit_score(shell, examples):
    got = run_example(shell, "credit_score.py")
    assert (got["outputs"], got["private"]) == ({}, {"customer": {"approved": True}})


def test_svm(shell, examples):
    [command] = commands_in((examples / "svm.py").read_text())
    assert shell.json(*command[:2], *command[4:])["private"] == {"customer": {"label": 1}}
    sizes = "--size", "model=100", "--size", "bias=100"
    assert shell.json("plan", *command[1:4], *sizes)["nonlinear"] == "garbled"


def test_shared_key(shell, examples):
    make_key, encrypt = commands_in((examples / "shared_key.py").read_text())
    shell.text("simulate", *make_key[1:])
    encrypted = shell.json("simulate", *encrypt[1:])["private"]["client"]["encrypted"]
    assert encrypted == ["69c4e0d86a7b0430d8cdb78070b4c55a"]


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("auction", "south wins and pays 395"),
        ("outside_bidders", "bidder 27 wins and pays 1098"),
        ("double_auction", "75 units change hands at 30"),
        ("sealed_table", "Longest: 12\nMeans: {'heart': 8.0, 'lungs': 9.0}"),
    ],
)
def test_scripts(examples, name, printed):
    out = subprocess.check_output([sys.executable, examples / f"{name}.py"], text=True)
    assert out == f"{printed}\n"


def test_tutorial(shell, project, examples, clinic_statistics):
    tutorial = (project / "docs/tutorial.md").read_text()
    for address, free in zip(
        sorted(set(re.findall(r"127\.0\.0\.1:\d+", tutorial))), shell.free_addresses(3), strict=True
    ):
        tutorial = tutorial.replace(address, free)
    program, from_python = re.findall(r"```python\n(.*?)```", tutorial, re.DOTALL)
    shell.write("clinics.py", program)
    shutil.copytree(examples / "data", shell.folder, dirs_exist_ok=True)
    assert re.search(r"```\n(patient.*?)```", tutorial, re.DOTALL)[1] in read(shell, "north.csv")
    subprocess.run([sys.executable, "-c", from_python], cwd=shell.folder, check=True)

    commands = commands_in("\n".join(re.findall(r"```sh\n(.*?)```", tutorial, re.DOTALL)))
    parties = []
    for words in commands:
        if words[0] == "party":
            assert words[words.index("--listen") + 1].startswith("127.0.0.1:")
            parties.append(shell.start(*words, "--yes", "--json"))
        elif words[0] in ("simulate", "run"):
            assert shell.text(*words)[0] in tutorial
        else:
            shell.text(*words)
    assert [shell.answer(party)["outputs"] for party in parties] == [clinic_statistics] * 3


def test_readme(shell, project):
    [program] = re.findall(r"```python\n(.*?)```", (project / "README.md").read_text(), re.DOTALL)
    script = shell.write("readme.py", program + "print(result['price'])")
    assert subprocess.check_output([sys.executable, script], cwd=shell.folder) == b"395\n"


@pytest.fixture
def page(project):
    return lambda name: (project / "docs" / f"{name}.md").read_text()


def block(text, language):
    (found,) = re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
    return found


def inline(text, start):
    (found,) = re.findall(rf"`({re.escape(start)}[^`]*)`", text)
    return found


def deploy(shell, *names):
    shell.init(*names)
    for name in names:
        shutil.copy(shell.folder / name / f"{name}.card", shell.folder)


def at_each_party(shell, words, *more):
    """A page gives one party's command. Each other's has their two names swapped."""
    shown, started = words[words.index("--dir") + 1], []
    for name, address in shell.addresses.items():
        swaps = {shown: name, name: shown, f"{name}.card": f"{shown}.card"}
        own = [swaps.get(word, word).format(name) for word in [*words, *more]]
        started.append(shell.start(*own, "--listen", address, "--json"))
    return [shell.answer(process) for process in started]


def assert_in_reference(page, answer):
    assert [key for key in answer if f"`{key}`" not in page("reference")] == []


def test_stock(shell, page, examples):
    shutil.copy(examples / "clinics.py", shell.folder)
    deploy(shell, "north", "south", "west")
    # One row and two runs, to be quick.
    text = page("stock").replace("visits=1000 --runs 12", "visits=1 --runs 2 --threads 1")
    prepare, status = commands_in(text)
    prepared = at_each_party(shell, prepare)[0]
    (key,) = shell.json(*status)["keys"]
    assert prepared["keys"] == [key]
    assert (key["party"], any(key["material"].values())) == ("north", True)
    assert_in_reference(page, prepared | key)


def test_submissions(shell, page):
    text = page("submissions")
    shell.write("survey.py", block(text, "python"))
    deploy(shell, "city", "university")
    submit, party = commands_in(text)
    signer = words_of(inline(text, "cotally init").replace("NAME", "mill").replace("DIR", "mill"))
    assert_in_reference(page, shell.json(*signer) | shell.json(*submit, "--dir", "mill"))
    for folder, file in (("inbox", "mill.sub"), ("roster", "mill/mill.card")):
        (shell.folder / folder).mkdir()
        shutil.copy(shell.folder / file, shell.folder / folder)
    for got in at_each_party(shell, party, "--yes", "--roster", "roster", "--least", "1"):
        assert (got["outputs"], got["contributors"]) == ({"mean": 41000}, {"pay": ["mill"]})
        assert_in_reference(page, got | got["stats"])


def test_sealing(shell, page):
    text, parties = page("sealing"), ["north", "south"]
    head = f"import cotally as mpc\ntype, shape = mpc.Int(0, 99), ()\n@mpc.program({parties=}, "
    given = 'inputs={"x": mpc.Input("north", type)}'
    shell.write("seal.py", f"{head}{given})\ndef f(x): {inline(text, 'return')}")
    shell.write("open.py", f"{head}{inline(text, 'inputs=')})\ndef f(box): return {{'x': box}}")
    deploy(shell, *parties)
    shell.text("run", "seal.py", "--input=x=42", "--state=.", *inline(text, "--output").split())

    # Here the parties share a folder, so each needs its own name for the new file.
    rekey = words_of(inline(text, "cotally rekey").replace("new.sealed", "{}.sealed"))
    for got in at_each_party(shell, rekey, "--yes"):
        assert_in_reference(page, got | got["outputs"])
    (shell.folder / "north.sealed").replace(shell.folder / "pay.sealed")
    got = shell.json("simulate", "open.py", "--state=.", *inline(text, "--input").split())
    assert got["outputs"] == {"x": 42}


def test_deployment(shell, page):
    text, names = page("deployment"), ["north", "south", "west"]
    shell.addresses = dict(zip(names, shell.free_addresses(3), strict=True))
    for name, address in shell.addresses.items():
        init = re.sub("NAME|DIR", name, inline(text, "cotally init")).replace("HOST:PORT", address)
        shutil.copy(shell.folder / shell.json(*words_of(init))["card"], shell.folder)
    (doctor,) = commands_in(text)
    for got in at_each_party(shell, doctor):
        assert [peer["problem"] for peer in got["peers"]] == [None, None]
        assert_in_reference(page, got | got["peers"][0])


@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
def test_records(shell, page):
    shell.write("gap.py", read(shell, "gap.py").replace("alice", "north"))
    shell.text("run", "gap.py", "--input=a=5", "--input=b=7", "--state=.")
    with (shell.folder / "north/runs.jsonl").open("a") as file:
        file.write('{"event": "ended", "cut sh')
    command = shlex.split(block(page("records"), "bash"))
    record = json.loads(subprocess.check_output(command, cwd=shell.folder))
    assert (record["party"], record["ending"]) == ("north", "completed")
    assert [key for key in record if f"`{key}`" not in page("records")] == []


def test_pandas(page):
    names = {}
    exec(block(page("reference"), "python") + block(page("pandas"), "python"), names)
    north, south = {"gender": ["F"] * 10, "pay": [5] * 10}, {"gender": ["M"], "pay": [9]}
    mean = names["gap"].simulate({"staff": {"north": north, "south": south}})["mean"]
    assert mean.dropna().to_dict() == {"F": 5}
    plan = names["gap"].plan({"staff": 10}).to_dict()
    assert_in_reference(page, plan | plan["reveals"][0] | plan["lines"][0])
    assert_in_reference(page, plan["alternatives"][0])


def test_inputs(page):
    names = {"mpc": mpc}
    exec(block(page("inputs"), "python"), names)
    inputs = {"staff": mpc.Input(["a", "b"], names["STAFF"])}
    paid = mpc.program(inputs)(lambda staff: {"paid": staff["pay"].count()})
    one = {"person": ["7"], "gender": ["f"], "start_date": ["5 March 2024"]}
    staff = {"a": one | {"pay": [100]}, "b": one | {"pay": [None]}}
    assert paid.simulate({"staff": staff})["paid"] == 1


def test_ir(page):
    bounds = b"".join(end.to_bytes(8, "little", signed=True) for end in (-100, 100))
    assert _engine.Code(block(page("spec/ir"), "json"), [bounds]).largest_bytes > 0


def test_ciphers(shell, page):
    command = inline(page("spec/ciphers"), "cotally bench lookup")
    got = shell.json(*words_of(command), "--count", 4)
    assert got["online_rounds"] == 1
    assert_in_reference(page, got)
