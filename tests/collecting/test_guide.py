"""The guide's commands give the result that it shows."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pandas as pd
import pytest

from cotally.cli.commands import cotally


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_pay_survey(shell, project, monkeypatch, capsys):
    shutil.copytree(project / "examples", shell.folder / "examples")
    monkeypatch.chdir(shell.folder)
    guide = (project / "docs/pay-survey.md").read_text()
    blocks = re.findall(r"```(\w*)\n(.*?)```", guide, re.DOTALL)
    assert blocks[0][1] in (project / "examples/pay_survey.py").read_text()
    script = "".join(text for kind, text in blocks if kind == "sh").replace("\\\n", " ")
    for port, free in zip((7001, 7002, 8080), shell.free_addresses(3), strict=True):
        script = script.replace(f"127.0.0.1:{port}", free)

    def here(words):
        """Saves the time to start a process."""
        cotally.main([*words[1:], "--json"], standalone_mode=False)
        return json.loads(capsys.readouterr().out)

    codes, parties, lines = {}, [], iter(script.splitlines())
    for line in lines:
        match words := shlex.split(line):
            case ["mkdir", folder]:
                os.mkdir(folder)
            case [_, "invite", *_]:
                codes[f"{words[words.index('--dir') + 1].upper()}_CODE"] = here(words)["codes"]
            case [_, "collect", *_]:
                collector = shell.start(*words[1:])
                served, _ = (next(collector.stderr) for _ in range(2))
            case [_, "form", *_]:
                assert here(words)["sha256"] in served
            case [_, "submit", *_]:
                curl = f"{next(lines)} --noproxy * --silent"
                for firm in "bank", "mill", "port":
                    own = [codes[x][firm] if x in codes else x.replace("mill", firm) for x in words]
                    receipt = here(own)["receipt"]
                    answer = json.loads(subprocess.check_output(curl.replace("mill", firm).split()))
                    assert (answer["receipt"], answer["invited"]) == (receipt, firm)
            case [_, "party", *_]:
                parties.append(shell.start(*words[1:], "--yes", "--threads=1"))
            case _:
                here(words)
    staff = pd.concat(map(pd.read_csv, (project / "examples/data/wages").iterdir()))
    shown = blocks[-1][1]
    assert all(f"{mean:.0f}" in shown for mean in staff.groupby("gender")["pay"].mean())
    assert [shown in shell.finish(party)[0] for party in parties] == [True, True]
