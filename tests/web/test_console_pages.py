"""What the console's pages show, and what an approval there stands for."""

import json
import re
import shutil
from concurrent.futures import Future
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import PATIENCE
from playwright.sync_api import expect
from web.browsing import assert_accessible
from web.consoles import FORMULA, MARKUP, POLICY, prying, wages
from web.visiting import PLAN_APART, visiting

import cotally as mpc
from cotally.cli.invite import invite
from cotally.cli.records import records
from cotally.cli.service.console import outputs, results, review, reviews, studies
from cotally.cli.service.console.tasks import Limits, Task
from cotally.cli.service.serve import _Log
from cotally.party.records import record_decision
from cotally.service.folder import new_job

STORED = Path(__file__).parent.parent / "stored"


@pytest.fixture
def client(tmp_path, monkeypatch):
    with visiting(tmp_path, monkeypatch) as client:
        yield client


def words(answer):
    return " ".join(re.sub(r"<[^>]*>", " ", answer.text).split())


def test_an_approval_fixes_the_values_that_were_shown(client):
    digest, query = client.pending(wages), "?param.times=3"
    form, action = client.form(digest, query), f"studies/{digest}/approve"
    client.form(digest)
    assert client.ask(action, form).status == 409
    assert client.ask(action + query, form | {"param.times": "4"}).status == 303
    [line] = records(client.folder.partys, False, (), ()).data()["records"]
    assert (line["params"], line["runs"], line["until"]) == ({"times": 3}, 1, None)
    assert line["approved_by"]["user"].startswith("privacy-officer as ")
    assert line["approved_by"]["command"] == "console"

    client.ask(action, client.form(digest) | {"any-0": "on", "runs": "", "until": "2999-01-01"})
    approval = client.approvals()[digest]
    assert (approval["params"], approval["runs"]) == ("{}", None)
    assert approval["until"] == "2999-01-01T23:59:59+00:00"


def test_the_requested_values_are_shown_and_approved_unless_they_have_changed(client):
    digest = client.pending(wages, times=MARKUP, other="\u202e")
    answer, action = client.ask(f"studies/{digest}"), f"studies/{digest}/approve"
    assert "The parameter times" in words(answer)
    assert not [x for x in (MARKUP, "\u202e", 'name="shown"') if x in answer.text]
    assert client.form(digest, "?param.times=2")
    form = client.form(client.pending(wages, times=2))
    client.pending(wages, times=3)
    assert client.ask(action, form).status == 409
    assert client.ask(action, client.form(digest)).status == 303
    client.pending(wages, times=2)
    [decline] = re.findall(r'formaction="(.*?)">Decline', client.ask(f"studies/{digest}").text)
    assert client.ask(decline, {}).status == 303
    assert client.approvals()[digest]["params"] == '{"times": 3}'
    assert not client.folder.read()["pending"]


def test_nothing_is_approved_if_anything_has_changed_since_it_was_shown(client):
    digest, other = client.pending(wages), client.pending(lambda path: wages(path, "other"))
    form, action, file = (
        client.form(digest),
        f"studies/{digest}/approve",
        client.folder.study(digest),
    )
    assert client.ask(action, client.form(other)).status == 409
    policy = client.folder.partys / "policy.toml"
    for path, change in ((file, b"\n"), (policy, b"[inputs.staff.unknown]")):
        path.write_bytes((before := path.read_bytes()) + change)
        assert client.ask(action, form).status == 409
        path.write_bytes(before)
    assert not client.approvals()
    assert [client.ask(action, form).status for _ in range(2)] == [303, 409]


def test_bad_terms_approve_nothing(client):
    form = client.form(digest := client.pending(wages))
    bad = [{"runs": x} for x in ("", "0", "-1", "1.5", "9" * 5000)]
    for terms in (*bad, {"until": "2001-01-01"}, {"until": "30/06/2999"}):
        answer = client.ask(f"studies/{digest}/approve", form | terms)
        assert (answer.status, answer.text.count('aria-invalid="true"')) == (400, 1)
    assert not client.approvals()


def test_what_the_policy_refuses_is_shown_and_can_only_be_declined(client):
    page = words(client.ask(f"studies/{(digest := client.pending(prying))}"))
    assert "pay Can show single rows only north" in page
    assert re.search(r"It would be refused\. policy.toml refuses this program", page)
    assert client.form(digest) is None
    assert client.ask(f"studies/{digest}/approve", {"runs": "1"}).status == 409
    assert client.ask(f"studies/{digest}/decline", {}).headers["Location"].endswith("declined")
    assert not client.folder.study(digest).exists()
    assert client.ask(f"studies/{digest}").status == 404


def test_what_cannot_be_planned_says_why(client, monkeypatch):
    def of_strangers(path):
        mpc.program(inputs={"x": mpc.Input(["north", "west"], mpc.Int(0, 1))})(
            lambda x: {"y": x.sum()}
        ).save(path)
        return path

    digest, swapped = client.pending(wages), client.pending(prying)
    shutil.copy(client.folder.study(digest), client.folder.study(swapped))
    for path, cause in {
        swapped: "has changed since it arrived",
        client.pending(
            b'{"format":"cotally study","version":1,"name":"\\u'
        ): "is damaged on line 1",
        client.pending(of_strangers): "Its parties are north and west, but this is south",
        f"{digest}?param.times=10": "The parameter times",
        f"{digest}?size.staff@north=many": "must be a whole number of rows",
    }.items():
        answer = client.ask(f"studies/{path}")
        assert cause in words(answer)
        assert 'name="shown"' not in answer.text
    (client.folder.partys / "policy.toml").write_text(POLICY.replace("source", "# source"))
    assert "The service has no data for the input staff" in words(client.ask(f"studies/{digest}"))
    assert "(no name)" in client.ask("").text
    monkeypatch.setattr(review, "_MOST_BYTES", 100)
    assert "too long to be shown in full" in client.ask(f"studies/{digest}?param.times=2").text


def test_a_slow_plan_holds_up_nothing(client, monkeypatch):
    plan, digest = Future(), client.pending(wages)
    monkeypatch.setattr(reviews, "_plan", lambda *_: plan.result(PATIENCE))
    monkeypatch.setattr(studies, "WAIT_SECONDS", 0)
    assert "Working out what this study would reveal" in client.ask(f"studies/{digest}").text
    assert client.ask(f"studies/{digest}/approve", {"runs": "1"}).status == 409
    assert client.ask(f"studies/{digest}/revoke", {}).status == 303
    plan.set_result({})


@pytest.mark.parametrize(
    ("limits", "steps"), [(Limits(1, 2 * 10**9), 50_000), (Limits(60, 5 * 10**7), 1)]
)
def test_planning_is_limited_in_time_and_memory(client, monkeypatch, limits, steps):
    header, *lines, last = wages(client.files / "x.study").read_bytes().splitlines(keepends=True)
    digest = client.pending(b"".join([header, *lines, *[lines[-1]] * steps, last]))
    monkeypatch.setattr(reviews, "_plan", PLAN_APART)
    client.console.reviews.limits = limits
    page = words(client.ask(f"studies/{digest}"))
    assert "It could not be read, or that took more than" in page
    assert "Try it for 100 rows" in page


def test_a_small_study_is_planned_in_little_memory(client):
    task = Task.of("plan", client.console.settings, client.pending(wages))
    found = PLAN_APART(task._replace(sizes=(("*", "100"),)), Limits(60, 6 * 10**8))
    assert "that south's staff has 100 rows" in found["summary"]


def test_a_running_job_shows_its_progress(client):
    running = {"id": "1", "kind": "run", "sender": "north", "peers": [], "counted": True}
    with client.folder.changing() as state:
        state["running"] = running | {"digest": "0" * 64}
        state["halts"] = [{"job": "0", "peers": ["north"], "time": "", "message": MARKUP}]
    for job, shown in (("0", "Reading the data and compiling"), ("1", "Computing: 42%")):
        with _Log(job, client.console.progress).progress("Computing") as report:
            report(0.425)
        assert shown in words(client.ask(""))
    assert "north Halted" in words(peers := client.ask("peers"))
    assert MARKUP not in peers.text


def test_labels_stay_text_in_tables_plots_and_files(client):
    name, labels = f'"\r\n{MARKUP}', ["</svg><script>", FORMULA, "\u202eevil"]
    here = client.result(**{name: pd.Series([1, 2, None], pd.Index(labels, name="$x^$"))})
    page = client.ask(here).text
    assert not [x for x in (MARKUP, labels[0], "\u202e") if x in page]
    assert "\\u202eevil" in page
    plot = client.ask(f"{here}/0.svg")
    texts = {x.text for x in ElementTree.fromstring(plot.text).iterfind(".//{*}text")}
    assert {labels[0], FORMULA, "$x^$"} <= texts
    assert plot.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert plot.headers["Content-Disposition"].endswith('"img_src_x_onerror_alert_1.svg"')
    assert f"\n'{FORMULA},2.0" in client.ask(f"{here}/0.csv").text


def test_every_kind_of_output_has_its_page_and_files(client, monkeypatch):
    for module in (outputs, results):
        monkeypatch.setattr(module, "can_draw", lambda: False)
    here = client.result(
        one=2**70,
        long=np.arange(300),
        cube=np.zeros((2, 2, 2), int),
        parts={"a": pd.Series([1]), "b": (np.arange(2), np.arange(5))},
        none=pd.DataFrame({"x": []}),
        kept=b"cotally sealed 2\n",
        raw=b"\0\1",
    )
    page = client.ask(here)
    for part in (str(2**70), "all 300 rows", "parts.b.1", "It has no rows", "It is sealed", "0001"):
        assert part in words(page)
    assert "Plots need matplotlib" in page.text
    files = {x: client.ask(f"{here}/{x}") for x in re.findall(r'/(\w+\.\w+)"', page.text)[2:]}
    assert {each.status for each in files.values()} == {200}
    assert (files["1.csv"].text.split()[-1], files["9.sealed"].text) == (
        "299",
        "cotally sealed 2\n",
    )
    assert json.loads(files["2.json"].text) == np.zeros((2, 2, 2), int).tolist()
    for path in (
        f"{here}/2.csv",
        f"{here}/99.csv",
        "results/" + "0" * 300,
        "results/%2e%2e%2fstate",
    ):
        assert client.ask(path).status == 404


def test_stored_results_open_with_or_without_their_values(client):
    for folder in ("3/served/service", "4/console"):
        shutil.copytree(
            STORED / folder / "results", client.folder.path / "results", dirs_exist_ok=True
        )
    pages = [
        words(client.ask(x)) for x in re.findall(r"results/[\w-]+", client.ask("results").text)
    ]
    assert sorted("total everyone 330" in page for page in pages) == [False, True]
    assert any("12684" in page and "Excel" in page for page in pages)
    shutil.copy(
        STORED / "4/console/privacy-officer.token",
        file := client.folder.path / "tokens/privacy-officer.token",
    )
    file.chmod(0o600)
    assert client.sign_in().status == 303


def test_the_budget_and_a_record_that_was_altered(client):
    assert "there is no budget" in client.ask("budget").text
    assert "No run or decision is recorded" in client.ask("record").text
    client.ask(f"studies/{client.pending(b'junk')}/revoke", {})
    record_decision(client.folder.partys, "ended", "prepare", {})
    assert "The record is intact" in (page := words(client.ask("record")))
    assert "Preparation of material" in page
    record = client.folder.partys / "runs.jsonl"
    for text in (record.read_text().replace("privacy-officer", "auditor"), ""):
        record.write_text(text)
        assert "The record does not verify" in client.ask("record").text
    (client.folder.partys / "policy.toml").write_text(POLICY.replace("min_group", "epsilon"))
    (client.folder.partys / "budget").mkdir()
    spent = {"format": "cotally budget", "version": 1, "spent": {"staff": "1/2"}}
    (client.folder.partys / "budget/1.json").write_text(json.dumps(spent))
    assert "staff 1.5 of 2" in words(client.ask("budget"))


def test_who_has_submitted(client, page):
    @mpc.program(parties=["north", "south"], inputs={"pay": mpc.Input(mpc.CLIENTS, mpc.Int(0, 99))})
    def survey(pay):
        return {"total": pay.sum()}

    client.pending(wages)
    assert "No study here takes submissions" in client.ask("submissions").text
    survey.save(study := client.files / "survey.study")
    here, folder = f"submissions/{client.pending(study.read_bytes())}", client.folder.partys
    assert "has no data for the input pay" in client.ask(here).text
    (folder / "policy.toml").write_text('[inputs.pay]\nsource = "inbox"\nuse = "aggregate"')
    (inbox := folder / "inbox").mkdir()
    assert "Nobody has submitted" in client.ask(here).text
    assert "It is allowed" in client.ask(here.replace("submissions", "studies")).text

    codes = invite([MARKUP, "mill"], folder, str(study), False).data()["codes"]
    cards = [client.files / f"{name}/{name}.card" for name in ("north", "south")]
    (inbox / "a").write_bytes(mpc.load(study).submit({"pay": 5}, cards, codes=[codes[MARKUP]]))
    (inbox / "<b>junk").write_text("junk")
    main = client.open_in(page, "submissions")
    main.get_by_role("link", name="survey").click()
    expect(main).to_contain_text("pay: 1 submission, of 2 invited")
    expect(main.get_by_role("cell").first).to_have_text(MARKUP)
    expect(main.get_by_role("listitem")).to_contain_text(["mill", "<b>junk"])
    assert not [code for code in codes.values() if code in page.content()]
    assert_accessible(page)
    assert client.ask("submissions/..").status == 404


def test_a_result_says_what_failed_or_was_left_out(client):
    job = {"digest": "", "from": "north", "time": "", "exit_code": 3, "error": "north is silent"}
    tally = {"outputs": {}, "contributors": {"pay": ["mill"]}, "left_out": {"pay": [MARKUP]}}
    ran = job | {"error": None, "result": tally, "remark": "", "plan": ""}
    for result, shown in (
        (job, "There is no result. north is silent."),
        (ran, "Some submissions to pay were left out. &lt;img"),
        (ran, "1 contributor to pay mill"),
    ):
        client.folder.write_result(name := new_job(), result)
        assert shown in words(client.ask(f"results/{name}"))
    client.folder.result(name := new_job()).write_text("{")
    assert "is damaged" in client.ask(f"results/{name}").text
    assert client.ask("results").text.count("No result") == 2
