"""The guide's consortium of three, with its own files and commands."""

import re
import shlex
import signal

import pytest
from conftest import PATIENCE
from service.support import Consortium, until

from cotally.cli.commands import cotally


@pytest.fixture
def three(tmp_path):
    consortium = Consortium(tmp_path, "north", "south", "west")
    yield consortium
    consortium.close()


def test_the_guide(three, project):
    page, shell = (project / "docs/service.md").read_text(), three.shell
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    said = [shlex.split(line)[1:] for line in re.findall(r"^cotally .*", page, re.MULTILINE)]
    first, second = (words for words in said if words[0] == "request")
    words = {each[0]: each for each in said}
    shell.write("wages.py", blocks["python"])
    for name in shell.addresses:
        policy = (three.root / name / "policy.toml").read_text()
        shell.write(f"{name}/policy.toml", policy + blocks["toml"])
        shell.write(f"{name}/staff.csv", blocks["csv"])
        three.start(name)
    shell.text(*words["compile"])
    three.await_idle()

    assert re.search("south has not approved.*west has not", shell.refusal(*first, code=3))
    [pending] = three.status("south")["pending"]
    assert pending["file"] in shell.text(*words["status"])[0]
    shell.text(*(pending["file"] if word == "FILE" else word for word in words["approve"]))
    three.approve("west", three.root / "wages.study", runs=2)
    shell.text(*second)
    assert (three.root / "mean.csv").read_text().split() == [
        "grade,mean",
        "junior,32000.0",
        "senior,56000.0",
    ]
    assert "intact" in shell.text(*words["records"])[0]

    until(lambda: all("added to the stock" in three.log(name) for name in shell.addresses))
    assert three.request("north", three.root / "wages.study")["outputs"]["mean"]["junior"] == 32000
    fresh, stocked = (
        x["result"]["stats"]["bytes_sent"]
        for x in three.results("north", pending["digest"])
        if "result" in x
    )
    assert stocked < fresh / 3

    # West hears nothing of a study in which it has no part.
    digest = three.approve("south", study := three.study("north", "south"))["digest"]
    assert three.request("north", study)["outputs"] == {"total": 330}
    assert digest not in three.log("west")
    for process in three.running.values():
        process.send_signal(signal.SIGTERM)
    assert [process.wait(PATIENCE) for process in three.running.values()] == [0, 0, 0]


def test_the_unit_starts_the_guides_command(project):
    unit = (project / "examples/cotally.service").read_text()
    [command] = re.findall(r"^ExecStart=/opt/cotally/bin/(.*)", unit, re.MULTILINE)
    assert f"\n{command}\n" in (project / "docs/service.md").read_text()
    cotally.get_command(None, "serve").make_context("serve", command.split()[2:])
